/* Takes and peeks on Redis, alone and in batches.
 *
 * All of a batch's takes on one slot go into one run of a script. That spreads the cost of starting
 * it, and keeps the takes on a key in order however often the command is redirected or resent. */
#include "base/error.h"
#include "store/redis/redis_store.h"
#include "store/redis/refusals.h"
#include "store/redis/script/record.h"
#include "store/redis/script/request.h"

#include <stdlib.h>

struct job {
    const struct call *call;
    struct answer *answer;
    unsigned slot;
    struct inquiry inquiry;
    bool settled;
};

static bool uses_cache(const struct redis_store *store, const struct job *job)
{
    return store->refusals != NULL && !job->call->peek;
}

static bool is_cached(struct redis_store *store, struct job *job)
{
    return uses_cache(store, job) &&
           refusals_find(store->refusals, job->call, clock_now_us(&store->base.clock),
                         &job->inquiry, job->answer);
}

static ration_status read_record(struct redis_store *store, const struct job *job,
                                 const struct script *script, const char *record,
                                 ration_error *error)
{
    TRY(record_read_take(script, record, job->call, job->answer, error));
    if (uses_cache(store, job))
        refusals_note(store->refusals, job->call, &job->inquiry, job->answer,
                      clock_now_us(&store->base.clock));
    return RATION_OK;
}

static ration_status take_alone(struct redis_store *store, const struct job *job,
                                int64_t deadline_us, ration_error *error)
{
    struct eval *eval = request_takes(store->prefix, &job->call, 1, false);
    ration_status status = redis_run(store, eval, job->slot, deadline_us, error);
    if (status == RATION_OK && record_asks_for_side(eval->reply)) {
        free(eval);
        eval = request_takes(store->prefix, &job->call, 1, true);
        status = redis_run(store, eval, job->slot, deadline_us, error);
    }
    if (status == RATION_OK)
        status = read_record(store, job, eval->script, eval->reply, error);
    free(eval);
    return status;
}

ration_status redis_take(ration_store *base, const struct call *call, size_t count,
                         struct answer *answer, ration_error *error)
{
    struct redis_store *store = (struct redis_store *)base;
    (void)count;
    struct job job = {.call = call, .answer = answer};
    if (is_cached(store, &job))
        return RATION_OK;
    TRY(redis_slot(store, call, &job.slot, error));
    return take_alone(store, &job, redis_deadline_us(store), error);
}

struct batch {
    struct redis_store *store;
    struct job jobs[STORE_BATCH];
    size_t count;
    const struct job *first_failed;
    ration_error *error;
};

static void settle(struct batch *batch, struct job *job, ration_status status,
                   const ration_error *error)
{
    job->settled = true;
    job->answer->status = status;
    if (status != RATION_OK && (batch->first_failed == NULL || job < batch->first_failed)) {
        batch->first_failed = job;
        *batch->error = *error;
    }
}

static bool is_waiting_for(const struct job *job, unsigned slot)
{
    return !job->settled && job->slot == slot;
}

static struct eval *request_slot(const struct batch *batch, unsigned slot)
{
    const struct call *calls[STORE_BATCH];
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (is_waiting_for(&batch->jobs[i], slot))
            calls[count++] = batch->jobs[i].call;
    struct eval *eval = request_takes(batch->store->prefix, calls, count, false);
    if (eval != NULL)
        eval->slot = slot;
    return eval;
}

/* Leaves unsettled the jobs that the server has not run. */
static void read_slot(struct batch *batch, const struct eval *eval)
{
    char *records = eval->reply;
    for (struct job *job = batch->jobs; job < batch->jobs + batch->count; job++) {
        if (!is_waiting_for(job, eval->slot) || eval->divide)
            continue;
        if (eval->error.status != RATION_OK) {
            settle(batch, job, eval->error.status, &eval->error);
            continue;
        }
        const char *record = records != NULL ? strsep(&records, ";") : "";
        if (record_asks_for_side(record))
            return;
        ration_error error;
        settle(batch, job, read_record(batch->store, job, eval->script, record, &error), &error);
    }
}

static void take_together(struct batch *batch, int64_t deadline_us)
{
    struct eval *evals[STORE_BATCH];
    size_t count = 0;
    for (const struct job *job = batch->jobs; job < batch->jobs + batch->count; job++) {
        bool needed = !job->settled;
        for (size_t i = 0; i < count; i++)
            needed &= evals[i]->slot != job->slot;
        if (needed && (evals[count] = request_slot(batch, job->slot)) != NULL)
            count++;
    }
    if (count > 0)
        batch->store->link->run(batch->store->link, evals, count, deadline_us);
    for (size_t i = 0; i < count; i++) {
        read_slot(batch, evals[i]);
        free(evals[i]);
    }
}

void redis_take_batch(ration_store *base, const struct call *calls, size_t count,
                      struct answer *answers, ration_error *error)
{
    struct redis_store *store = (struct redis_store *)base;
    struct batch batch = {.store = store, .count = count, .error = error};
    ration_error cause;
    for (size_t i = 0; i < count; i++) {
        struct job *job = &batch.jobs[i];
        *job = (struct job){.call = &calls[i], .answer = &answers[i]};
        ration_status status = redis_slot(store, job->call, &job->slot, &cause);
        if (status != RATION_OK || is_cached(store, job))
            settle(&batch, job, status, &cause);
    }
    int64_t deadline_us = redis_deadline_us(store);
    if (store->link->pipelines)
        take_together(&batch, deadline_us);
    for (struct job *job = batch.jobs; job < batch.jobs + count; job++)
        if (!job->settled)
            settle(&batch, job, take_alone(store, job, deadline_us, &cause), &cause);
}
