/* Jobs for the fixture's store, given straight to its `run`. */
#ifndef TESTS_REDIS_SEAM_H
#define TESTS_REDIS_SEAM_H

#include "redis/fixture.h"
#include "store/store.h"

#define MOST_CALLS 2

/* A job with all that it points to. */
struct test_job {
    struct job job;
    struct call calls[MOST_CALLS];
    struct limit limits[MOST_CALLS];
    ration_rule rules[MOST_CALLS];
    char keys[MOST_CALLS][64];
    struct answer answers[MOST_CALLS];
    ration_error error;
};

extern const struct scope plain_scope, policy_scope;

/* A job of one call, with a limit of cost 1 unless `rule` is NULL. The last 256 stay valid. */
struct test_job *job_of(enum verb verb, const struct scope *scope, const char *key,
                        const char *rule);
/* Adds such a call to a take. */
struct call *job_add(struct test_job *job, const struct scope *scope, const char *key,
                     const char *rule);

void run_jobs(struct test_job *const *jobs, size_t count);
/* Fails the test unless the first call's status is RATION_OK. */
const struct answer *run_job(struct test_job *job);

/* From now on, counts how often the store waits for its servers. */
void count_round_trips(void);
extern int round_trips;

#endif
