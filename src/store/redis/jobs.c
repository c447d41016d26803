/* Jobs become tasks, and those travel in rounds. All of a round's tasks on one slot go into one run
 * of the script. That spreads the cost of starting it, and keeps the tasks on a key in order
 * however often the eval is redirected. A task goes round again only if it has changed nothing. */
#include "store/redis/jobs.h"

#include "base/scan.h"
#include "store/redis/formers.h"
#include "store/redis/placement.h"
#include "store/redis/script/record.h"

#include <stdlib.h>

#define MOST_CALENDAR_MISSES 4

struct batch {
    struct redis_store *store;
    struct task *tasks;
    size_t count;
    const struct step **steps; /* room for those of one eval */
    int64_t deadline_us;
    /* The server's last words on having no memory, and on taking no writes. */
    ration_error full, read_only;
};

static int64_t own_unix_us(struct redis_store *store)
{
    return store->base.clock.now_us != NULL ? clock_now_us(&store->base.clock)
                                            : system_time_us(CLOCK_REALTIME);
}

/* ---- From jobs to tasks ---- */

static struct task *add_task(struct batch *batch, const struct job *job)
{
    struct task *task = &batch->tasks[batch->count++];
    *task = (struct task){.job = job,
                          .step = {.verb = job->verb,
                                   .calls = job->calls,
                                   .count = job->count,
                                   .duration_us = job->duration_us}};
    return task;
}

/* A task for one key of a job, with a limit unless `limit` is NULL. */
static struct task *add_part(struct batch *batch, const struct job *job, const struct limit *limit)
{
    struct task *task = add_task(batch, job);
    task->call = *job->calls;
    task->call.limits = &task->limit;
    task->call.count = limit != NULL;
    if (limit != NULL)
        task->limit = *limit;
    task->step.calls = &task->call;
    return task;
}

static struct limit as_counter(const struct limit *limit)
{
    static const ration_rule any = {.algorithm = RATION_FIXED, .flags = RATION_COUNTER};
    return (struct limit){limit->key, limit->key_len, &any, COUNTER_LANE, limit->cost};
}

/* Without a prefix or a namespace, a bare name may be an application's. */
static bool owns_bare_names(const struct redis_store *store)
{
    return store->prefix.len > 0 || *store->space != '\0';
}

/* Behind a sharding proxy a counter is on another server than its key's hash, and takes of it find
 * their block and receipts in a second hash of that name there. So this is done on both. */
static void add_twin(struct batch *batch, const struct task *task)
{
    if (task->call.scope->name != NULL || placement_keeps_names_together(batch->store))
        return;
    struct task *twin = add_part(batch, task->job, task->call.count > 0 ? &task->limit : NULL);
    twin->call.key = task->call.key;
    twin->call.key_len = task->call.key_len;
    twin->step.by_bare_name = true;
}

static void add_clear(struct batch *batch, const struct job *job, const struct limit *limit)
{
    const struct call *call = job->calls;
    bool deletes_counter = owns_bare_names(batch->store);
    for (const struct limit *other = call->limits; other < call->limits + call->count; other++) {
        if (!key_equal(key_of(other), key_of(limit)))
            continue;
        if (other < limit)
            return;
        deletes_counter |=
            other->rule != NULL && rule_is_counter(other->rule) && !rule_has_unit(other->rule);
    }
    struct limit part = deletes_counter
                            ? as_counter(limit)
                            : (struct limit){.key = limit->key, .key_len = limit->key_len};
    struct task *task = add_part(batch, job, &part);
    task->call.key = limit->key;
    task->call.key_len = limit->key_len;
    add_twin(batch, task);
}

static size_t most_tasks_of(const struct job *job)
{
    return job->verb == VERB_TAKE ? 1 : job->verb == VERB_CLEAR ? 1 + 2 * job->calls->count : 2;
}

