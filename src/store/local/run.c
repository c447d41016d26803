/* Running a job on the table: hash its keys, lock their shards, and hand it to its verb. */
#include "store/local/file/upgrade.h"
#include "store/local/held_job.h"
#include "store/local/kinds/kinds.h"
#include "store/local/methods.h"
#include "store/local/space/reclaim.h"

#define MAX_KEYS_HELD (RATION_MAX_REQUESTS * RATION_MAX_LIMITS)

static held_verb *const verbs[] = {
    [VERB_TAKE] = table_take,         [VERB_GIVE_BACK] = table_give_back,
    [VERB_RELEASE] = table_give_back, [VERB_EXTEND] = table_extend,
    [VERB_SETTLE] = table_settle,     [VERB_FINISH] = table_finish,
    [VERB_CLEAR] = table_clear,       [VERB_BLOCK] = table_block,
    [VERB_UNBLOCK] = table_unblock};

/* Returns how many keys the job has. */
static size_t hash_keys(const struct table *table, struct held_job *held, struct held_key *keys)
{
    const struct job *job = held->job;
    struct held_key *key = keys;
    for (size_t i = 0; i < job->count; i++) {
        const struct call *call = &job->calls[i];
        held->calls[i] =
            (struct held_call){call, &job->answers[i], key, call->key != NULL ? 1 : call->count};
        if (call->key != NULL)
            key++->hash = table_hash(table, call->scope, call->key, call->key_len);
        for (size_t j = 0; call->key == NULL && j < call->count; j++)
            key++->hash =
                table_hash(table, call->scope, call->limits[j].key, call->limits[j].key_len);
    }
    return (size_t)(key - keys);
}

static ration_status run_once(struct table *table, struct held_job *held, struct lock_set *locks,
                              bool at_once)
{
    held->shortfall.of_log_space = held->has_failed_call = false;
    for (struct answer *answer = held->job->answers; answer < held->job->answers + held->count;
         answer++) {
        answer->status = RATION_OK;
        answer->must_refuse = answer->degraded = false;
        answer->roomless = 0;
    }
    TRY(lock_set_enter(locks, table, at_once, held->error));
    ration_status status = verbs[held->job->verb](held);
    lock_set_leave(locks);
    return status;
}

static ration_status run_with_room(struct table *table, struct held_job *held,
                                   struct lock_set *locks, bool at_once)
{
    uint64_t features = held->job->verb == VERB_BLOCK ? FEATURE_BLOCKS : 0;
    for (const struct call *call = held->job->calls;
         held->job->verb == VERB_TAKE && call < held->job->calls + held->count; call++) {
        features |= call->penalty != NULL ? FEATURE_BLOCKS : 0;
        for (size_t i = 0; i < call->count; i++)
            features |= rule_feature(call->limits[i].rule);
    }
    TRY(table_require(table, features, at_once, held->error));
    ration_status status = run_once(table, held, locks, at_once);
    /* Each round may find the next of the chunks that the limits and their receipts need. */
    for (size_t rounds = 2 * RATION_MAX_LIMITS;
         held->shortfall.of_log_space && rounds > 0 && log_space_reclaim(table, at_once);
         rounds--) {
        status = run_once(table, held, locks, at_once);
        if (at_once && held->shortfall.of_log_space)
            return fail(held->error, RATION_BUSY, "log space has to be reclaimed first");
    }
    held->shortfall.is_final = true;
    return held->shortfall.of_log_space ? run_once(table, held, locks, at_once) : status;
}

/* After one job's timeout the others do not wait again. */
static void run_job(struct table *table, const struct job *job, bool *timed_out)
{
    struct held_key keys[MAX_KEYS_HELD];
    struct place places[MAX_KEYS_HELD];
    /* A failure that a later round overcomes must not replace the caller's message. */
    ration_error cause;
    struct held_job held;
    held.job = job;
    held.count = job->count;
    held.shortfall = (struct shortfall){0};
    held.error = &cause;
    struct lock_set locks = {
        .keys = keys, .key_count = hash_keys(table, &held, keys), .places = places};
    ration_status status = run_with_room(table, &held, &locks, job->calls->at_once || *timed_out);
    if (status == RATION_BUSY && !job->calls->at_once)
        status = error_mark(&cause, RATION_TIMEOUT);
    *timed_out |= status == RATION_TIMEOUT;
    for (size_t i = 0; status != RATION_OK && i < job->count; i++)
        job->answers[i] = (struct answer){.status = status};
    if (status != RATION_OK || held.has_failed_call)
        *job->error = cause;
}

void table_run(ration_store *store, const struct job *jobs, size_t count)
{
    bool timed_out = false;
    for (size_t i = 0; i < count; i++)
        run_job((struct table *)store, &jobs[i], &timed_out);
}
