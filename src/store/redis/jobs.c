/* Jobs become tasks, and those travel in rounds. All of a round's tasks on one slot go into one run
 * of the script. That spreads the cost of starting it, and keeps the tasks on a key in order
 * however often the eval is redirected. A task goes round again only if it has changed nothing. */
#include "base/scan.h"
#include "store/redis/handle.h"

#include <stdlib.h>

#define MOST_CALENDAR_MISSES 4

struct batch {
    struct redis_store *store;
    struct task *tasks, **last;
    int64_t deadline_us;
    int64_t asked_at_us; /* by the store's clock, if it has a refusal cache */
};

static int64_t own_unix_us(struct redis_store *store)
{
    return store->base.clock.now_us != NULL ? clock_now_us(&store->base.clock)
                                            : system_time_us(CLOCK_REALTIME);
}

/* ---- From jobs to tasks ---- */

/* NULL if the job has failed. */
static struct task *add_task(struct batch *batch, const struct job *job)
{
    struct task *task = *batch->last = calloc(1, sizeof *task);
    if (task == NULL) {
        job_fail(job, &NO_MEMORY);
        return NULL;
    }
    task->job = *job;
    batch->last = &task->next;
    return task;
}

/* A task for one key of a job, with at most one limit. */
static void add_part(struct batch *batch, const struct job *job, struct call call,
                     bool by_bare_name)
{
    struct task *task = add_task(batch, job);
    if (task == NULL)
        return;
    if (call.count > 0)
        task->limit = *call.limits;
    task->call = call;
    task->call.limits = &task->limit;
    task->job.calls = &task->call;
    task->by_bare_name = by_bare_name;
}

/* Behind a sharding proxy a counter is on another server than its key's hash, and takes of it find
 * their block and receipts in a second hash of that name there. So this is done on both. */
static void add_twin_parts(struct batch *batch, const struct job *job, struct call call)
{
    add_part(batch, job, call, false);
    if (call.scope->name == NULL && batch->store->servers != SERVERS_ONE)
        add_part(batch, job, call, true);
}

static struct limit as_counter(const struct limit *limit)
{
    static const ration_rule any = {.algorithm = RATION_FIXED, .flags = RATION_COUNTER};
    return (struct limit){limit->key, limit->key_len, &any, COUNTER_LANE, limit->cost};
}

/* Without a prefix or a namespace, a bare name may be an application's. */
static bool owns_bare_names(const struct redis_store *store)
{
    return store->prefix.len > 0 || *store->prefix.space != '\0';
}

/* Clears the plain key of one limit, unless an earlier limit has it too. */
static void add_clear(struct batch *batch, const struct job *job, size_t index)
{
    struct call call = *job->calls;
    struct key key = key_at(&call, index);
    struct limit limit = {.key = key.bytes, .key_len = key.len};
    for (size_t other = 0; other < call.count; other++) {
        const ration_rule *rule = call.limits[other].rule;
        if (!key_equal(key_at(&call, other), key))
            continue;
        if (other < index)
            return;
        if (owns_bare_names(batch->store) ||
            (rule != NULL && rule_is_counter(rule) && !rule_has_unit(rule)))
            limit = as_counter(&limit);
    }
    call.key = key.bytes;
    call.key_len = key.len;
    call.limits = &limit;
    call.count = 1;
    add_twin_parts(batch, job, call);
}

static void add_change(struct batch *batch, const struct job *job)
{
    struct call call = *job->calls;
    refusals_forget(batch->store->refusals, &call);
    if (job->verb == VERB_CLEAR && call.scope->name == NULL) {
        for (size_t i = 0; i < call.count; i++)
            add_clear(batch, job, i);
    } else if (job->verb == VERB_CLEAR || call.count == 0) {
        call.count = 0;
        add_twin_parts(batch, job, call);
    } else {
        struct limit counter = as_counter(call.limits);
        bool has_rule = call.limits->rule != NULL;
        call.limits = &counter;
        call.count = 1;
        if (!has_rule && call.scope->name == NULL && owns_bare_names(batch->store))
            add_part(batch, job, call, false);
        add_task(batch, job);
    }
}

