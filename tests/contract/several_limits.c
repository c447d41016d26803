/* Several limits in one take. Keys share a hash tag, which a Cluster needs and others ignore. */
#include "contract/subject.h"

static void a_limit_that_refuses_spares_the_others(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "10/min") {
        ration_limit limits[] = {limit_of("{api}user", "1/min"), limit_of("{api}all", rule)};
        int passed = 0;
        for (int i = 0; i < 20; i++)
            passed += take_limits(limits, 2, NULL).accepted;
        assert_int_equal(passed, 1);
        assert_int_equal(peek("{api}all", rule, 1).remaining, 9);
        clear("{api}user");
        clear("{api}all");
    }
}

static void rules_on_one_key_count_apart_whatever_their_order(void **unused)
{
    (void)unused;
    ration_limit limits[] = {limit_of("k", "3/min"), limit_of("k", "5/day"),
                             limit_of("k", "3/min")};
    ration_result each[2];
    assert_accepted(take_limits(limits, 2, each), 1, 2, 60 * S);
    assert_accepted(each[0], 1, 2, 60 * S);
    assert_accepted(each[1], 1, 4, RATION_DAY);
    at(60 * S);
    assert_int_equal(take_limits(limits + 1, 2, each).binding, 1);
    assert_accepted(each[0], 2, 3, RATION_DAY - 60 * S);
    assert_accepted(each[1], 1, 2, 60 * S);
}

static void rules_of_one_period_count_apart_too(void **unused)
{
    (void)unused;
    ration_limit limits[] = {limit_of("k", "3/min"), limit_of("k", "5/min renew"),
                             limit_of("k", "3/min")};
    ration_result each[2];
    take_limits(limits, 2, each);
    at(10 * S);
    take_limits(limits + 1, 2, each);
    assert_accepted(each[0], 2, 3, 60 * S);
    assert_accepted(each[1], 2, 1, 50 * S);
}

static void the_longest_retry_after_binds(void **unused)
{
    (void)unused;
    ration_limit limits[] = {limit_of("{t}a", "1/10s bucket"), limit_of("{t}b", "1/h sliding"),
                             limit_of("{t}c", "1/min"), limit_of("{t}d", "5/day")};
    take_limits(limits, 4, NULL);
    ration_result each[4];
    ration_result result = take_limits(limits, 4, each);
    assert_refused(result, 1, 0, RATION_HOUR);
    assert_int_equal(result.binding, 1);
    assert_refused(each[0], 1, 0, 10 * S);
    assert_accepted(each[3], 1, 4, RATION_DAY);
}

static void a_take_has_up_to_eight_limits(void **unused)
{
    (void)unused;
    ration_limit limits[RATION_MAX_LIMITS + 1];
    for (size_t i = 0; i <= RATION_MAX_LIMITS; i++)
        limits[i] = limit_of(
            "k", under_algorithm(text_of("%zu/%zumin", 20 - i, i + 1), i % ALGORITHM_COUNT));
    assert_int_equal(take_limits(limits, RATION_MAX_LIMITS, NULL).remaining, 12);
    ration_request request = {.limits = limits, .limit_count = RATION_MAX_LIMITS + 1, .cost = 1};
    ration_result result;
    assert_error(ration_request_take(store, &request, &result, &test_error), RATION_INVALID,
                 "the most is 8");
}

static void peek_give_back_and_clear_take_the_same_list(void **unused)
{
    (void)unused;
    ration_limit limits[] = {limit_of("{t}a", "5/min"), limit_of("{t}a", "9/h sliding"),
                             limit_of("{t}b", "7/min bucket")};
    ration_result each[3];
    ration_result result;
    ration_request request = {.limits = limits, .limit_count = 3, .cost = 3, .each = each};
    assert_ok(ration_request_take(store, &request, &result, &test_error));
    request.cost = 1;
    for (int64_t used = 2; used >= 0; used -= 2) {
        assert_ok(used != 0 ? ration_request_give_back(store, &request, NULL, &test_error)
                            : ration_request_clear(store, &request, &test_error));
        assert_ok(ration_request_peek(store, &request, &result, &test_error));
        for (size_t i = 0; i < 3; i++)
            assert_int_equal(each[i].used, used);
    }
}

int test_several_limits(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_limit_that_refuses_spares_the_others),
        CASE(rules_on_one_key_count_apart_whatever_their_order),
        CASE(rules_of_one_period_count_apart_too),
        CASE(the_longest_retry_after_binds),
        CASE(a_take_has_up_to_eight_limits),
        CASE(peek_give_back_and_clear_take_the_same_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
