/* Running a job on the table: hash its keys, lock their shards, and hand it to its verb. */
#include "store/local/former.h"
#include "store/local/methods.h"
#include "store/local/more_room.h"

#define MAX_KEYS_HELD (RATION_MAX_REQUESTS * RATION_MAX_LIMITS)

static held_verb *const verbs[] = {
    [VERB_TAKE] = table_take,         [VERB_GIVE_BACK] = table_give_back,
    [VERB_RELEASE] = table_give_back, [VERB_EXTEND] = table_extend,
    [VERB_SETTLE] = table_settle,     [VERB_FINISH] = table_finish,
    [VERB_CLEAR] = table_clear,       [VERB_BLOCK] = table_block,
    [VERB_UNBLOCK] = table_unblock};

static void hash_keys(const struct table *table, struct held_job *held, bool has_formers)
{
    const struct job *job = held->job;
    struct held_key *key = held->locks.keys;
    for (size_t i = 0; i < job->count; i++) {
        const struct call *call = &job->calls[i];
        held->calls[i] = (struct held_call){.call = call,
                                            .answer = &job->answers[i],
                                            .keys = key,
                                            .key_count = call->key != NULL ? 1 : call->count};
        if (call->key != NULL)
            key++->hash = table_hash(table, call->scope, call->key, call->key_len);
        for (size_t j = 0; call->key == NULL && j < call->count; j++)
            key++->hash =
                table_hash(table, call->scope, call->limits[j].key, call->limits[j].key_len);
        if (has_formers && call->key != NULL && call->former_key != NULL) {
            held->calls[i].former_key = key;
            key++->hash = table_hash(table, call->scope, call->former_key, call->former_key_len);
        }
    }
    held->locks.key_count = (size_t)(key - held->locks.keys);
}

static ration_status run_once(struct table *table, struct held_job *held, bool has_formers)
{
    TRY(lock_set_enter(&held->locks, table, &held->request, held->error));
    ration_status status = RATION_OK;
    for (size_t i = 0; UNLIKELY(has_formers) && i < held->count && status == RATION_OK; i++)
        status = formers_adopt(&held->calls[i], held->error);
    if (status == RATION_OK)
        status = verbs[held->job->verb](held);
    lock_set_leave(&held->locks);
    return status;
}

/* A penalty that was imposed stays in its answer. */
static void forget_failures(struct held_job *held)
{
    held->has_failed_call = false;
    for (size_t i = 0; i < held->count; i++) {
        struct answer *answer = held->calls[i].answer;
        answer->status = RATION_OK;
        answer->must_refuse = answer->degraded = false;
        answer->roomless = 0;
    }
}

static ration_status run_with_room(struct table *table, struct held_job *held)
{
    bool has_formers = table->header->former_until_us != 0;
    hash_keys(table, held, has_formers);
    for (;; forget_failures(held)) {
        ration_status status = run_once(table, held, has_formers);
        if (LIKELY(status == RATION_OK && !held->has_failed_call))
            return status;
        enum more_room outcome = more_room(table, &held->request);
        if (outcome == ROOM_NONE)
            return status;
        if (outcome == ROOM_NOT_AT_ONCE)
            return fail(held->error, RATION_BUSY, "the store has to make room first");
    }
}

void table_run_generally(struct table *table, const struct job *job, bool *timed_out)
{
    struct held_key keys[MAX_KEYS_HELD];
    struct locked_shard all_locked[MAX_KEYS_HELD];
    /* A failure that a later round overcomes must not replace the caller's message. */
    ration_error cause;
    struct held_job held;
    held.job = job;
    held.count = job->count;
    held.locks = (struct lock_set){.keys = keys, .all_locked = all_locked};
    held.request = (struct room_request){.at_once = job->calls->at_once || *timed_out};
    held.has_failed_call = false;
    held.error = &cause;
    ration_status status = run_with_room(table, &held);
    if (LIKELY(status == RATION_OK && !held.has_failed_call))
        return;
    if (status == RATION_BUSY && !job->calls->at_once)
        status = error_mark(&cause, RATION_TIMEOUT);
    *timed_out |= status == RATION_TIMEOUT;
    for (size_t i = 0; status != RATION_OK && i < job->count; i++)
        job->answers[i] = (struct answer){.status = status};
    *job->error = cause;
}

void table_run(ration_store *store, const struct job *jobs, size_t count)
{
    bool timed_out = false;
    for (size_t i = 0; i < count; i++)
        if (!table_run_fast((struct table *)store, &jobs[i]))
            table_run_generally((struct table *)store, &jobs[i], &timed_out);
}
