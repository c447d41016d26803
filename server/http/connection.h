/* A connection: it reads requests one at a time, has each one run, and writes the answers. Only its
 * worker touches it, except that one of libuv's threads may have its exchange. */
#ifndef SERVER_HTTP_CONNECTION_H
#define SERVER_HTTP_CONNECTION_H

#include "exchange.h"

#include <sys/queue.h>

/* What one worker's connections share. */
struct loop {
    uv_loop_t uv;
    ration_queue *queue;
    LIST_HEAD(, connection) connections;
    uint64_t drain_until_ms; /* by uv_now(); 0 unless the server is stopping */
};

/* Takes over the socket, and its place among the service's connections. */
void connection_open(struct loop *loop, int fd, struct peer peer);
/* Answers for a group that the queue has returned. */
void connection_group_done(ration_group *group);
/* Several times a second: closes those whose time is up. */
void connections_sweep(struct loop *loop);

#endif
