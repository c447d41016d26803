/* Running a job on the table: hash its keys, lock their shards, and hand it to its verb. */
#include "store/local/job.h"
#include "store/local/methods.h"

static held_verb *const verbs[] = {
    [VERB_TAKE] = table_take,         [VERB_GIVE_BACK] = table_give_back,
    [VERB_RELEASE] = table_give_back, [VERB_EXTEND] = table_extend_or_finish,
    [VERB_SETTLE] = table_settle,     [VERB_FINISH] = table_extend_or_finish,
    [VERB_CLEAR] = table_clear,       [VERB_BLOCK] = table_block,
    [VERB_UNBLOCK] = table_unblock};

static const struct held_key *add_key(struct table *table, struct held_job *held,
                                      const struct scope *scope, const void *bytes, size_t len)
{
    struct held_key *key = &held->keys[held->key_count++];
    *key = (struct held_key){.hash = table_hash(table, scope, bytes, len)};
    __builtin_prefetch(table_prefetch(table, key->hash).shard, 1);
    return key;
}

static void add_call(struct table *table, struct held_job *held, size_t index)
{
    const struct call *call = &held->job->calls[index];
    struct held_call *own = &held->calls[index];
    *own = (struct held_call){call, &held->job->answers[index], held->keys + held->key_count,
                              .key_count = call->key != NULL ? 1 : call->count};
    if (call->key != NULL)
        add_key(table, held, call->scope, call->key, call->key_len);
    for (size_t i = 0; call->key == NULL && i < call->count; i++)
        add_key(table, held, call->scope, call->limits[i].key, call->limits[i].key_len);
    if (call->key != NULL && call->former_key != NULL && table->header->former_until_us != 0)
        own->former_key = add_key(table, held, call->scope, call->former_key, call->former_key_len);
}

/* Enters every key's shard, in the order of their positions, so that no two callers can each wait
 * for the other. After a failure some may be held. */
static ration_status enter_all(struct table *table, struct held_job *held)
{
    TRY(table_attach(table, held->operation.error));
    int64_t now_us = table_now_us(table);
    for (struct locked_shard *locked = NULL;; now_us = locked->now_us) {
        uint64_t lowest = POSITION_END;
        for (struct held_key *key = held->keys; key < held->keys + held->key_count; key++) {
            uint64_t position = position_of(key->hash.word[0]);
            if (key->locked == NULL && locked != NULL && position < locked->shard->end)
                key->locked = locked;
            if (key->locked == NULL)
                lowest = smaller(lowest, position);
        }
        if (lowest == POSITION_END)
            break;
        locked = &held->all_locked[held->locked_count];
        TRY(shard_enter(locked, table, lowest, now_us, &held->operation));
        held->locked_count++;
    }
    for (size_t i = 0; i + 1 < held->locked_count; i++)
        shard_advance(&held->all_locked[i], now_us);
    return RATION_OK;
}

static ration_status run_once(struct table *table, struct held_job *held)
{
    held->has_failed_call = false;
    held->key_count = held->locked_count = 0;
    for (size_t i = 0; i < held->count; i++)
        add_call(table, held, i);
    ration_status status = enter_all(table, held);
    bool has_formers = table->header->former_until_us != 0;
    for (size_t i = 0; UNLIKELY(has_formers) && i < held->count && status == RATION_OK; i++)
        status = formers_adopt(&held->calls[i]);
    if (status == RATION_OK)
        status = verbs[held->job->verb](held);
    for (size_t i = 0; i < held->locked_count; i++)
        shard_leave(&held->all_locked[i]);
    return status;
}

void table_run_generally(struct table *table, const struct job *job, bool *timed_out)
{
    /* A failure that a later round overcomes must not replace the caller's message. */
    ration_error cause;
    struct held_job held; /* too large to be zeroed */
    held.job = job;
    held.count = job->count;
    held.operation = (struct operation){.at_once = job->calls->at_once || *timed_out};
    ration_status status;
    for (;;) {
        held.operation.error = &cause;
        status = run_once(table, &held);
        if (LIKELY(status == RATION_OK && !held.has_failed_call))
            return;
        ration_status room = more_room(table, &held.operation);
        if (room == RATION_BUSY)
            status = fail(&cause, RATION_BUSY, "the store has to make room first");
        if (room != RATION_OK)
            break;
        /* A penalty that was imposed stays in its answer. */
        for (struct answer *answer = job->answers; answer < job->answers + job->count; answer++) {
            answer->status = RATION_OK;
            answer->must_refuse = answer->degraded = false;
            answer->roomless = 0;
        }
    }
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
