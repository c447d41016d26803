#include "call.h"

#include "report.h"

#include <stdio.h>

/* Measuring reads the whole store. However often it is asked for, it rests this many times as long
 * as it took, and so costs at most that share of one processor. */
#define MEASURE_REST_FACTOR 100

static ration_status measure(ration_store *store, ration_stats *stats, ration_error *error)
{
    static struct {
        ration_status status;
        ration_stats stats;
        ration_error error;
        int64_t stale_at_us;
    } latest;

    int64_t began_us = monotonic_us();
    if (began_us >= latest.stale_at_us) {
        latest.status = ration_measure(store, &latest.stats, &latest.error);
        latest.stale_at_us = began_us + (monotonic_us() - began_us) * MEASURE_REST_FACTOR;
    }
    *stats = latest.stats;
    *error = latest.error;
    return latest.status;
}

void call_store(ration_store *store, struct job *job)
{
    switch (job->operation) {
    case OP_TAKE:
        job->status = ration_request_book(store, &job->request, &job->result, &job->error);
        break;
    case OP_PEEK:
        job->status = ration_request_peek(store, &job->request, &job->result, &job->error);
        break;
    case OP_GIVE_BACK:
        job->status = ration_request_give_back(store, &job->request, &job->refunded, &job->error);
        break;
    case OP_CLEAR:
        job->status = ration_request_clear(store, &job->request, &job->error);
        break;
    case OP_MEASURE:
        job->status = measure(store, &job->stats, &job->error);
        break;
    }
}

/* A batch explains only its first failure, which may be of another kind than this job's. */
static void explain(struct job *job, ration_status cause, const ration_error *first,
                    const ration_store *store)
{
    job->error.status = cause;
    if (cause == first->status)
        job->error = *first;
    else
        snprintf(job->error.message, sizeof job->error.message, "%s: the take failed: %s",
                 ration_store_name(store), ration_status_name(cause));
}

void call_store_together(ration_store *store, struct job *const *jobs, size_t count)
{
    if (count == 1)
        call_store(store, jobs[0]);
    if (count <= 1)
        return;
    ration_request requests[CALL_MAX_BATCH];
    ration_result results[CALL_MAX_BATCH];
    ration_status statuses[CALL_MAX_BATCH];
    ration_error first = {.status = RATION_OK};
    for (size_t i = 0; i < count; i++)
        requests[i] = jobs[i]->request;
    bool all_answered =
        ration_take_batch(store, requests, count, results, statuses, &first) == RATION_OK;

    for (size_t i = 0; i < count; i++) {
        struct job *job = jobs[i];
        job->status = all_answered ? RATION_OK : statuses[i];
        job->result = results[i];
        ration_status cause = job->status != RATION_OK ? job->status : job->result.cause;
        /* A mistake never reaches the store, so repeating it alone just fetches its message. */
        if (call_was_mistaken(cause))
            call_store(store, job);
        else if (cause != RATION_OK)
            explain(job, cause, &first, store);
    }
}

void call_fail(struct job *job, ration_status status, const char *message)
{
    job->status = status;
    job->result = (ration_result){0};
    job->error.status = status;
    snprintf(job->error.message, sizeof job->error.message, "%s", message);
}
