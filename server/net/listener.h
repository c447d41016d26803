/* The sockets that the server listens on: one of its own, or those that a service manager holds for
 * it. Those outlive the server, and keep connections queued across a restart. */
#ifndef SERVER_NET_LISTENER_H
#define SERVER_NET_LISTENER_H

#include "endpoint.h"

/* Finds the sockets passed on by $LISTEN_FDS, or else reads `listen`. Only the first call does. */
ration_status listeners_find(const char *listen, ration_error *error);
bool listeners_are_inherited(void);
/* For a server without a token: RATION_INVALID if another machine could connect. */
ration_status listeners_check_loopback(ration_error *error);

ration_status listeners_open(ration_error *error);
void listeners_close(void);

/* Announces the addresses, and gives each connection to `adopt`. That happens on a thread of its
 * own, so that a reload, which may take seconds, holds up nobody. */
typedef void connection_adopter(int fd, const struct endpoint *peer);
ration_status listeners_start(connection_adopter *adopt, ration_error *error);
void listeners_stop(void);

#endif
