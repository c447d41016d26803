/* A job whose shards are locked, and what each verb does with one. */
#ifndef RATION_HELD_JOB_H
#define RATION_HELD_JOB_H

#include "store/local/kinds/state.h"
#include "store/local/table/lock_set.h"

struct held_call {
    const struct call *call;
    struct answer *answer;
    const struct held_key *keys; /* the call's own key alone; or else each limit's */
    size_t key_count;
    const struct held_key *former_key; /* NULL unless the call has one, and the file may */
};

struct held_job {
    const struct job *job;
    struct held_call calls[RATION_MAX_REQUESTS];
    size_t count;
    struct lock_set locks;
    /* A verb that fails for want of room is run again, once its locks have been released and room
     * has been made; and a last time to make do. */
    struct room_request request;
    bool has_failed_call;
    ration_error *error; /* explains the first call that failed */
};

static inline const struct held_key *held_key_of(const struct held_call *held, size_t index)
{
    return &held->keys[held->call->key != NULL ? 0 : index];
}

HOT struct state held_state(const struct held_call *held, size_t index)
{
    const struct held_key *key = held_key_of(held, index);
    return state_find(key->locked, key->hash, &held->call->limits[index]);
}

/* Where to explain a failure that may not be the job's first. */
static inline ration_error *held_job_error(const struct held_job *job)
{
    return job->has_failed_call ? NULL : job->error;
}

/* Notes a failure that is one call's alone. */
static inline void held_call_fail(struct held_job *job, const struct held_call *held,
                                  ration_status status)
{
    if (held->answer->status == RATION_OK)
        held->answer->status = status;
    job->has_failed_call = true;
}

/* Does a take whose keys have their slots and pass. False, with nothing changed, for any other job.
 */
bool table_run_fast(struct table *table, const struct job *job);

/* Does any job. After one job's timeout the others do not wait again. */
void table_run_generally(struct table *table, const struct job *job, bool *timed_out);

/* What these return is the status of every call. */
typedef ration_status held_verb(struct held_job *job);
held_verb table_take, table_give_back, table_extend, table_settle, table_finish, table_clear,
    table_block, table_unblock;

#endif
