/* What only a group does: charging as work goes on, finishing it, and blocking plain keys. */
#include "contract/requests.h"

static bool with_tokens(ration_group *group, ration_operation operation, int64_t tokens)
{
    return act(group, (ration_action){.operation = operation,
                                      .flags = operation == RATION_TAKE ? RATION_RECEIPT : 0,
                                      .costs = &(ration_cost){"tokens", tokens},
                                      .cost_count = 1});
}

static bool finish(ration_group *group)
{
    return act(group, (ration_action){.operation = RATION_FINISH});
}

static int64_t used(const char *key, const char *rule)
{
    return look(costing(request_for(key, rule), 1)).used;
}

static void charges_use_up_the_estimate_first_and_may_pass_the_limit(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "100 tokens/min") {
        ration_group *group = group_of(request_for(rule, rule), 1);
        with_tokens(group, RATION_TAKE, 50);
        with_tokens(group, RATION_CHARGE, 30);
        assert_int_equal(used(rule, rule), 50);
        with_tokens(group, RATION_CHARGE, 90);
        assert_int_equal(used(rule, rule), 120);
        assert_true(finish(group));
        assert_int_equal(used(rule, rule), 120);
        ration_group_free(group);
    }
}

static void finishing_refunds_an_estimate_only_if_charges_fell_short_of_it(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "100 tokens/min") {
        ration_group *group = group_of(request_for(rule, rule), 1);
        with_tokens(group, RATION_TAKE, 50);
        with_tokens(group, RATION_CHARGE, 20);
        finish(group);
        assert_int_equal(used(rule, rule), 20);
        with_tokens(group, RATION_TAKE, 50);
        finish(group);
        assert_int_equal(used(rule, rule), 70);
        ration_group_free(group);
    }
}

static void finishing_frees_the_lease_and_says_if_it_was_lost(void **unused)
{
    (void)unused;
    ration_group *group = group_of(request_for("k", "5/h, 1 concurrent lease=10s"), 1);
    for (int late = 0; late <= 1; late++) {
        act(group, (ration_action){.operation = RATION_TAKE});
        assert_true(group->result.accepted);
        at(now() + late * 10 * S);
        assert_int_equal(finish(group), !late);
    }
    assert_int_equal(used("k", "5/h"), 2);
    ration_group_free(group);
}

static void two_requests_on_one_key_count_as_their_rules_do_alone(void **unused)
{
    (void)unused;
    ration_request both[] = {*request_for("k", "10/s"), *request_for("k", "3/h")};
    ration_group *group = group_of(both, 2);
    take("k", "3/h", 2);
    act(group, (ration_action){.operation = RATION_TAKE});
    assert_accepted(group->result, 3, 0, RATION_HOUR);
    act(group, (ration_action){.operation = RATION_TAKE});
    assert_refused(group->result, 3, 0, RATION_HOUR);
    assert_int_equal(used("k", "10/s"), 1);
    ration_group_free(group);
}

static void a_plain_keys_block_holds_under_every_rule_and_no_policy(void **unused)
{
    (void)unused;
    use_policies("[policy api]\nlimits = 5/min\n");
    ration_group *group = group_of(request_for("k", "5/min"), 1);
    take("k", "5/min", 1);
    act(group, (ration_action){.operation = RATION_BLOCK, .duration_us = 10 * S});
    assert_int_equal(group->ends_in_us, 10 * S);
    const char *rule;
    for_each_algorithm (rule, "5/min")
        assert_int_equal(take("k", rule, 1).retry_after_us, 10 * S);
    assert_true(take("k", "5/min counter", 1).blocked);
    assert_true(take("other", "5/min", 1).accepted);
    assert_true(ask(request_under("api", "k")).accepted);
    assert_int_equal(wait_for("k", "5/min", RATION_MINUTE).waited_us, 10 * S);

    act(group, (ration_action){.operation = RATION_BLOCK, .duration_us = RATION_HOUR});
    assert_true(act(group, (ration_action){.operation = RATION_UNBLOCK}));
    assert_accepted(take("k", "5/min", 1), 3, 2, 50 * S);
    ration_group_free(group);
}

int test_groups(void)
{
    const struct CMUnitTest tests[] = {
        CASE(charges_use_up_the_estimate_first_and_may_pass_the_limit),
        CASE(finishing_refunds_an_estimate_only_if_charges_fell_short_of_it),
        CASE(finishing_frees_the_lease_and_says_if_it_was_lost),
        CASE(two_requests_on_one_key_count_as_their_rules_do_alone),
        CASE(a_plain_keys_block_holds_under_every_rule_and_no_policy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
