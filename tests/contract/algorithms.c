/* What each algorithm counts, and when it forgets. */
#include "contract/subject.h"

#include <string.h>

static void a_fixed_window_closes_one_period_after_its_first_hit(void **unused)
{
    (void)unused;
    assert_accepted(take("k", "5/60s", 1), 1, 4, 60 * S);
    at(20 * S);
    assert_accepted(take("k", "5/60s", 1), 2, 3, 40 * S);
    at(59800 * MS);
    assert_int_equal(ration_seconds(peek("k", "5/60s", 1).reset_in_us), 1);
    at(60 * S - MS);
    assert_accepted(peek("k", "5/60s", 1), 2, 3, MS);
    at(60 * S);
    assert_accepted(peek("k", "5/60s", 1), 0, 5, 0);
    assert_accepted(take("k", "5/60s", 1), 1, 4, 60 * S);
}

static void a_renewable_window_closes_one_period_after_its_last_hit(void **unused)
{
    (void)unused;
    take("k", "5/60s renew", 1);
    at(20 * S);
    assert_accepted(take("k", "5/60s renew", 1), 2, 3, 60 * S);
    at(80 * S - MS);
    assert_accepted(peek("k", "5/60s renew", 1), 2, 3, MS);
    at(80 * S);
    assert_accepted(peek("k", "5/60s renew", 1), 0, 5, 0);
}

static void a_refusal_moves_nothing_under_any_algorithm(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "1/60s") {
        int64_t start_us = now();
        take(rule, rule, 1);
        for (int64_t second = 10; second < 60; second++) {
            at(start_us + second * S);
            assert_refused(take(rule, rule, 1), 1, 0, (60 - second) * S);
        }
        at(start_us + 60 * S);
        assert_accepted(take(rule, rule, 1), 1, 0, 60 * S);
    }
}

static void a_changed_limit_keeps_the_count(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "5/60s") {
        const char *key = text_of("key %zu", index_);
        take(key, rule, 3);
        ration_result lowered = take(key, under_algorithm("2/60s", index_), 1);
        assert_false(lowered.accepted);
        assert_int_equal(lowered.used, 3);
        assert_int_equal(lowered.remaining, 0);
        assert_accepted(take(key, under_algorithm("10/60s", index_), 7), 10, 0, 60 * S);
    }
}

static void the_largest_rule_is_exact(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "2147483647/2147483647s") {
        ration_result first = take(rule, rule, 1);
        assert_int_equal(first.remaining, 2147483646);
        assert_int_equal(ration_seconds(first.reset_in_us),
                         index_ == RATION_BUCKET ? 1 : 2147483647);
        assert_accepted(take(rule, rule, 2147483646), 2147483647, 0, RATION_MAX_DURATION);
        assert_refused(take(rule, rule, 2147483647), 2147483647, 0, RATION_MAX_DURATION);
    }
}

static void the_shortest_period_is_exact(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "1/1ms") {
        assert_accepted(take(rule, rule, 1), 1, 0, MS);
        assert_refused(take(rule, rule, 1), 1, 0, MS);
        at(now() + MS);
        assert_accepted(take(rule, rule, 1), 1, 0, MS);
    }
}

static void a_sliding_log_says_when_enough_hits_will_have_lapsed(void **unused)
{
    (void)unused;
    for (int hit = 0; hit < 3; hit++) {
        at(hit * 20 * S);
        assert_accepted(take("k", "3/60s sliding", 1), hit + 1, 2 - hit, 60 * S);
    }
    at(50 * S);
    assert_refused(take("k", "3/60s sliding", 1), 3, 0, 10 * S);
    assert_refused(take("k", "3/60s sliding", 2), 3, 0, 30 * S);
    assert_int_equal(peek("k", "3/60s sliding", 1).reset_in_us, 50 * S);
    at(60 * S);
    assert_accepted(take("k", "3/60s sliding", 1), 3, 0, 60 * S);
}

static void a_long_sliding_log_stays_exact_as_it_wraps_around(void **unused)
{
    (void)unused;
    for (int64_t hit = 0; hit < 2500; hit++) {
        at(hit * MS);
        int64_t used = hit < 1000 ? hit + 1 : 1000;
        assert_accepted(take("k", "1000/s sliding", 1), used, 1000 - used, S);
    }
    assert_refused(take("k", "1000/s sliding", 700), 1000, 0, 700 * MS);
    at(now() + 990 * MS);
    assert_accepted(take("k", "1000/s sliding", 1), 11, 989, S);
}

