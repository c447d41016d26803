/* Threads for the calls that would hold up an event loop. */
#ifndef SERVER_CORE_POOL_H
#define SERVER_CORE_POOL_H

#include "task.h"

#define POOL_MAX_THREADS 8

/* On Redis, takes that queue up go out together. Returns NULL and sets errno if it fails. */
struct pool *pool_start(ration_store *store, size_t thread_count);

/* Queues the task, which comes back through its inbox. The caller bounds the queue. */
void pool_submit(struct pool *pool, struct task *task);

/* Sends back the tasks that have been queued since before `since_us`, with the status RATION_BUSY.
 * Cancellations stay, since nobody could repeat them. */
void pool_withdraw(struct pool *pool, int64_t since_us);

/* The queue must be empty. NULL is ignored. */
void pool_stop(struct pool *pool);

#endif
