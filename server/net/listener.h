/* The sockets that the server listens on: one of its own, or those that a service manager holds for
 * it. Those outlive the server, and keep connections queued across a restart. */
#ifndef SERVER_NET_LISTENER_H
#define SERVER_NET_LISTENER_H

#include "endpoint.h"

#define MAX_LISTENERS 16

struct listeners {
    bool inherited;
    size_t count;
    struct endpoint endpoints[MAX_LISTENERS];
    int fds[MAX_LISTENERS]; /* -1 until it is open */
};

/* Finds the sockets passed on by $LISTEN_FDS, or else reads `listen`. Nothing is bound yet. */
ration_status listeners_find(struct listeners *listeners, const char *listen, ration_error *error);
/* Port 0 in an endpoint becomes the port that it got. */
ration_status listeners_open(struct listeners *listeners, ration_error *error);
void listeners_close(struct listeners *listeners);

#endif
