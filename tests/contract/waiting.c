/* Waiting and booking. */
#include "contract/requests.h"

static void a_waiter_sleeps_only_if_it_can_pass_in_time(void **unused)
{
    (void)unused;
    const char *rule = "2/1s sliding";
    assert_true(wait_for("k", rule, 100 * MS).accepted);
    at(200 * MS);
    assert_true(wait_for("k", rule, 100 * MS).accepted);
    at(400 * MS);
    assert_refused(wait_for("k", rule, 100 * MS), 2, 0, 600 * MS);
    assert_int_equal(now(), 400 * MS);
    at(950 * MS);
    ration_result result = wait_for("k", rule, 100 * MS);
    assert_accepted(result, 2, 0, S);
    assert_int_equal(result.waited_us, 50 * MS);
    assert_int_equal(now(), S);
}

static void a_wait_of_exactly_the_retry_after_is_enough(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "1/10s") {
        take(rule, rule, 1);
        assert_refused(wait_for(rule, rule, 10 * S - 1), 1, 0, 10 * S);
        ration_result result = wait_for(rule, rule, 10 * S);
        assert_accepted(result, 1, 0, 10 * S);
        assert_int_equal(result.waited_us, 10 * S);
    }
}

static void a_wait_ends_even_if_the_clock_stands_still(void **unused)
{
    (void)unused;
    sleep_leaves_clock = true;
    take("k", "1/10s", 1);
    ration_result result = wait_for("k", "1/10s", 25 * S);
    assert_false(result.accepted);
    assert_int_equal(result.waited_us, 20 * S);
}

static void looping_waiters_pass_in_the_order_they_came(void **unused)
{
    (void)unused;
    enum { WAITERS = 20 };
    const char *rules[] = {"5/s bucket burst=1", "1/200ms sliding"};
    for (size_t r = 0; r < 2; r++) {
        int64_t start_us = now();
        int64_t passes_at_us[WAITERS];
        for (int turn = 0; turn < 5 * WAITERS; turn++) {
            if (turn >= WAITERS)
                at(passes_at_us[turn % WAITERS]);
            ration_result result = book(rules[r], rules[r], 1, 10 * S, NULL);
            assert_true(result.accepted);
            passes_at_us[turn % WAITERS] = now() + result.delay_us;
            assert_int_equal(now() + result.delay_us, start_us + turn * 200 * MS);
        }
    }
}

static void a_cheap_take_does_not_overtake_a_costly_waiter(void **unused)
{
    (void)unused;
    const char *rules[] = {"10/10s sliding", "10/10s bucket"};
    for (size_t r = 0; r < 2; r++) {
        take(rules[r], rules[r], 8);
        int64_t delay_us = book(rules[r], rules[r], 5, RATION_MINUTE, NULL).delay_us;
        ration_result cheap = take(rules[r], rules[r], 1);
        assert_false(cheap.accepted);
        assert_int_equal(cheap.remaining, 0);
        assert_true(delay_us > 0 && cheap.retry_after_us >= delay_us);
    }
}

static void a_cancelled_booking_goes_to_the_next_caller(void **unused)
{
    (void)unused;
    const char *rules[] = {"1/10s sliding", "1/10s bucket"};
    for (size_t r = 0; r < 2; r++) {
        ration_receipt receipt;
        take(rules[r], rules[r], 1);
        assert_int_equal(book(rules[r], rules[r], 1, RATION_MINUTE, &receipt).delay_us, 10 * S);
        assert_true(return_receipt(rules[r], rules[r], receipt));
        assert_int_equal(book(rules[r], rules[r], 1, RATION_MINUTE, NULL).delay_us, 10 * S);
    }
}

static void cancelling_in_the_middle_of_a_queue_books_no_moment_twice(void **unused)
{
    (void)unused;
    const char *rules[] = {"1/10s sliding", "1/10s bucket"};
    for (size_t r = 0; r < 2; r++) {
        ration_receipt middle;
        take(rules[r], rules[r], 1);
        book(rules[r], rules[r], 1, RATION_MINUTE, &middle);
        assert_int_equal(book(rules[r], rules[r], 1, RATION_MINUTE, NULL).delay_us, 20 * S);
        return_receipt(rules[r], rules[r], middle);
        assert_int_equal(book(rules[r], rules[r], 1, RATION_MINUTE, NULL).delay_us, 30 * S);
    }
}

