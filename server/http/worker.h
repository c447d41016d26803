/* A thread with an event loop, and the connections that it owns. */
#ifndef SERVER_HTTP_WORKER_H
#define SERVER_HTTP_WORKER_H

#include "server/core/service.h"

/* How long the requests that have begun get, once the server has to stop. */
#define DRAIN_US (10 * RATION_SECOND)

/* Returns NULL and sets errno if it fails. */
struct worker *worker_start(struct service *service, size_t index);

/* Takes over a socket, and serves it or turns it away. */
void worker_adopt(struct worker *worker, int fd);

/* To stop, in this order: the worker answers what it has begun, its thread ends, and, after
 * service_close(), it is freed. */
void worker_drain(struct worker *worker);
void worker_await(struct worker *worker);
void worker_free(struct worker *worker);

#endif