static void add_job(struct batch *batch, const struct job *job)
{
    struct redis_store *store = batch->store;
    struct digest refusal_id = {{0}};
    if (store->refusals != NULL && job->verb == VERB_TAKE &&
        refusals_find(store->refusals, job, batch->asked_at_us, &refusal_id))
        return;
    if (batch->deadline_us == 0)
        batch->deadline_us = redis_deadline_us(store);
    ration_error error;
    ration_status status = RATION_OK;
    if (job->calls->at_once)
        status = fail(&error, RATION_BUSY, "the answer has to come from the server");
    else if (job->count == 1 && job->verb != VERB_CLEAR) /* Several have passed are_together(). */
        status = placement_check(store, job->calls, 1, batch->deadline_us, &error);
    if (status != RATION_OK) {
        job_fail(job, &error);
    } else if (job->verb != VERB_TAKE) {
        add_change(batch, job);
    } else {
        struct task *task = add_task(batch, job);
        if (task != NULL)
            task->refusal_id = refusal_id;
    }
}

/* ---- Reading records ---- */

/* Damage is of some keys only, so each call is asked about by itself. */
static void tell_damaged_calls_apart(ration_store *store, const struct job *job)
{
    struct call calls[RATION_MAX_REQUESTS];
    struct job peeks[RATION_MAX_REQUESTS];
    struct answer answers[RATION_MAX_REQUESTS] = {0};
    ration_error unused;
    for (size_t i = 0; i < job->count; i++) {
        calls[i] = job->calls[i];
        calls[i].peek = true;
        calls[i].penalty = NULL;
        peeks[i] = (struct job){VERB_TAKE, &calls[i], 1, .answers = &answers[i], .error = &unused};
    }
    store->methods->run(store, peeks, job->count);
    bool found = false;
    for (size_t i = 0; i < job->count; i++)
        found |= answers[i].status == RATION_DAMAGED;
    for (size_t i = 0; i < job->count && found; i++)
        if (answers[i].status == RATION_OK)
            job->answers[i] = answers[i];
}

static void conclude_take(const struct batch *batch, struct task *task)
{
    const struct job *job = &task->job;
    bool accepted = true;
    bool only_peeks = true;
    for (size_t i = 0; i < job->count; i++) {
        accepted &= answer_accepts(&job->calls[i], &job->answers[i]);
        only_peeks &= job->calls[i].peek;
        if (job->answers[i].status == RATION_FULL)
            *job->error = task->setback;
        /* The key's wait has grown past what any cached refusal says. */
        if (job->calls[i].force)
            refusals_forget(batch->store->refusals, &job->calls[i]);
    }
    /* A server that takes no writes still knows who is over a limit, but can accept no take. */
    if (!accepted)
        refusals_note(batch->store, task, batch->asked_at_us);
    else if (task->as_peek && !only_peeks)
        task_fail(task, &task->setback);
}

/* Whether the record is one of those with which modules/job.lua asks to be sent the job again. */
static bool is_sent_again(struct redis_store *store, struct task *task, const char *record)
{
    if (is_digit(*record))
        return false;
    if (strcmp(record, "again") == 0 && !task->is_first) {
        task->progress = TASK_WAITING;
    } else if (strcmp(record, "ask") == 0 && (task->asking_calls != 0 || task->asks_for_counts)) {
        task->progress = TASK_ASKING;
    } else if (scan_word(&record, "time") &&
               is_number_within(record, 0, CLOCK_END_US, &task->unix_us) &&
               task->calendar_misses++ < MOST_CALENDAR_MISSES) {
        store->skew_us = task->unix_us - own_unix_us(store);
        task->progress = TASK_WAITING;
    }
    return task->progress != TASK_SENT;
}

static void read_record(const struct batch *batch, struct task *task)
{
    const char *record = eval_cut_record(task->eval);
    if (is_sent_again(batch->store, task, record))
        return;
    ration_error error;
    ration_status status = record_read(record, task, &error);
    task->progress = TASK_DONE;
    /* A bucket needs its rule only if nothing else was lowered. */
    if (status != RATION_OK && !(status == RATION_INVALID && task->job.answers->done))
        task_fail(task, &error);
    if (status == RATION_DAMAGED && task->job.count > 1)
        tell_damaged_calls_apart(&batch->store->base, &task->job);
    if (status == RATION_OK && task->job.verb == VERB_TAKE)
        conclude_take(batch, task);
}

/* The eval has changed nothing if it is to be divided, or if the server refused its first write. */
static void read_failure(struct task *task)
{
    const struct eval *eval = task->eval;
    task->progress = eval->divide && task->is_alone ? TASK_ASKING : TASK_WAITING;
    if (eval->divide) {
        task->is_alone = true;
        return;
    }
    task->setback = eval->error;
    if (eval->error.status == RATION_FULL && !task->is_full)
        task->is_full = true;
    else if (eval->read_only && task->job.verb == VERB_TAKE && !task->as_peek)
        task->as_peek = true;
    else
        task_fail(task, &eval->error);
}

