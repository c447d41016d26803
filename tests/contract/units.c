/* A cost for each limit, forced takes, and estimates that are settled afterwards. */
#include "contract/requests.h"

/* A take of `cost` under one rule, which is also its key. */
static ration_request *estimate(const char *rule, int64_t cost)
{
    ration_request *request = costing(request_for(rule, rule), cost);
    assert_true(ask(request).accepted);
    return request;
}

static ration_result look_at(const char *rule, int64_t cost)
{
    return look(costing(request_for(rule, rule), cost));
}

static void each_limit_is_charged_its_own_cost_or_none_is(void **unused)
{
    (void)unused;
    ration_request *request = request_for("k", "500/min, 90000 tokens/min");
    assert_true(ask(costing(request, 1, 60000)).accepted);
    assert_accepted(request->each[0], 1, 499, 60 * S);
    assert_accepted(request->each[1], 60000, 30000, 60 * S);
    ration_result refusal = ask(costing(request, 1, 30001));
    assert_refused(refusal, 60000, 30000, 60 * S);
    assert_int_equal(refusal.binding, 1);
    assert_accepted(request->each[0], 1, 499, 60 * S);
}

static void rules_of_different_units_never_share_a_count(void **unused)
{
    (void)unused;
    const char *rates[] = {"10/min", "10 tokens/min", "10 bytes/min"};
    for (size_t algorithm = 0; algorithm < ALGORITHM_COUNT; algorithm++) {
        for (size_t i = 0; i < 3; i++) {
            const char *rule = under_algorithm(rates[i], algorithm);
            assert_int_equal(ask(costing(request_for("k", rule), 7)).used, 7);
        }
        clear("k");
    }
}

static void a_unit_needs_a_cost_of_its_own(void **unused)
{
    (void)unused;
    ration_request *request = request_for("k", "5/min, 100 tokens/min");
    ration_result result;
    assert_error(ration_request_take(store, request, &result, &test_error), RATION_INVALID,
                 "tokens");
    assert_error(ration_request_take(store, costing(request, 1, 101), &result, &test_error),
                 RATION_NEVER_FITS, "101");
    look(costing(request, 1, 1));
    assert_int_equal(request->each[0].used, 0);
}

static void a_cost_of_zero_passes_until_the_limit_is_exceeded(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "10 tokens/60s") {
        estimate(rule, 10);
        assert_accepted(ask(costing(request_for(rule, rule), 0)), 10, 0, 60 * S);
        ask(forced(costing(request_for(rule, rule), 1)));
        assert_false(ask(costing(request_for(rule, rule), 0)).accepted);
    }
}

static void a_forced_take_is_never_refused_and_later_takes_wait(void **unused)
{
    (void)unused;
    const int64_t waits_us[ALGORITHM_COUNT] = {60 * S, 60 * S, 60 * S, 144 * S};
    for (size_t i = 0; i < ALGORITHM_COUNT; i++) {
        const char *rule = under_algorithm("10/60s", i);
        take(rule, rule, 8);
        ration_result result = ask(forced(costing(request_for(rule, rule), 25)));
        assert_true(result.accepted);
        assert_int_equal(result.used, 33);
        assert_refused(take(rule, rule, 1), 33, 0, waits_us[i]);
    }
}

static void forced_takes_stop_at_what_a_state_can_hold(void **unused)
{
    (void)unused;
    ration_request *window = forced(costing(request_for("k", "1/min"), RATION_MAX_COUNT));
    ask(window);
    assert_accepted(ask(window), RATION_MAX_COUNT, 0, 60 * S);
    ration_request *bucket = forced(costing(request_for("k", "1/h bucket"), RATION_MAX_COUNT));
    assert_int_equal(ask(bucket).reset_in_us, RATION_MAX_DURATION);
    assert_int_equal(ask(bucket).reset_in_us, RATION_MAX_DURATION);
}

static void a_forced_hit_goes_behind_the_bookings_in_a_log(void **unused)
{
    (void)unused;
    const char *rule = "1/10s sliding";
    take("k", rule, 1);
    assert_int_equal(book("k", rule, 1, RATION_MINUTE, NULL).delay_us, 10 * S);
    ration_result result = ask(forced(request_for("k", rule)));
    assert_accepted(result, 3, 0, 20 * S);
    assert_int_equal(now(), 0);
}

static void settling_down_refunds_the_difference_once(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "100 tokens/100s") {
        ration_request *request = estimate(rule, 60);
        estimate(rule, 10);
        assert_true(settle(costing(request, 25)));
        assert_false(settle(costing(request, 0)));
        assert_false(refund(request));
        assert_int_equal(look_at(rule, 1).used, 35);
    }
}

