/* Limits on how many hold a lease at once. */
#include "contract/requests.h"

#define THREE "3 concurrent lease=30s"
/* A holder may release at any time, so nobody is told to stay away for longer. */
#define LONGEST_RETRY_US (5 * S)

static ration_request *hold(const char *rules)
{
    ration_request *request = request_for("k", rules);
    assert_true(ask(request).accepted);
    return request;
}

static void a_release_makes_room_once(void **unused)
{
    (void)unused;
    ration_request *first = hold(THREE);
    at(10 * S);
    hold(THREE);
    ration_result third = ask(request_for("k", THREE));
    assert_accepted(third, 3, 0, 30 * S);
    assert_int_equal(third.more_in_us, 20 * S);
    assert_refused(ask(request_for("k", THREE)), 3, 0, LONGEST_RETRY_US);
    assert_true(release(first));
    hold(THREE);
    assert_false(release(first));
    assert_refused(ask(request_for("k", THREE)), 3, 0, LONGEST_RETRY_US);
}

static void a_lease_is_lost_at_exactly_its_end(void **unused)
{
    (void)unused;
    const char *rule = "1 concurrent lease=30s";
    ration_request *dead = hold(rule);
    at(30 * S - MS);
    assert_refused(ask(request_for("k", rule)), 1, 0, MS);
    at(30 * S);
    assert_false(extend(dead));
    hold(rule);
    assert_false(extend(dead));
    assert_false(release(dead));
    assert_refused(ask(request_for("k", rule)), 1, 0, LONGEST_RETRY_US);
}

static void an_extended_lease_lasts_one_lease_from_now(void **unused)
{
    (void)unused;
    ration_request *kept = hold(THREE);
    hold(THREE);
    for (int i = 1; i <= 200; i++) {
        at(i * 29 * S);
        assert_true(extend(kept));
    }
    assert_accepted(look(kept), 1, 2, 30 * S);
    assert_true(release(kept));
    assert_false(extend(kept));
    assert_accepted(look(kept), 0, 3, 0);
}

static void a_costly_take_waits_until_enough_leases_end(void **unused)
{
    (void)unused;
    ration_request *first = hold(THREE);
    for (int i = 1; i <= 2; i++) {
        at(i * S);
        hold(THREE);
    }
    at(3 * S);
    extend(first);
    at(29 * S);
    assert_refused(ask(costing(request_for("k", THREE), 1)), 3, 0, 2 * S);
    assert_refused(ask(costing(request_for("k", THREE), 2)), 3, 0, 3 * S);
    assert_refused(ask(costing(request_for("k", THREE), 3)), 3, 0, 4 * S);
}

static void a_release_refunds_no_other_rule_and_a_give_back_all(void **unused)
{
    (void)unused;
    const char *rules = "3 concurrent, 10/h";
    ration_request *released = hold(rules);
    ration_request *returned = hold(rules);
    assert_true(release(released));
    assert_true(refund(returned));
    assert_false(release(returned));
    look(released);
    assert_int_equal(released->each[0].used, 0);
    assert_int_equal(released->each[1].used, 1);
}

static void only_a_receipt_frees_a_lease(void **unused)
{
    (void)unused;
    ration_request *request = hold("3 concurrent, 10/h");
    assert_true(settle(costing(request, 0, 4)));
    request->receipt = NULL;
    assert_true(refund(costing(request, 1, 1)));
    look(request);
    assert_int_equal(request->each[0].used, 1);
    assert_int_equal(request->each[1].used, 3);
}

static void a_lease_is_not_taken_without_a_receipt(void **unused)
{
    (void)unused;
    ration_result result;
    assert_error(ration_take(store, "k", 1, rule_of(THREE), 1, &result, &test_error),
                 RATION_INVALID, "receipt");
    assert_int_equal(peek("k", THREE, 1).used, 0);
}

static void a_refusal_by_another_rule_holds_no_lease(void **unused)
{
    (void)unused;
    hold("3 concurrent, 1/h");
    assert_false(ask(request_for("k", "3 concurrent, 1/h")).accepted);
    assert_int_equal(peek("k", THREE, 1).used, 1);
}

static void holders_still_count_when_the_rule_changes(void **unused)
{
    (void)unused;
    ration_request *long_job = hold("3 concurrent lease=1h");
    hold("3 concurrent lease=1s");
    assert_refused(ask(request_for("k", "1 concurrent lease=1s, 5/min")), 2, 0, LONGEST_RETRY_US);
    at(S);
    assert_true(release(long_job));
}

static void a_clear_ends_every_lease(void **unused)
{
    (void)unused;
    ration_request *request = hold(THREE);
    assert_true(forget(request));
    hold(THREE);
    assert_false(extend(request));
    assert_false(release(request));
    assert_int_equal(look(request).used, 1);
}

static void a_waiter_starts_soon_after_a_release(void **unused)
{
    (void)unused;
    const char *rule = "1 concurrent lease=1h";
    ration_request *holder = hold(rule);
    ration_request *waiter = waiting(request_for("k", rule), 10 * S);
    ration_turn turn = {0};
    ration_result result;
    for (int i = 0; i < 4; i++) {
        assert_ok(ration_turn_step(store, waiter, 1, &turn, &result, NULL, &test_error));
        assert_int_equal(turn.sleep_us, 25 * MS);
        at(now() + turn.sleep_us);
    }
    release(holder);
    assert_ok(ration_turn_step(store, waiter, 1, &turn, &result, NULL, &test_error));
    assert_int_equal(turn.sleep_us, 0);
    assert_accepted(result, 1, 0, RATION_HOUR);
    assert_int_equal(result.waited_us, 100 * MS);
    assert_true(release(waiter));
}

static void a_waiter_gives_up_when_its_time_is_over(void **unused)
{
    (void)unused;
    const char *rule = "1 concurrent lease=4s";
    hold(rule);
    ration_result result = ask(waiting(request_for("k", rule), 110 * MS));
    assert_refused(result, 1, 0, 3890 * MS);
    assert_int_equal(result.waited_us, 110 * MS);
}

int test_leases(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_release_makes_room_once),
        CASE(a_lease_is_lost_at_exactly_its_end),
        CASE(an_extended_lease_lasts_one_lease_from_now),
        CASE(a_costly_take_waits_until_enough_leases_end),
        CASE(a_release_refunds_no_other_rule_and_a_give_back_all),
        CASE(only_a_receipt_frees_a_lease),
        CASE(a_lease_is_not_taken_without_a_receipt),
        CASE(a_refusal_by_another_rule_holds_no_lease),
        CASE(holders_still_count_when_the_rule_changes),
        CASE(a_clear_ends_every_lease),
        CASE(a_waiter_starts_soon_after_a_release),
        CASE(a_waiter_gives_up_when_its_time_is_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
