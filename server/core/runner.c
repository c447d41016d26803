#include "job.h"

#include "call.h"
#include "http.h"
#include "log.h"
#include "pool.h"
#include "report.h"
#include "worker.h"

/* What a job does next. */
enum step { STEP_CALL, STEP_PAUSE, STEP_FINISH };

struct tally *job_tally(const struct exchange *exchange, const struct served_policy *served)
{
    return &served->meter->tallies[worker_index(exchange->worker)];
}

struct job *job_prepare(struct exchange *exchange, enum operation operation,
                        const struct served_policy *served, size_t key_len)
{
    struct job *job = &exchange->job;
    *job = (struct job){.operation = operation,
                        .served = served,
                        .request = ration_policy_request(served->policy, exchange->key, key_len)};
    /* The first try does not wait. Most takes pass then, and need neither a seat nor a receipt. */
    job->wait_us = job->request.wait_us;
    job->request.wait_us = 0;
    if (job->wait_us > 0)
        job->wait_until_us = monotonic_us() + job->wait_us;
    return job;
}

/* Ends a wait early. A booking goes back, so that nobody queues behind a turn that is not used. */
static enum step abandon(struct job *job)
{
    job->abandoned = true;
    if (!job->result.accepted)
        return STEP_FINISH;
    job->operation = OP_GIVE_BACK;
    return STEP_CALL;
}

static enum step sleep_for(struct exchange *exchange, int64_t duration_us)
{
    exchange->job.slept_us += duration_us;
    return worker_sleep(exchange, duration_us) ? STEP_PAUSE : abandon(&exchange->job);
}

/* Asks for a turn within what is left of the wait, with a receipt to cancel it by. */
static enum step book(struct job *job)
{
    int64_t left_us = job->wait_until_us - monotonic_us();
    job->request.wait_us = left_us > 0 ? left_us : 0;
    job->request.receipt = &job->receipt;
    return STEP_CALL;
}

static enum step after_call(struct exchange *exchange)
{
    struct job *job = &exchange->job;
    const ration_result *result = &job->result;
    if (job->operation != OP_TAKE || call_was_mistaken(job->status))
        return STEP_FINISH;
    int64_t now_us = monotonic_us();
    tally_latency(job_tally(exchange, job->served), now_us - job->called_at_us);
    if (job->status != RATION_OK)
        return STEP_FINISH;
    if (result->accepted)
        return result->delay_us > 0 ? sleep_for(exchange, result->delay_us) : STEP_FINISH;
    if (result->retry_after_us > job->wait_until_us - now_us)
        return STEP_FINISH;
    if (job->waiting) /* These limits cannot be booked. */
        return sleep_for(exchange, result->retry_after_us);
    job->waiting = seat_take(&exchange->server->waiters);
    return job->waiting ? book(job) : STEP_FINISH;
}

static enum step call(struct exchange *exchange)
{
    struct server *server = exchange->server;
    struct job *job = &exchange->job;
    job->called_at_us = monotonic_us();
    if (!server->remote && job->operation != OP_MEASURE) {
        call_store(server->store, job);
        return after_call(exchange);
    }
    /* It keeps the seat to the end, so that a waiter can always ask again or give back. */
    if (!job->pooled)
        job->pooled = seat_take(&server->pooled);
    if (!job->pooled) {
        call_fail(job, RATION_UNAVAILABLE,
                  "too many requests are waiting for the store; if it is healthy, raise "
                  "max_connections");
        return STEP_FINISH;
    }
    exchange->stage = STAGE_POOLED;
    pool_submit(server->pool, exchange);
    return STEP_PAUSE;
}

static enum counter outcome(const struct job *job)
{
    if (job->abandoned)
        return COUNT_ABANDONED;
    if (job->status != RATION_OK)
        return COUNT_FAILED;
    if (job->result.shadow_refused)
        return COUNT_SHADOW_REFUSED;
    return job->result.accepted ? COUNT_ACCEPTED : COUNT_REFUSED;
}

static void report(const struct exchange *exchange)
{
    const struct job *job = &exchange->job;
    if (call_was_mistaken(job->status))
        return;
    if (job->status != RATION_OK || job->result.degraded)
        log_sparingly("%s", job->error.message);
    if (job->operation != OP_TAKE && !job->abandoned)
        return;
    struct tally *tally = job_tally(exchange, job->served);
    tally_add(tally, outcome(job), 1);
    if (job->result.degraded)
        tally_add(tally, COUNT_DEGRADED, 1);
}

static void finish(struct exchange *exchange)
{
    struct job *job = &exchange->job;
    job->result.waited_us = job->slept_us;
    report(exchange);
    if (job->waiting)
        seat_leave(&exchange->server->waiters);
    if (job->pooled)
        seat_leave(&exchange->server->pooled);
    if (job->abandoned)
        call_fail(job, RATION_UNAVAILABLE, "the wait was cut short; try again");
    exchange->stage = STAGE_ANSWERING;
    if (exchange->suspended) {
        exchange->suspended = false;
        http_allow_time(exchange);
        MHD_resume_connection(exchange->connection);
    }
}

/* Takes steps until the job pauses or has finished, and tells whether it has. */
static bool proceed(struct exchange *exchange, enum step step)
{
    while (step == STEP_CALL)
        step = call(exchange);
    if (step == STEP_FINISH)
        finish(exchange);
    return step == STEP_FINISH;
}

enum MHD_Result job_run(struct exchange *exchange, responder *respond)
{
    exchange->job.respond = respond;
    if (proceed(exchange, STEP_CALL))
        return respond(exchange);
    exchange->suspended = true;
    MHD_suspend_connection(exchange->connection);
    return MHD_YES;
}

void job_called(struct exchange *exchange)
{
    proceed(exchange, after_call(exchange));
}

void job_woken(struct exchange *exchange, bool on_time)
{
    struct job *job = &exchange->job;
    if (!on_time)
        proceed(exchange, abandon(job));
    else
        proceed(exchange, job->result.accepted ? STEP_FINISH : book(job));
}
