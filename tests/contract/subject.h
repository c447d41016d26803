/* The store under test, under a clock that the test moves. The program's argument says which:
 * "memory", "file", or a shape of Redis. Tests reach it through the public API alone. */
#ifndef TESTS_SUBJECT_H
#define TESTS_SUBJECT_H

#include "support/check.h"

#define MS RATION_MILLISECOND
#define S RATION_SECOND

/* Tests count from here, so that they can step back as well: Friday 2027-01-15, 08:00 UTC. */
#define ORIGIN_US (INT64_C(1800000000) * S)

extern ration_store *store;

void subject_start(int argc, char **argv);
void subject_stop(void);

/* Around each test: an empty store, at time 0. */
int subject_set_up(void **unused);
int subject_tear_down(void **unused);
#define CASE(test) cmocka_unit_test_setup_teardown(test, subject_set_up, subject_tear_down)

bool subject_is(const char *shape);
bool subject_is_redis(void);

/* Another handle on the same store, which is not memory:. */
ration_store *subject_open_again(void);
void subject_flush_scripts(void);

/* Sets the time, counted from the start of the test. */
void at(int64_t time_us);
int64_t now(void);
/* A sleep moves the clock, unless this is set. */
extern bool sleep_leaves_clock;

/* The text of a policy file, which lasts until the test ends. */
void use_policies(const char *file);
const ration_policy *policy_named(const char *name);
const ration_policy *tier_named(const char *policy, const char *name);

/* Each of these fails the test unless the call succeeds. */
ration_result take(const char *key, const char *rule, int64_t cost);
ration_result peek(const char *key, const char *rule, int64_t cost);
ration_result wait_for(const char *key, const char *rule, int64_t wait_us);
bool give_back(const char *key, const char *rule, int64_t cost);
void clear(const char *key);

ration_limit limit_of(const char *key, const char *rule);
ration_result take_limits(const ration_limit *limits, size_t count, ration_result *each);

/* A take that books up to `wait_us` ahead, and its refund. */
ration_result book(const char *key, const char *rule, int64_t cost, int64_t wait_us,
                   ration_receipt *receipt);
bool return_receipt(const char *key, const char *rule, ration_receipt receipt);

void check_result(ration_result result, bool accepted, int64_t used, int64_t remaining,
                  int64_t time_us, const char *file, int line);
#define assert_accepted(result, used, remaining, reset_in_us)                                      \
    check_result(result, true, used, remaining, reset_in_us, __FILE__, __LINE__)
#define assert_refused(result, used, remaining, retry_after_us)                                    \
    check_result(result, false, used, remaining, retry_after_us, __FILE__, __LINE__)

/* Runs the next statement with `rule` as that rate under each algorithm in turn. A rule's text also
 * makes a good key. */
#define ALGORITHM_COUNT 4
const char *under_algorithm(const char *rate, size_t index);
#define for_each_algorithm(rule, rate)                                                             \
    for (size_t index_ = 0; index_ < ALGORITHM_COUNT && ((rule) = under_algorithm(rate, index_));  \
         index_++)

/* The suite's parts. Each returns how many of its tests failed. */
int test_algorithms(void);
int test_counts(void);
int test_operations(void);
int test_several_limits(void);
int test_receipts(void);
int test_waiting(void);
int test_turns(void);
int test_calendar(void);
int test_units(void);
int test_leases(void);
int test_groups(void);
int test_blocks(void);
int test_policies(void);
int test_concurrency(void);

#endif