/* Four waiters are booked behind one take, and leave in each of the 24 orders. */
static void once_all_waiters_have_gone_so_has_their_queue(void **unused)
{
    (void)unused;
    /* Rounding leaves idle time in the third's queue, and the log does in the fourth's. */
    const char *rules[] = {"1/10s sliding", "1/10s bucket", "3/10s bucket burst=1",
                           "1/2s bucket, 1/10s sliding"};
    const int64_t next_turns_us[] = {9 * S, 9 * S, 2333334, 9 * S};
    for (size_t r = 0; r < 4; r++) {
        for (int order = 0; order < 24; order++) {
            const char *key = text_of("%s %d", rules[r], order);
            ration_request *waiters[4];
            ration_result result = ask(request_for(key, rules[r]));
            for (int i = 0; i < 4; i++) {
                waiters[i] = waiting(request_for(key, rules[r]), RATION_MINUTE);
                assert_ok(ration_request_book(store, waiters[i], &result, &test_error));
                assert_true(result.delay_us > 0);
            }
            at(now() + S);
            for (int left = 4, digits = order; left > 0; digits /= left--) {
                refund(waiters[digits % left]);
                waiters[digits % left] = waiters[left - 1];
            }
            assert_refused(look(request_for(key, rules[r])), 1, 0, next_turns_us[r]);
        }
    }
}

static void a_queue_ends_at_the_last_waiter_who_stays(void **unused)
{
    (void)unused;
    const char *rule = "1/10s bucket";
    ration_receipt waiters[4];
    take("k", rule, 1);
    for (int i = 0; i < 4; i++)
        book("k", rule, 1, RATION_MINUTE, &waiters[i]);
    assert_false(return_receipt("k", rule, waiters[0]));
    assert_false(return_receipt("k", rule, waiters[2]));
    assert_true(return_receipt("k", rule, waiters[3]));
    assert_refused(peek("k", rule, 1), 3, 0, 30 * S);
    assert_false(return_receipt("k", rule, waiters[2]));
    assert_refused(peek("k", rule, 1), 3, 0, 30 * S);
}

static void rounding_does_not_hide_a_waiter_of_one_token(void **unused)
{
    (void)unused;
    const char *rule = "3/10s bucket burst=2";
    ration_receipt middle;
    take("k", rule, 2);
    book("k", rule, 2, RATION_MINUTE, &middle);
    book("k", rule, 1, RATION_MINUTE, NULL);
    assert_false(return_receipt("k", rule, middle));
    assert_int_equal(ration_milliseconds(peek("k", rule, 1).retry_after_us), 13334);
}

static void a_window_is_not_booked(void **unused)
{
    (void)unused;
    take("k", "1/10s", 1);
    assert_refused(book("k", "1/10s", 1, RATION_MINUTE, NULL), 1, 0, 10 * S);
}

static void rules_on_one_key_are_booked_together(void **unused)
{
    (void)unused;
    ration_limit limits[] = {limit_of("k", "1/s bucket"), limit_of("k", "2/min sliding")};
    ration_request request = {
        .limits = limits, .limit_count = 2, .cost = 1, .wait_us = RATION_HOUR};
    const int64_t delays_us[] = {0, S, 60 * S, 61 * S};
    for (size_t i = 0; i < 4; i++) {
        ration_result result;
        assert_ok(ration_request_book(store, &request, &result, &test_error));
        assert_true(result.accepted);
        assert_int_equal(result.delay_us, delays_us[i]);
    }
}

static void one_keys_waiter_does_not_hold_up_a_shared_limit(void **unused)
{
    (void)unused;
    ration_limit limits[] = {limit_of("{t}user", "1/min sliding"),
                             limit_of("{t}all", "100/s sliding")};
    ration_request request = {
        .limits = limits, .limit_count = 2, .cost = 1, .wait_us = RATION_HOUR};
    ration_result result;
    take_limits(limits, 2, NULL);
    assert_ok(ration_request_book(store, &request, &result, &test_error));
    assert_refused(result, 1, 0, 60 * S);
    assert_true(take("{t}all", "100/s sliding", 1).accepted);
    assert_ok(ration_request_take(store, &request, &result, &test_error));
    assert_true(result.accepted);
    assert_int_equal(result.waited_us, 60 * S);
}

int test_waiting(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_waiter_sleeps_only_if_it_can_pass_in_time),
        CASE(a_wait_of_exactly_the_retry_after_is_enough),
        CASE(a_wait_ends_even_if_the_clock_stands_still),
        CASE(looping_waiters_pass_in_the_order_they_came),
        CASE(a_cheap_take_does_not_overtake_a_costly_waiter),
        CASE(a_cancelled_booking_goes_to_the_next_caller),
        CASE(cancelling_in_the_middle_of_a_queue_books_no_moment_twice),
        CASE(once_all_waiters_have_gone_so_has_their_queue),
        CASE(a_queue_ends_at_the_last_waiter_who_stays),
        CASE(rounding_does_not_hide_a_waiter_of_one_token),
        CASE(a_window_is_not_booked),
        CASE(rules_on_one_key_are_booked_together),
        CASE(one_keys_waiter_does_not_hold_up_a_shared_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
