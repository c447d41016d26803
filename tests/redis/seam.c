#include "redis/seam.h"

#include "rule/lanes.h"
#include "store/redis/handle.h"

#include <stdio.h>

const struct scope plain_scope;
const struct scope policy_scope = {"p", {1, 2}};

struct call *job_add(struct test_job *job, const struct scope *scope, const char *key,
                     const char *rule)
{
    size_t i = job->job.count++;
    size_t len = (size_t)snprintf(job->keys[i], sizeof job->keys[i], "%s", key);
    job->calls[i] = (struct call){.scope = scope, .limits = &job->limits[i], .count = rule != NULL};
    if (scope->name != NULL || rule == NULL) {
        job->calls[i].key = job->keys[i];
        job->calls[i].key_len = len;
    }
    if (rule != NULL) {
        job->rules[i] = *rule_of(rule);
        const ration_rule *own = &job->rules[i];
        job->limits[i] = (struct limit){job->keys[i], len, own, lane_of(&own, 1, 0), 1};
    }
    return &job->calls[i];
}

struct test_job *job_of(enum verb verb, const struct scope *scope, const char *key,
                        const char *rule)
{
    static struct test_job kept[256];
    static size_t next;
    struct test_job *job = &kept[next++ % 256];
    *job = (struct test_job){.job = {.verb = verb,
                                     .calls = job->calls,
                                     .duration_us = RATION_HOUR,
                                     .answers = job->answers,
                                     .error = &job->error}};
    job_add(job, scope, key, rule);
    return job;
}

void run_jobs(struct test_job *const *jobs, size_t count)
{
    struct job each[STORE_BATCH];
    for (size_t i = 0; i < count; i++) {
        memset(jobs[i]->answers, 0, sizeof jobs[i]->answers);
        each[i] = jobs[i]->job;
    }
    store->methods->run(store, each, count);
}

const struct answer *run_job(struct test_job *job)
{
    run_jobs(&job, 1);
    if (job->answers->status != RATION_OK)
        fail_test("%s", job->error.message);
    return job->answers;
}

int round_trips;
static struct link counted;

static void run_and_count(struct link *link, struct eval *evals, int64_t deadline_us)
{
    round_trips++;
    counted.run(link, evals, deadline_us);
}

void count_round_trips(void)
{
    struct link *link = ((struct redis_store *)store)->link;
    if (link->run != run_and_count)
        counted = *link;
    link->run = run_and_count;
    round_trips = 0;
}
