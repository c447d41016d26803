/* Which takes share a count: those of one key, kind, period and unit, and those of a counter. */
#include "contract/requests.h"

static void rules_of_two_periods_in_separate_takes_are_both_enforced(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < ALGORITHM_COUNT; i++) {
        const char *key = text_of("alice %zu", i);
        int passed = 0;
        for (int round = 0; round < 10; round++) {
            assert_accepted(take(key, under_algorithm("10/s", i), 10), 10, 0, S);
            passed += take(key, under_algorithm("3/h", i), 1).accepted;
            at(now() + 2 * S);
        }
        assert_int_equal(passed, 3);
    }
}

static void another_period_starts_afresh_and_leaves_the_first_alone(void **unused)
{
    (void)unused;
    const char *const pairs[][2] = {{"5/60s", "5/600s"},
                                    {"5/60s renew", "5/600s renew"},
                                    {"5 tokens/60s", "5 tokens/600s"},
                                    {"5/60s sliding", "5/600s sliding"},
                                    {"5/60s bucket", "5/600s bucket"},
                                    {"5/minute calendar", "5/hour calendar"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        const char *key = pairs[i][0];
        ask(costing(request_for(key, pairs[i][0]), 5));
        assert_int_equal(ask(costing(request_for(key, pairs[i][1]), 2)).used, 2);
        assert_refused(look(costing(request_for(key, pairs[i][0]), 5)), 5, 0, 60 * S);
    }
}

static void adding_a_rule_hands_out_nothing(void **unused)
{
    (void)unused;
    const char *const rules[] = {"3/day",        "3/day renew",  "3/day sliding",
                                 "3/day bucket", "3 tokens/day", "3/month calendar",
                                 "3/day counter"};
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        const char *key = rules[i];
        assert_true(ask(costing(request_for(key, rules[i]), 3)).accepted);
        ration_request *both = costing(request_for(key, text_of("%s, 10/s", rules[i])), 1, 1);
        assert_false(ask(both).accepted);
        assert_int_equal(both->each[0].used, 3);
        assert_int_equal(peek(key, "10/s", 1).used, 0);
    }
}

static void a_rule_by_itself_sees_what_a_joint_take_spent(void **unused)
{
    (void)unused;
    const char *const rules[] = {"10/s", "9/h sliding", "8/min bucket", "3/month calendar",
                                 "7/day counter"};
    ration_request *all =
        request_for("acme", "10/s, 9/h sliding, 8/min bucket, 3/month calendar, 7/day counter");
    all->cost = 2;
    ask(all);
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        assert_int_equal(peek("acme", rules[i], 1).used, 2);
        assert_true(give_back("acme", rules[i], 1));
    }
    look(all);
    for (size_t i = 0; i < all->limit_count; i++)
        assert_int_equal(all->each[i].used, 1);
}

static void a_counter_has_one_count_whatever_its_period(void **unused)
{
    (void)unused;
    take("fixed", "5/60s counter", 1);
    take("renewed", "5/60s counter", 1);
    at(10 * S);
    assert_accepted(take("fixed", "5/600s counter", 1), 2, 3, 50 * S);
    assert_accepted(take("renewed", "5/600s renew counter", 1), 2, 3, 600 * S);
}

static void a_counter_counts_apart_from_a_window(void **unused)
{
    (void)unused;
    take("k", "5/60s", 1);
    assert_accepted(take("k", "5/60s counter", 5), 5, 0, 60 * S);
    assert_accepted(take("k", "5/60s", 1), 2, 3, 60 * S);
    assert_refused(take("k", "5/60s counter", 1), 5, 0, 60 * S);

    /* Redis cannot tell a key that has only a counter from one that an earlier format wrote. */
    take("first", "9/60s counter", 5);
    assert_int_equal(take("first", "9/60s", 1).used, subject_is_redis() ? 6 : 1);
    assert_accepted(take("first", "9/60s counter", 1), 6, 3, 60 * S);
}

static void two_counters_in_one_take_are_both_enforced(void **unused)
{
    (void)unused;
    int passed = 0;
    for (int round = 0; round < 10; round++) {
        passed += ask(request_for("k", "2/s counter, 3/h counter")).accepted;
        at(now() + 2 * S);
    }
    assert_int_equal(passed, 3);
}

#define EVERY_SORT                                                                                 \
    "5/s, 5/h renew, 5/day counter, 5/min sliding, 5/h sliding, "                                  \
    "5/min bucket, 5/day calendar, 5 tokens/h"

static void giving_back_without_a_rule_lowers_each_plain_window_and_log(void **unused)
{
    (void)unused;
    ration_request *all = costing(request_for("k", EVERY_SORT), 3, 3, 3, 3, 3, 3, 3, 3);
    ask(all);
    assert_true(give_back("k", NULL, 2));
    look(all);
    for (size_t i = 0; i < all->limit_count; i++)
        assert_int_equal(all->each[i].used, i < 5 ? 1 : 3);
}

static void clear_forgets_every_period_and_unit(void **unused)
{
    (void)unused;
    ration_request *all = costing(request_for("k", EVERY_SORT), 3, 3, 3, 3, 3, 3, 3, 3);
    ask(all);
    clear("k");
    look(all);
    for (size_t i = 0; i < all->limit_count; i++)
        assert_int_equal(all->each[i].used, 0);
}

int test_counts(void)
{
    const struct CMUnitTest tests[] = {
        CASE(rules_of_two_periods_in_separate_takes_are_both_enforced),
        CASE(another_period_starts_afresh_and_leaves_the_first_alone),
        CASE(adding_a_rule_hands_out_nothing),
        CASE(a_rule_by_itself_sees_what_a_joint_take_spent),
        CASE(a_counter_has_one_count_whatever_its_period),
        CASE(a_counter_counts_apart_from_a_window),
        CASE(two_counters_in_one_take_are_both_enforced),
        CASE(giving_back_without_a_rule_lowers_each_plain_window_and_log),
        CASE(clear_forgets_every_period_and_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
