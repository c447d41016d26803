#include "api/engine.h"

#include "api/routes.h"

struct call *engine_ask(struct group *group, struct member *member, enum verb verb,
                        limit_set limits, bool joins)
{
    size_t index = group->call_count++;
    struct call *call = &group->calls[index];
    *call = member->call;
    member->asked = limits;
    if (limits != all_limits(member) || member->route != ROUTE_OWN) {
        call->limits = member->asked_limits;
        call->count = 0;
        for (size_t i = 0; i < member->call.count; i++)
            if (limits >> i & 1)
                member->asked_limits[call->count++] = member->limits[i];
        route_call(group->store, member, call);
    }
    group->askers[index] = member;
    if (joins)
        group->jobs[group->job_count - 1].count++;
    else
        group->jobs[group->job_count++] = (struct job){.verb = verb,
                                                       .calls = call,
                                                       .count = 1,
                                                       .duration_us = group->duration_us,
                                                       .answers = &group->answers[index],
                                                       .error = &group->job_error};
    return call;
}

static void stop_busy(struct group *group)
{
    group->is_busy = true;
    group->next = group->current;
}

bool engine_may_wait(struct group *group)
{
    if (group->at_once)
        stop_busy(group);
    return !group->at_once;
}

bool engine_fails(struct group *group, ration_status status)
{
    if (status == RATION_OK)
        return false;
    group->view.status = error_mark(&group->view.error, status);
    group->view.sleep_us = 0;
    group->next = NULL;
    return true;
}

static void advance(struct group *group)
{
    while (group->job_count == 0 && !group->is_busy) {
        if (group->next == NULL && group->view.sleep_us == 0) {
            group->next = group->last;
            group->last = NULL;
        }
        if (group->next == NULL)
            return;
        group->current = group->next;
        group->next = NULL;
        group->call_count = 0;
        group->has_answers = false;
        group->current(group);
    }
}

static struct member *asker_of(const struct group *group, const struct call *call)
{
    return group->askers[call - group->calls];
}

static void fail_job(const struct job *job, ration_status status)
{
    for (size_t i = 0; i < job->count; i++)
        job->answers[i].status = status;
}

/* Runs a job here unless it is for the store, which gets it with all the others. */
static bool is_for_the_store(struct group *group, const struct job *job)
{
    if (group->is_answered) {
        group->is_answered = false;
        return false;
    }
    for (size_t i = 0; i < job->count; i++) {
        memset(&job->answers[i], 0, offsetof(struct answer, verdicts));
        group->calls[job->calls - group->calls + (ptrdiff_t)i].at_once =
            group->at_once || group->given_up != RATION_OK;
    }
    if (asker_of(group, job->calls)->route == ROUTE_FALLBACK) {
        ration_store *fallback;
        ration_status status = fallback_open(group->store, &fallback, job->error);
        if (status == RATION_OK)
            fallback->methods->run(fallback, job, 1);
        else
            fail_job(job, status);
        if (job->answers->status == RATION_BUSY && group->given_up != RATION_OK)
            fail_job(job, fail(job->error, group->given_up, "it is locked"));
        return false;
    }
    if (group->given_up != RATION_OK)
        fail_job(job, fail(job->error, group->given_up,
                           "too many requests are waiting for it, and this one was never sent"));
    return group->given_up == RATION_OK;
}

static void explain(struct group *group, const struct member *member, ration_status status)
{
    ration_error *error = &group->view.error;
    if (member->route == ROUTE_FALLBACK && member->cause != RATION_OK) {
        ration_error first = *error;
        (void)fail(error, member->cause, "%s; the fallback failed too: %s", first.message,
                   group->job_error.message);
        return;
    }
    *error = group->job_error;
    store_blame(group->store, error_mark(error, status), error);
}

static void hand_over_take(struct member *member, const struct answer *answer)
{
    memcpy(&member->answer, answer, offsetof(struct answer, verdicts));
    member->answer.roomless = 0;
    for (size_t i = 0, from = 0; i < member->call.count; i++) {
        bool was_asked = member->asked >> i & 1;
        bool has_verdict = was_asked && answer->status == RATION_OK;
        member->answer.verdicts[i] = has_verdict ? answer->verdicts[from] : (struct verdict){0};
        member->answer.roomless |= (uint8_t)((was_asked & answer->roomless >> from) << i);
        from += was_asked;
    }
}

/* False if the job has yet to be done. */
static bool hand_over(struct group *group, const struct job *job)
{
    for (size_t i = 0; i < job->count; i++)
        if (job->answers[i].status == RATION_BUSY)
            return false;
    bool is_explained = false;
    bool is_charged = job->verb == VERB_TAKE && !group->is_looking;
    for (size_t i = 0; i < job->count; i++) {
        const struct answer *answer = &job->answers[i];
        struct member *member = asker_of(group, &job->calls[i]);
        if (answer->status != RATION_OK && !is_explained)
            explain(group, member, answer->status);
        is_explained |= answer->status != RATION_OK;
        is_charged = is_charged && !is_explained && answer_accepts(&job->calls[i], answer);
        group->has_changed |= answer->done || answer->penalized;
        if (job->verb == VERB_TAKE) {
            hand_over_take(member, answer);
        } else {
            member->reply.status = answer->status;
            member->reply.done = answer->done;
            member->reply.blocked_us = answer->blocked_us;
        }
    }
    group->has_changed |= is_charged;
    return true;
}

static void hand_over_all(struct group *group)
{
    size_t left = 0;
    for (size_t i = 0; i < group->job_count; i++)
        if (!hand_over(group, &group->jobs[i]))
            group->jobs[left++] = group->jobs[i];
    /* A step may ask for other jobs once it may wait. */
    group->has_answers |= left != group->job_count;
    if (!group->has_answers) {
        left = 0;
        stop_busy(group);
    }
    group->is_busy |= left != 0;
    group->job_count = left;
}

void engine_round(struct group *const *groups, size_t count)
{
    struct job jobs[STORE_BATCH];
    size_t job_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct group *group = groups[i];
        advance(group);
        for (size_t j = 0; engine_is_running(group) && j < group->job_count; j++) {
            if (!is_for_the_store(group, &group->jobs[j]))
                continue;
            if (job_count == STORE_BATCH) {
                group->store->methods->run(group->store, jobs, job_count);
                job_count = 0;
            }
            jobs[job_count++] = group->jobs[j];
        }
    }
    if (job_count != 0)
        groups[0]->store->methods->run(groups[0]->store, jobs, job_count);
    for (size_t i = 0; i < count; i++) {
        if (engine_is_running(groups[i]))
            hand_over_all(groups[i]);
        advance(groups[i]);
    }
}

static void run_side_by_side(struct group *const *groups, size_t count)
{
    for (;; engine_round(groups, count)) {
        bool is_running = false;
        for (size_t i = 0; i < count; i++)
            is_running |= engine_is_running(groups[i]);
        if (!is_running)
            return;
    }
}

void engine_run(struct group *const *groups, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        advance(groups[i]);
        /* One by one, or a direct take would overtake those that need the steps. */
        if (engine_is_running(groups[i]) && store_is_local(groups[i]->store))
            run_side_by_side(&groups[i], 1);
    }
    run_side_by_side(groups, count);
}
