/* What happened to each client of a log, and to each network. */
#ifndef CLI_REPLAY_CLIENTS_H
#define CLI_REPLAY_CLIENTS_H

#include "replay/ranking.h"

#define NETWORK_IPV4_PREFIX 24
#define NETWORK_IPV6_PREFIX 48

extern struct clients {
    bool ranks_networks; /* for the command to set */
    long long requests;
    long long refused;

    /* Set by clients_sum_up(). */
    long long count;
    struct ranking most_refused; /* the figure is their accepted requests */
    struct ranking private;      /* these three by requests */
    struct ranking host_names;
    struct ranking networks; /* the figure is their clients */
} clients;

/* The key is an address, an IPv6 network, or the name that the log has for a client. */
void clients_count(struct text key, bool accepted);
void clients_sum_up(void);

#endif
