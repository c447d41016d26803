/* A thread with an event loop, and the connections that it owns. */
#ifndef CLI_SERVE_WORKER_H
#define CLI_SERVE_WORKER_H

#include "exchange.h"

/* For the main thread. worker_start() returns NULL and sets errno if it fails. */
struct worker *worker_start(struct server *server, size_t index);
/* Takes over a socket, for which the caller has taken one of the server's connections. */
void worker_adopt(struct worker *worker, int fd);
/* Asks the worker to answer what it has begun and then to end. */
void worker_drain(struct worker *worker);
/* Waits for a draining worker to end. */
void worker_await(struct worker *worker);
void worker_free(struct worker *worker);

/* For the pool: job_called() follows on the worker's thread. */
void worker_hand_back(struct exchange *exchange);

/* The rest is for the worker's own thread. */
size_t worker_index(const struct worker *worker);
bool worker_is_draining(const struct worker *worker);

/* Calls job_woken() after `duration_us`, or sooner if the client leaves or the server has to stop.
 * Returns false, and calls nothing, if it cannot wait that long. */
bool worker_sleep(struct exchange *exchange, int64_t duration_us);

#endif
