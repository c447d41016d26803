/* A task's calls to the library. Each leaves its outcome in the task. */
#ifndef SERVER_CORE_CALL_H
#define SERVER_CORE_CALL_H

#include "task.h"

#define CALL_MAX_BATCH 64

/* Whether calls wait for locks, and not for a network. */
bool store_is_local(const ration_store *store);

enum attempt {
    ATTEMPT_ANSWERED,
    ATTEMPT_BUSY,    /* it would have to wait: for one of its keys' locks, or for Redis */
    ATTEMPT_DEFERRED /* nothing is in its way now, but the library cannot promise not to wait */
};

/* Tries an operation on keys without waiting, as an event loop must. */
enum attempt call_at_once(ration_store *store, struct task *task);

/* Waits for as long as the store takes. Several tasks go in one round trip, and must be batchable.
 */
void call_store(ration_store *store, struct task *const *tasks, size_t count);
bool call_is_batchable(const struct task *task);

/* In place of a call: fails the task for this reason. A take is then up to its `on_failure`. */
void call_skip(ration_store *store, struct task *task, ration_status status, const char *message);

#endif