static void add_change(struct batch *batch, const struct job *job)
{
    const struct call *call = job->calls;
    if (job->verb == VERB_CLEAR && call->scope->name == NULL) {
        for (size_t i = 0; i < call->count; i++)
            add_clear(batch, job, &call->limits[i]);
    } else if (job->verb == VERB_CLEAR || call->count == 0) {
        add_twin(batch, add_part(batch, job, NULL));
    } else {
        struct limit counter = as_counter(call->limits);
        if (call->limits->rule == NULL && call->scope->name == NULL &&
            owns_bare_names(batch->store))
            add_part(batch, job, &counter);
        add_task(batch, job);
    }
}

static void add_job(struct batch *batch, const struct job *job)
{
    struct redis_store *store = batch->store;
    struct inquiry inquiry = {0};
    if (store->refusals != NULL && job->verb != VERB_TAKE)
        refusals_forget(store->refusals, job->calls);
    else if (store->refusals != NULL &&
             refusals_find(store->refusals, job, clock_now_us(&store->base.clock), &inquiry,
                           job->answers))
        return;
    ration_error error;
    ration_status status = RATION_OK;
    if (job->calls->at_once)
        status = fail(&error, RATION_BUSY, "the answer has to come from the server");
    else if (job->count == 1 && job->verb != VERB_CLEAR) /* Several have passed are_together(). */
        status = placement_check(store, job->calls, 1, batch->deadline_us, &error);
    if (status != RATION_OK)
        task_fail(&(struct task){.job = job}, &error);
    else if (job->verb == VERB_TAKE)
        add_task(batch, job)->inquiry = inquiry;
    else
        add_change(batch, job);
}

/* ---- Reading records ---- */

/* Damage is of some keys only, so each call is asked about by itself. */
static void tell_damaged_calls_apart(struct batch *batch, const struct job *job)
{
    struct call calls[RATION_MAX_REQUESTS];
    struct job peeks[RATION_MAX_REQUESTS];
    struct answer answers[RATION_MAX_REQUESTS] = {0};
    ration_error unused;
    for (size_t i = 0; i < job->count; i++) {
        calls[i] = job->calls[i];
        calls[i].peek = true;
        calls[i].penalty = NULL;
        peeks[i] = (struct job){.verb = VERB_TAKE,
                                .calls = &calls[i],
                                .count = 1,
                                .answers = &answers[i],
                                .error = &unused};
    }
    batch->store->base.methods->run(&batch->store->base, peeks, job->count);
    bool found = false;
    for (size_t i = 0; i < job->count; i++)
        found |= answers[i].status == RATION_DAMAGED;
    for (size_t i = 0; i < job->count && found; i++)
        if (answers[i].status == RATION_OK)
            job->answers[i] = answers[i];
}

/* A server that takes no writes still knows who is over a limit. */
static bool peek_is_the_answer(const struct job *job)
{
    bool all_peek = true;
    for (size_t i = 0; i < job->count; i++) {
        if (!answer_accepts(&job->calls[i], &job->answers[i]))
            return true;
        all_peek &= job->calls[i].peek;
    }
    return all_peek;
}

static void conclude_take(struct batch *batch, struct task *task)
{
    const struct job *job = task->job;
    if (task->step.as_peek && !peek_is_the_answer(job)) {
        task_fail(task, &batch->read_only);
        return;
    }
    for (size_t i = 0; i < job->count; i++)
        if (job->answers[i].status == RATION_FULL)
            *job->error = batch->full;
    if (batch->store->refusals != NULL)
        refusals_note(batch->store->refusals, job, &task->inquiry, job->answers,
                      clock_now_us(&batch->store->base.clock));
}

/* Whether the record is one of those with which modules/job.lua asks to be sent the job again. */
static bool is_sent_again(struct batch *batch, struct task *task, const char *record, bool is_first)
{
    struct step *step = &task->step;
    int64_t unix_us;
    if (is_digit(*record))
        return false;
    if (strcmp(record, "again") == 0 && !is_first) {
        task->progress = TASK_WAITING;
    } else if (strcmp(record, "ask") == 0 && (step->asking_calls != 0 || step->asks_for_counts)) {
        task->progress = TASK_ASKING;
    } else if (scan_word(&record, "time") && is_number_within(record, 0, CLOCK_END_US, &unix_us) &&
               task->calendar_misses++ < MOST_CALENDAR_MISSES) {
        batch->store->skew_us = unix_us - own_unix_us(batch->store);
        step->unix_us = unix_us;
        task->progress = TASK_WAITING;
    }
    return task->progress != TASK_SENT;
}