static void settling_up_is_charged_past_the_limit(void **unused)
{
    (void)unused;
    const int64_t waits_us[ALGORITHM_COUNT] = {90 * S, 100 * S, 100 * S, 71 * S};
    const int64_t used[ALGORITHM_COUNT] = {180, 180, 180, 170};
    for (size_t i = 0; i < ALGORITHM_COUNT; i++) {
        const char *rule = under_algorithm("100 tokens/100s", i);
        ration_request *request = estimate(rule, 60);
        at(now() + 10 * S);
        assert_true(settle(costing(request, 180)));
        assert_false(settle(costing(request, 500)));
        assert_refused(look_at(rule, 1), used[i], 0, waits_us[i]);
    }
}

static void settling_down_refunds_that_very_take(void **unused)
{
    (void)unused;
    const char *rule = "100 tokens/60s sliding";
    ration_request *first = estimate(rule, 50);
    at(20 * S);
    estimate(rule, 50);
    settle(costing(first, 10));
    assert_refused(look_at(rule, 50), 60, 40, 40 * S);
    assert_refused(look_at(rule, 51), 60, 40, 60 * S);
}

static void a_take_that_no_longer_counts_is_settled_up_but_not_down(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "100 tokens/10s") {
        ration_request *too_high = estimate(rule, 40);
        ration_request *too_low = estimate(rule, 40);
        ration_request *too_late = estimate(rule, 0);
        at(now() + RATION_HOUR - MS);
        assert_ok(ration_purge(store, NULL, &test_error));
        assert_true(settle(costing(too_low, 70)));
        assert_true(settle(costing(too_high, 0)));
        assert_int_equal(look_at(rule, 1).used, 30);
        at(now() + MS);
        assert_false(settle(costing(too_late, 70)));
    }
}

static void an_estimate_of_zero_can_be_settled(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "100 tokens/100s") {
        assert_true(settle(costing(estimate(rule, 0), 30)));
        assert_accepted(look_at(rule, 1), 30, 70, index_ == RATION_BUCKET ? 30 * S : 100 * S);
    }
}

static void a_limit_that_is_left_unchanged_can_be_settled_later(void **unused)
{
    (void)unused;
    ration_request *request = request_for("k", "100 input/min, 100 output/min");
    ask(costing(request, 10, 10));
    assert_true(settle(costing(request, 4, RATION_UNCHANGED)));
    assert_true(settle(costing(request, 99, 25)));
    look(costing(request, 0, 0));
    assert_int_equal(request->each[0].used, 4);
    assert_int_equal(request->each[1].used, 25);
}

static void a_take_that_was_given_back_or_cleared_is_not_settled(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "100 tokens/100s") {
        ration_request *returned = estimate(rule, 10);
        ration_request *cleared = estimate(rule, 10);
        assert_true(refund(returned));
        assert_false(settle(costing(returned, 50)));
        clear(rule);
        assert_false(settle(costing(cleared, 50)));
        assert_int_equal(look_at(rule, 1).used, 0);
    }
}

static void a_bucket_is_settled_down_although_waiters_are_queued(void **unused)
{
    (void)unused;
    const char *rule = "100 tokens/100s bucket";
    ration_request *request = estimate(rule, 100);
    ration_request *waiter = waiting(costing(request_for(rule, rule), 50), RATION_HOUR);
    ration_result result;
    assert_ok(ration_request_book(store, waiter, &result, &test_error));
    assert_true(settle(costing(request, 20)));
    assert_accepted(look_at(rule, 1), 70, 30, 70 * S);
}

int test_units(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_limit_is_charged_its_own_cost_or_none_is),
        CASE(rules_of_different_units_never_share_a_count),
        CASE(a_unit_needs_a_cost_of_its_own),
        CASE(a_cost_of_zero_passes_until_the_limit_is_exceeded),
        CASE(a_forced_take_is_never_refused_and_later_takes_wait),
        CASE(forced_takes_stop_at_what_a_state_can_hold),
        CASE(a_forced_hit_goes_behind_the_bookings_in_a_log),
        CASE(settling_down_refunds_the_difference_once),
        CASE(settling_up_is_charged_past_the_limit),
        CASE(settling_down_refunds_that_very_take),
        CASE(a_take_that_no_longer_counts_is_settled_up_but_not_down),
        CASE(an_estimate_of_zero_can_be_settled),
        CASE(a_limit_that_is_left_unchanged_can_be_settled_later),
        CASE(a_take_that_was_given_back_or_cleared_is_not_settled),
        CASE(a_bucket_is_settled_down_although_waiters_are_queued),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
