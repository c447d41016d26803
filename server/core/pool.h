/* Threads for the calls that would hold up an event loop: all of them on Redis, and measuring on a
 * local store. Takes that queue up go out together. */
#ifndef CLI_SERVE_POOL_H
#define CLI_SERVE_POOL_H

#include "exchange.h"

/* Returns NULL and sets errno if it fails. */
struct pool *pool_start(struct server *server);

/* Queues the exchange's job; worker_hand_back() follows. The job holds one of the server's `pooled`
 * seats, which bound the queue. */
void pool_submit(struct pool *pool, struct exchange *exchange);

/* The queue must be empty. NULL is ignored. */
void pool_stop(struct pool *pool);

#endif