/* ---- Rounds ---- */

static bool has_key(const struct job *job, struct key key)
{
    for (const struct call *call = job->calls; call < job->calls + job->count; call++)
        for (size_t i = 0; i < key_count(call); i++)
            if (key_equal(key_at(call, i), key))
                return true;
    return false;
}

static bool share_a_key(const struct job *a, const struct job *b)
{
    for (const struct call *call = a->calls; call < a->calls + a->count; call++)
        for (size_t i = 0; i < key_count(call); i++)
            if (has_key(b, key_at(call, i)))
                return true;
    return false;
}

/* Whether no earlier job on one of its keys could run after it. Then the task has the eval of the
 * earlier ones that it can join, if there are any. */
static bool can_go(const struct batch *batch, struct task *task)
{
    for (const struct task *earlier = batch->tasks; earlier != task; earlier = earlier->next) {
        if (earlier->progress == TASK_DONE || earlier->slot != task->slot)
            continue;
        if (earlier->progress == TASK_SENT && !earlier->is_alone && !task->is_alone)
            task->eval = earlier->eval;
        else if (earlier->job.answers != task->job.answers &&
                 share_a_key(&earlier->job, &task->job))
            return false;
    }
    return true;
}

/* The list of the evals for the tasks that can go now. */
static struct eval *write_evals(const struct batch *batch)
{
    struct eval *evals = NULL;
    struct eval **last = &evals;
    for (struct task *task = batch->tasks; task != NULL; task = task->next) {
        task->eval = NULL;
        if (task->progress != TASK_WAITING || !can_go(batch, task))
            continue;
        task->is_first = task->eval == NULL;
        if (task->is_first) {
            task->eval = *last = malloc(sizeof *task->eval);
            if (task->eval == NULL) {
                task_fail(task, &NO_MEMORY);
                continue;
            }
            *task->eval = (struct eval){.script = &jobs_script};
            last = &task->eval->next;
        }
        task->eval->divisible = !task->is_first || formers_has_second_names(batch->store, task);
        task->progress = TASK_SENT;
        request_write(&batch->store->prefix, task);
    }
    return evals;
}

static void run_tasks(const struct batch *batch)
{
    struct redis_store *store = batch->store;
    const struct task *second = batch->tasks->next;
    while (second != NULL && second->job.answers == batch->tasks->job.answers)
        second = second->next;
    /* Several jobs share an eval only where no proxy would send it to the first one's server. */
    bool may_share = second != NULL && !store->base.is_borrowed;
    ration_error error;
    bool failed = may_share && placement_survey(store, batch->deadline_us, &error) != RATION_OK;
    bool is_cluster = store->link->topology == TOPOLOGY_CLUSTER;
    int64_t unix_us = least(most(own_unix_us(store) + store->skew_us, 0), CLOCK_END_US);
    for (struct task *task = batch->tasks; task != NULL; task = task->next) {
        task->slot = is_cluster ? name_slot(&store->prefix, key_at(task->job.calls, 0)) : 0;
        task->is_alone = !may_share || store->servers != SERVERS_ONE;
        task->unix_us = unix_us;
        formers_prepare(store, task);
        if (failed)
            task_fail(task, &error);
    }
    for (struct eval *evals; (evals = write_evals(batch)) != NULL;) {
        store->link->run(store->link, evals, batch->deadline_us);
        for (struct task *task = batch->tasks; task != NULL; task = task->next) {
            if (task->progress == TASK_SENT && task->eval->error.status == RATION_OK)
                read_record(batch, task);
            else if (task->progress == TASK_SENT)
                read_failure(task);
        }
        eval_free_list(evals);
        formers_answer(store, batch->tasks, batch->deadline_us);
    }
}

void redis_run(ration_store *base, const struct job *jobs, size_t count)
{
    struct batch batch = {.store = (struct redis_store *)base, .last = &batch.tasks};
    if (batch.store->refusals != NULL)
        batch.asked_at_us = clock_now_us(&base->clock);
    for (size_t i = 0; i < count; i++)
        add_job(&batch, &jobs[i]);
    if (batch.tasks != NULL)
        run_tasks(&batch);
    while (batch.tasks != NULL) {
        struct task *task = batch.tasks;
        batch.tasks = task->next;
        if (task->job.verb != VERB_TAKE)
            refusals_forget(batch.store->refusals, task->job.calls);
        free(task->second_names);
        free(task);
    }
}
