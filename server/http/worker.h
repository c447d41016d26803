/* The workers: each is a thread with an event loop, and the connections that it owns. */
#ifndef SERVER_HTTP_WORKER_H
#define SERVER_HTTP_WORKER_H

#include "server/net/listener.h"

/* How long the requests that have begun get, once the server has to stop. */
#define DRAIN_MS 10000

ration_status workers_start(size_t count, ration_error *error);
/* Takes over a socket, and serves it or turns it away. For one thread. */
connection_adopter workers_adopt;
/* Returns when they have answered what they have begun. */
void workers_stop(void);

#endif
