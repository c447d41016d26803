/* A take in steps, for a caller that does its own sleeping. */
#include "contract/requests.h"

struct waiter {
    const ration_request *request;
    ration_turn turn;
    ration_result result;
};

/* Sleeps for as long as the last step said, takes the next, and returns how long that says. */
static int64_t step(struct waiter *waiter)
{
    at(now() + waiter->turn.sleep_us);
    assert_ok(ration_turn_step(store, waiter->request, 1, &waiter->turn, &waiter->result, NULL,
                               &test_error));
    return waiter->turn.sleep_us;
}

static void cancel(struct waiter *waiter)
{
    assert_ok(
        ration_turn_cancel(store, waiter->request, 1, &waiter->turn, &waiter->result, &test_error));
    assert_false(waiter->result.accepted);
}

static void a_turn_that_need_not_or_cannot_wait_is_one_step(void **unused)
{
    (void)unused;
    struct waiter first = {.request = waiting(request_for("k", "1/10s"), 9 * S)};
    struct waiter second = first;
    assert_int_equal(step(&first), 0);
    assert_accepted(first.result, 1, 0, 10 * S);
    assert_int_equal(step(&second), 0);
    assert_refused(second.result, 1, 0, 10 * S);
}

static void a_turn_sleeps_once_and_is_charged_once(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "1/10s") {
        take(rule, rule, 1);
        struct waiter waiter = {.request = waiting(request_for(rule, rule), RATION_MINUTE)};
        assert_int_equal(step(&waiter), 10 * S);
        assert_int_equal(step(&waiter), 0);
        assert_accepted(waiter.result, 1, 0, 10 * S);
        assert_int_equal(waiter.result.waited_us, 10 * S);
        assert_true(refund(waiter.request));
        assert_int_equal(peek(rule, rule, 1).used, 0);
    }
}

static void a_cancelled_turn_leaves_nothing_behind_even_without_a_receipt(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "1/10s") {
        take(rule, rule, 1);
        ration_request *request = waiting(request_for(rule, rule), RATION_MINUTE);
        request->receipt = NULL;
        struct waiter waiter = {.request = request};
        step(&waiter);
        at(now() + 4 * S);
        cancel(&waiter);
        assert_refused(peek(rule, rule, 1), 1, 0, 6 * S);
    }
}

static void a_waiter_that_loses_the_race_sleeps_again_while_it_has_time(void **unused)
{
    (void)unused;
    take("k", "1/10s", 1);
    struct waiter waiter = {.request = waiting(request_for("k", "1/10s"), 25 * S)};
    assert_int_equal(step(&waiter), 10 * S);
    for (int i = 1; i <= 2; i++) {
        at(i * 10 * S);
        take("k", "1/10s", 1);
        at(now() - 10 * S); /* which step() sleeps */
        assert_int_equal(step(&waiter), i == 1 ? 10 * S : 0);
    }
    assert_refused(waiter.result, 1, 0, 10 * S);
    assert_int_equal(waiter.result.waited_us, 20 * S);
}

static const char upstream[] = "[policy log]\nlimits = 1/10s sliding\nwait = 1min\n"
                               "[policy bucket]\nlimits = 1/10s bucket\nwait = 1min\n";
static const char *const booking_policies[] = {"log", "bucket"};

static void a_block_holds_up_a_waiter_that_is_booked_already(void **unused)
{
    (void)unused;
    use_policies(upstream);
    for (size_t i = 0; i < 2; i++) {
        ask(request_under(booking_policies[i], "k"));
        struct waiter waiter = {.request = request_under(booking_policies[i], "k")};
        assert_int_equal(step(&waiter), 10 * S);
        block(booking_policies[i], "k", 15 * S);
        assert_int_equal(step(&waiter), 5 * S);
        assert_int_equal(step(&waiter), 0);
        assert_accepted(waiter.result, 1, 0, 10 * S);
        assert_int_equal(waiter.result.waited_us, 15 * S);
        assert_refused(look(waiter.request), 1, 0, 10 * S);
    }
}

static void a_block_that_outlasts_a_booked_waiter_refuses_it_free_of_charge(void **unused)
{
    (void)unused;
    use_policies(upstream);
    for (size_t i = 0; i < 2; i++) {
        ask(request_under(booking_policies[i], "k"));
        struct waiter waiter = {.request = request_under(booking_policies[i], "k")};
        step(&waiter);
        block(booking_policies[i], "k", RATION_HOUR);
        assert_int_equal(step(&waiter), 0);
        assert_true(!waiter.result.accepted && waiter.result.blocked);
        assert_int_equal(waiter.result.retry_after_us, RATION_HOUR - 10 * S);
        unblock(booking_policies[i], "k");
        assert_accepted(look(waiter.request), 0, 1, 0);
    }
}

static void a_block_is_never_booked_past(void **unused)
{
    (void)unused;
    use_policies(upstream);
    block("bucket", "k", 5 * S);
    ration_result result;
    assert_ok(ration_request_book(store, request_under("bucket", "k"), &result, &test_error));
    assert_refused(result, 0, 0, 5 * S);
}

int test_turns(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_turn_that_need_not_or_cannot_wait_is_one_step),
        CASE(a_turn_sleeps_once_and_is_charged_once),
        CASE(a_cancelled_turn_leaves_nothing_behind_even_without_a_receipt),
        CASE(a_waiter_that_loses_the_race_sleeps_again_while_it_has_time),
        CASE(a_block_holds_up_a_waiter_that_is_booked_already),
        CASE(a_block_that_outlasts_a_booked_waiter_refuses_it_free_of_charge),
        CASE(a_block_is_never_booked_past),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