static void read_record(struct batch *batch, struct task *task, const char *record, bool is_first)
{
    if (is_sent_again(batch, task, record, is_first))
        return;
    const struct job *job = task->job;
    ration_error error;
    ration_status status = record_read(record, &task->step, job->answers, &error);
    task->progress = TASK_DONE;
    /* A bucket needs its rule only if nothing else was lowered. */
    if (status != RATION_OK && !(status == RATION_INVALID && job->answers->done))
        task_fail(task, &error);
    if (status == RATION_DAMAGED && job->count > 1)
        tell_damaged_calls_apart(batch, job);
    if (status == RATION_OK && job->verb == VERB_TAKE)
        conclude_take(batch, task);
}

/* The eval has changed nothing if it is to be divided, or if the server refused its first write. */
static void read_failure(struct batch *batch, struct task *task, const struct eval *eval)
{
    struct step *step = &task->step;
    task->progress = TASK_WAITING;
    if (eval->divide) {
        if (task->is_alone)
            task->progress = TASK_ASKING;
        task->is_alone = true;
    } else if (eval->error.status == RATION_FULL && !step->is_full) {
        batch->full = eval->error;
        step->is_full = true;
    } else if (eval->read_only && step->verb == VERB_TAKE && !step->as_peek) {
        batch->read_only = eval->error;
        step->as_peek = true;
    } else {
        task_fail(task, &eval->error);
    }
}

/* ---- Rounds ---- */

static bool has_key(const struct step *step, struct key key)
{
    for (const struct call *call = step->calls; call < step->calls + step->count; call++) {
        if (key_equal(key_of_call(call), key))
            return true;
        for (size_t i = 1; i < call->count && call->key == NULL; i++)
            if (key_equal(key_of(&call->limits[i]), key))
                return true;
    }
    return false;
}

static bool share_a_key(const struct step *a, const struct step *b)
{
    for (const struct call *call = a->calls; call < a->calls + a->count; call++) {
        if (has_key(b, key_of_call(call)))
            return true;
        for (size_t i = 1; i < call->count && call->key == NULL; i++)
            if (has_key(b, key_of(&call->limits[i])))
                return true;
    }
    return false;
}

/* Whether an earlier job on one of its keys could otherwise run after it. */
static bool has_to_wait(const struct batch *batch, const struct task *task)
{
    for (const struct task *earlier = batch->tasks; earlier < task; earlier++) {
        bool same_eval = earlier->progress == TASK_SENT && !earlier->is_alone && !task->is_alone;
        if (earlier->progress != TASK_DONE && !same_eval && earlier->job != task->job &&
            share_a_key(&earlier->step, &task->step))
            return true;
    }
    return false;
}

/* Gives the tasks that can go now their evals, and writes the first task of each eval. */
static size_t choose_evals(struct batch *batch, struct task *firsts[LINK_BATCH])
{
    size_t count = 0;
    for (struct task *task = batch->tasks; task < batch->tasks + batch->count; task++) {
        if (task->progress != TASK_WAITING || has_to_wait(batch, task))
            continue;
        size_t eval = task->is_alone ? count : 0;
        while (eval < count && (firsts[eval]->is_alone || firsts[eval]->slot != task->slot))
            eval++;
        if (eval == LINK_BATCH)
            continue;
        if (eval == count)
            firsts[count++] = task;
        task->eval = eval;
        task->progress = TASK_SENT;
    }
    return count;
}

static bool is_in(const struct task *task, size_t eval)
{
    return task->progress == TASK_SENT && task->eval == eval;
}

static struct eval *write_eval(struct batch *batch, struct task *first)
{
    size_t count = 0;
    for (const struct task *task = first; task < batch->tasks + batch->count; task++)
        if (is_in(task, first->eval))
            batch->steps[count++] = &task->step;
    struct eval *eval = request_steps(batch->store->prefix, batch->steps, count);
    if (eval != NULL) {
        eval->slot = first->slot;
        eval->divisible = count > 1 || formers_has_second_names(batch->store, &first->step);
    }
    return eval;
}

