/* A thread with an event loop, and the connections that it owns. */
#ifndef SERVER_HTTP_WORKER_H
#define SERVER_HTTP_WORKER_H

#include "server/core/service.h"

struct worker;

/* How long the requests that have begun get, once the server has to stop. */
#define DRAIN_US (10 * RATION_SECOND)

/* `*worker` is NULL after a failure. */
ration_status worker_start(struct service *service, struct worker **worker, ration_error *error);

/* Takes over a socket, and serves it or turns it away. */
void worker_adopt(struct worker *worker, int fd);

/* To stop, in this order: the worker answers what it has begun, and is awaited and freed. */
void worker_drain(struct worker *worker);
void worker_finish(struct worker *worker);

#endif
