/* What happened to each client of a log, and to each network. */
#ifndef CLI_REPLAY_CLIENTS_H
#define CLI_REPLAY_CLIENTS_H

#include "replay/ranking.h"
#include "replay/table.h"
#include "replay/tally.h"

#define NETWORK_IPV4_PREFIX 24
#define NETWORK_IPV6_PREFIX 48

struct clients {
    struct table by_key;
    struct table by_network;
    bool ranks_networks;
    uint64_t requests;

    /* Set by clients_sum_up(). */
    uint64_t count;
    struct ranking most_refused; /* the figure is their accepted requests */
    struct ranking private;      /* these three by requests */
    struct ranking host_names;
    struct ranking networks; /* the figure is their clients */
};

struct clients clients_create(bool ranks_networks);

/* These two return an exit status. */
int clients_count(struct clients *clients, struct text key, bool accepted);
int clients_sum_up(struct clients *clients);

void clients_free(struct clients *clients);

#endif
