/* Calls whose shards are locked. */
#ifndef RATION_HELD_CALL_H
#define RATION_HELD_CALL_H

#include "store/local/kinds/state.h"
#include "store/local/table/lock_set.h"

struct held_call {
    const struct call *call;
    const struct held_key *keys; /* a policy's key alone; or else each limit's */
};

static inline const struct held_key *held_key_of(const struct held_call *held, size_t index)
{
    return &held->keys[held->call->key != NULL ? 0 : index];
}

static inline struct state held_state(const struct held_call *held, size_t index)
{
    const struct held_key *key = held_key_of(held, index);
    return state_find(key->place, key->hash, &held->call->limits[index]);
}

/* What an operation that changes counts asks of its runner, and is told by it. */
struct shortfall {
    bool of_log_space; /* the operation has failed for want of it */
    bool is_final;     /* no more is to be had, so the operation should make do */
};

typedef ration_status held_work(const struct held_call *held, size_t count, void *context,
                                struct shortfall *shortfall, ration_error *error);

/* Runs `work` with the shards of all the calls locked. If it lacks log space it is run again: after
 * that has been reclaimed, which needs the locks to be free, and a last time to make do. */
ration_status held_calls_run(struct table *table, const struct call *calls, size_t count,
                             held_work *work, void *context, ration_error *error);

#endif