static void a_cost_is_charged_whole_or_not_at_all(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "10/60s") {
        take(rule, rule, 8);
        assert_refused(take(rule, rule, 5), 8, 2, (index_ == RATION_BUCKET ? 18 : 60) * S);
        ration_result result = {.accepted = true};
        assert_error(
            ration_take(store, rule, strlen(rule), rule_of(rule), 1000000, &result, &test_error),
            RATION_NEVER_FITS, "can never fit");
        assert_false(result.accepted);
        assert_accepted(take(rule, rule, 2), 10, 0, 60 * S);
    }
}

static void a_clock_that_steps_back_credits_nothing(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "5/10s")
        take(rule, rule, 5);
    at(-RATION_HOUR);
    for_each_algorithm (rule, "5/10s") {
        ration_result result = take(rule, rule, 1);
        assert_false(result.accepted);
        assert_int_equal(result.used, 5);
    }
    at(S);
    for_each_algorithm (rule, "5/10s")
        assert_false(take(rule, rule, 1).accepted);
}

static void a_bucket_refills_evenly_up_to_its_burst(void **unused)
{
    (void)unused;
    const char *rule = "50/s bucket burst=100";
    assert_int_equal(peek("k", rule, 1).limit, 100);
    assert_accepted(take("k", rule, 100), 100, 0, 2 * S);
    assert_refused(take("k", rule, 1), 100, 0, 20 * MS);
    at(510 * MS);
    assert_refused(take("k", rule, 26), 75, 25, 10 * MS);
    assert_accepted(take("k", rule, 25), 100, 0, 1990 * MS);
}

static void a_fast_bucket_is_exactly_full_after_years_idle(void **unused)
{
    (void)unused;
    const char *rule = "1000000000/s bucket";
    const int64_t idle_us[] = {0, 12 * RATION_HOUR, 3653 * RATION_DAY};
    for (size_t i = 0; i < 3; i++) {
        at(now() + idle_us[i]);
        assert_accepted(take("k", rule, 1000000000), 1000000000, 0, S);
        assert_refused(take("k", rule, 1), 1000000000, 0, 1);
    }
}

/* Redis is spared the million tries that it has said it will refuse, but for the last of each run.
 */
static void rounding_never_drifts_in_a_bucket(void **unused)
{
    (void)unused;
    const ration_rule rule = *rule_of("7/10s bucket burst=2");
    int passed = 0;
    while (now() <= 1000 * S) {
        ration_result result;
        assert_ok(ration_take(store, "k", 1, &rule, 1, &result, &test_error));
        passed += result.accepted;
        int64_t skip = subject_is_redis() ? ration_milliseconds(result.retry_after_us) - 1 : 0;
        at(now() + (skip > 1 ? skip : 1) * MS);
    }
    assert_int_equal(passed, 702);
}

static void changing_the_algorithm_starts_afresh(void **unused)
{
    (void)unused;
    take("k", "5/60s", 5);
    assert_refused(take("k", "5/60s renew", 1), 5, 0, 60 * S);
    assert_accepted(take("k", "5/60s sliding", 5), 5, 0, 60 * S);
    assert_accepted(take("k", "5/60s bucket", 5), 5, 0, 60 * S);
}

int test_algorithms(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_fixed_window_closes_one_period_after_its_first_hit),
        CASE(a_renewable_window_closes_one_period_after_its_last_hit),
        CASE(a_refusal_moves_nothing_under_any_algorithm),
        CASE(a_changed_limit_keeps_the_count),
        CASE(the_largest_rule_is_exact),
        CASE(the_shortest_period_is_exact),
        CASE(a_sliding_log_says_when_enough_hits_will_have_lapsed),
        CASE(a_long_sliding_log_stays_exact_as_it_wraps_around),
        CASE(a_cost_is_charged_whole_or_not_at_all),
        CASE(a_clock_that_steps_back_credits_nothing),
        CASE(a_bucket_refills_evenly_up_to_its_burst),
        CASE(a_fast_bucket_is_exactly_full_after_years_idle),
        CASE(rounding_never_drifts_in_a_bucket),
        CASE(changing_the_algorithm_starts_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