/* `eval` is NULL if there was no memory for it. */
static void read_eval(struct batch *batch, struct task *first, const struct eval *eval)
{
    char *records = eval != NULL ? eval->reply : NULL;
    size_t index = first->eval;
    for (struct task *task = first; task < batch->tasks + batch->count; task++) {
        if (!is_in(task, index))
            continue;
        if (eval == NULL)
            task_fail_no_memory(task);
        else if (eval->error.status != RATION_OK)
            read_failure(batch, task, eval);
        else
            read_record(batch, task, records != NULL ? strsep(&records, ";") : "", task == first);
    }
}

/* False if there was nothing left to send. */
static bool run_round(struct batch *batch)
{
    struct task *firsts[LINK_BATCH];
    struct eval *evals[LINK_BATCH];
    size_t count = choose_evals(batch, firsts);
    bool written = true;
    for (size_t i = 0; i < count; i++)
        written &= (evals[i] = write_eval(batch, firsts[i])) != NULL;
    if (written && count > 0)
        batch->store->link->run(batch->store->link, evals, count, batch->deadline_us);
    for (size_t i = 0; i < count; i++) {
        read_eval(batch, firsts[i], written ? evals[i] : NULL);
        eval_free(evals[i]);
    }
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->tasks[i].progress == TASK_ASKING) {
            formers_answer(batch->store, batch->tasks, batch->count, batch->deadline_us);
            break;
        }
    }
    return count > 0;
}

static void run_tasks(struct batch *batch)
{
    struct redis_store *store = batch->store;
    struct task *end = batch->tasks + batch->count;
    ration_error error;
    ration_status status = RATION_OK;
    enum servers servers = SERVERS_UNKNOWN;
    if (batch->tasks->job != end[-1].job && !store->base.is_borrowed)
        status = placement_survey(store, batch->deadline_us, &servers, &error);
    int64_t unix_us = own_unix_us(store) + store->skew_us;
    for (struct task *task = batch->tasks; task < end; task++) {
        task->slot = placement_slot(store, key_of_call(task->step.calls));
        task->is_alone = servers != SERVERS_ONE;
        task->step.unix_us = least(most(unix_us, 0), CLOCK_END_US);
        formers_prepare(store, &task->step);
        if (status != RATION_OK)
            task_fail(task, &error);
    }
    while (run_round(batch))
        continue;
    for (struct task *task = batch->tasks; task < end; task++) {
        free(task->second_names);
        if (store->refusals != NULL && task->step.verb != VERB_TAKE)
            refusals_forget(store->refusals, task->step.calls);
    }
}

void redis_run(ration_store *base, const struct job *jobs, size_t count)
{
    size_t room = 1;
    for (size_t i = 0; i < count; i++)
        room += most_tasks_of(&jobs[i]);
    struct batch batch = {.store = (struct redis_store *)base,
                          .tasks = malloc(room * sizeof(struct task)),
                          .steps = malloc(room * sizeof(struct step *))};
    batch.deadline_us = redis_deadline_us(batch.store);
    for (size_t i = 0; i < count; i++) {
        if (batch.tasks != NULL && batch.steps != NULL)
            add_job(&batch, &jobs[i]);
        else
            task_fail_no_memory(&(struct task){.job = &jobs[i]});
    }
    if (batch.count > 0)
        run_tasks(&batch);
    free(batch.tasks);
    free(batch.steps);
}

bool redis_are_together(ration_store *base, const struct call *calls, size_t count)
{
    struct redis_store *store = (struct redis_store *)base;
    /* Finding out may need the server. Such a take goes no further than the refusal cache. */
    if (calls->at_once && store->link->topology == TOPOLOGY_SINGLE)
        return true;
    ration_error unused; /* Taken in turn, each call meets the failure for itself. */
    return placement_check(store, calls, count, redis_deadline_us(store), &unused) == RATION_OK;
}
