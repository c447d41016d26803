/* Tiers, several policies in one take, and what an operator does to a whole policy. Keys that pass
 * together share a hash tag, unless the test is about keys that a Cluster keeps apart. */
#include "contract/requests.h"

#include <stdio.h>

static const char policies[] = "[policy api]\n"
                               "limits = 2/min\n"
                               "tier.pro = 5/min, 100/day sliding\n"
                               "tier.partner = unlimited\n"
                               "tier.abuser = deny\n"
                               "[policy api2]\n"
                               "limits = 3/h, 9/h bucket, 9 concurrent\n"
                               "[policy login]\n"
                               "limits = 1/10s\n"
                               "penalty = 1h\n"
                               "[policy trial]\n"
                               "limits = 3/day\n"
                               "shadow = true\n";

static ration_result results[2];

static ration_result take_both(const ration_request *first, const ration_request *second)
{
    ration_result result;
    assert_ok(ration_take_all(store, (ration_request[]){*first, *second}, 2, &result, results,
                              &test_error));
    return result;
}

static uint64_t live_keys(const char *policy)
{
    uint64_t count;
    assert_ok(ration_count_keys(store, (const ration_policy *[]){policy_named(policy)}, 1, &count,
                                &test_error));
    return count;
}

static void a_key_that_changes_tier_keeps_its_count_and_its_block(void **unused)
{
    (void)unused;
    use_policies(policies);
    ask(costing(request_under("api", "k"), 2));
    assert_accepted(ask(request_in_tier("api", "pro", "k")), 3, 2, 60 * S);
    assert_refused(ask(request_under("api", "k")), 3, 0, 60 * S);
    block("api", "k", S);
    assert_true(ask(request_in_tier("api", "pro", "k")).blocked);
    assert_refused(ask(request_in_tier("api", "partner", "k")), 0, 0, S);
}

static void tiers_without_rules_count_nothing(void **unused)
{
    (void)unused;
    use_policies(policies);
    for (int i = 0; i < 5; i++)
        assert_accepted(ask(request_in_tier("api", "partner", "k")), 0, 0, 0);
    ration_result result = ask(waiting(request_in_tier("api", "abuser", "k"), RATION_WEEK));
    assert_refused(result, 0, 0, RATION_DAY);
    assert_true(result.denied);
    assert_int_equal(now(), 0);
    assert_int_equal(live_keys("api"), 0);
}

static void requests_pass_together_or_not_at_all(void **unused)
{
    (void)unused;
    use_policies(policies);
    const char *keys[][2] = {{"{t}a", "{t}b"}, {"a", "b"}, {"b", "c"}};
    for (size_t i = 0; i < 3; i++) {
        ration_request *wide = request_under("api2", keys[i][0]);
        ration_request *narrow = request_under("api", keys[i][1]);
        take_both(wide, narrow);
        ration_result result = take_both(wide, narrow);
        assert_accepted(result, 2, 0, 60 * S);
        assert_int_equal(result.binding_request, 1);
        assert_refused(take_both(wide, narrow), 2, 0, 60 * S);
        assert_true(results[0].accepted && !results[1].accepted);
        assert_false(refund(wide));
        look(wide);
        for (size_t limit = 0; limit < 3; limit++)
            assert_int_equal(wide->each[limit].used, 2);
    }
}

static void a_refused_client_creates_no_state_under_another_policy(void **unused)
{
    (void)unused;
    use_policies(policies);
    ask(costing(request_under("api", "{t}address"), 2));
    for (int i = 0; i < 20; i++) {
        ration_request *invented = request_under("api2", text_of("{t}%d", i));
        assert_false(take_both(invented, request_under("api", "{t}address")).accepted);
    }
    assert_int_equal(live_keys("api2"), 0);
}

static void only_the_policy_that_refuses_penalizes(void **unused)
{
    (void)unused;
    use_policies(policies);
    ration_request *login = request_under("login", "{t}k");
    ration_request *api = request_under("api", "{t}k");
    ask(costing(api, 2));
    assert_false(take_both(login, costing(api, 1)).blocked);
    at(60 * S);
    assert_true(take_both(login, api).accepted);
    ration_result result = take_both(api, login);
    assert_refused(result, 1, 0, RATION_HOUR);
    assert_true(result.blocked && result.penalized && result.binding_request == 1);
    assert_int_equal(look(api).used, 1);
}

static void a_shadow_has_no_say_and_counts_what_passes(void **unused)
{
    (void)unused;
    use_policies(policies);
    ration_request *trial = request_under("trial", "{t}k");
    ration_request *api = request_under("api", "{t}k");
    for (int i = 0; i < 5; i++)
        assert_int_equal(take_both(trial, api).accepted, i < 2);
    assert_int_equal(look(trial).used, 2);
    at(60 * S);
    assert_false(take_both(trial, api).shadow_refused);
    ration_result result = take_both(trial, api);
    assert_accepted(result, 2, 0, 60 * S);
    assert_true(result.shadow_refused && results[0].shadow_refused && result.binding_request == 1);
}

static void an_unlimited_tier_never_binds_and_a_denied_one_spares_the_rest(void **unused)
{
    (void)unused;
    use_policies(policies);
    ration_request *other = request_under("api2", "{t}k");
    assert_accepted(take_both(request_in_tier("api", "partner", "{t}k"), other), 1, 2, RATION_HOUR);
    assert_true(take_both(other, request_in_tier("api", "abuser", "{t}k")).denied);
    assert_int_equal(look(other).used, 1);
}

static void requests_wait_together_if_each_in_the_way_allows_it(void **unused)
{
    (void)unused;
    ration_request *slow = request_for("{t}slow", "1/10s sliding");
    ration_request *fast = request_for("{t}fast", "1/s sliding");
    take_both(slow, fast);
    assert_refused(take_both(waiting(slow, 10 * S), fast), 1, 0, 10 * S);
    at(S);
    ration_result result = take_both(slow, fast);
    assert_true(result.accepted);
    assert_int_equal(result.waited_us, 9 * S);
}

static void no_request_at_all_is_accepted_and_the_same_twice_is_a_mistake(void **unused)
{
    (void)unused;
    use_policies(policies);
    ration_result result;
    assert_ok(ration_take_all(store, NULL, 0, &result, NULL, &test_error));
    assert_true(result.accepted);
    ration_request twice[] = {*request_under("api", "k"), *request_in_tier("api", "pro", "k")};
    assert_error(ration_take_all(store, twice, 2, &result, NULL, &test_error), RATION_INVALID, "");
    assert_int_equal(live_keys("api"), 0);
}

static void the_most_requests_pass_together(void **unused)
{
    (void)unused;
    use_policies(policies);
    char keys[RATION_MAX_REQUESTS][8];
    ration_request requests[RATION_MAX_REQUESTS];
    for (int i = 0; i < RATION_MAX_REQUESTS; i++)
        requests[i] = ration_policy_request(tier_named("api", "pro"), keys[i],
                                            (size_t)snprintf(keys[i], sizeof *keys, "%d", i));
    ask(costing(request_in_tier("api", "pro", "20"), 4, 4));
    ration_result result;
    for (int i = 0; i < 2; i++) {
        assert_ok(
            ration_take_all(store, requests, RATION_MAX_REQUESTS, &result, NULL, &test_error));
        assert_int_equal(result.accepted, i == 0);
        assert_int_equal(result.binding_request, 20);
    }
    assert_int_equal(look(&requests[0]).used, 1);
    assert_int_equal(look(&requests[31]).used, 1);
}

static void forget_says_whether_anything_was_there(void **unused)
{
    (void)unused;
    use_policies(policies);
    ration_request *requests[] = {request_under("api", "k"), request_for("k", "2/min"),
                                  request_for("k", "2/min sliding, 1/s bucket")};
    for (size_t i = 0; i < 3; i++) {
        assert_false(forget(requests[i]));
        ask(requests[i]);
        assert_true(forget(requests[i]));
        assert_false(forget(requests[i]));
        ask(requests[i]);
        at(now() + 60 * S);
        assert_false(forget(requests[i]));
    }
    block("api", "k", S);
    assert_true(forget(requests[0]));
}

static void each_live_key_is_counted_once_under_its_policy(void **unused)
{
    (void)unused;
    use_policies(policies);
    for (int i = 0; i < 300; i++) {
        const char *key = text_of("key %d", i);
        ask(request_under(i % 3 == 0 ? "api" : "api2", key));
        take(key, "1/day", 1);
    }
    block("api", "key 0", RATION_DAY);
    block("api", "only blocked", RATION_DAY);
    const ration_policy *counted[] = {policy_named("api2"), policy_named("login"),
                                      policy_named("api")};
    uint64_t counts[3];
    assert_ok(ration_count_keys(store, counted, 3, counts, &test_error));
    assert_memory_equal(counts, ((uint64_t[]){200, 0, 101}), sizeof counts);
    at(60 * S);
    assert_int_equal(live_keys("api"), 2);
}

static void clearing_a_policy_forgets_its_keys_and_no_others(void **unused)
{
    (void)unused;
    use_policies(policies);
    for (int i = 0; i < 300; i++) {
        const char *key = text_of("key %d", i);
        ask(request_in_tier("api", "pro", key));
        ask(request_under("api2", key));
    }
    ration_request *paid = request_under("api", "key 7");
    ask(paid);
    take("api:key 7", "1/h", 1);
    block("api", "only blocked", RATION_DAY);
    block("api2", "key 7", RATION_DAY);

    uint64_t cleared;
    assert_ok(ration_clear_policy(store, policy_named("api"), &cleared, &test_error));
    assert_int_equal(cleared, 301);
    assert_int_equal(live_keys("api"), 0);
    assert_accepted(ask(request_under("api", "key 7")), 1, 1, 60 * S);
    assert_false(refund(paid));
    assert_true(ask(request_under("api", "only blocked")).accepted);
    assert_int_equal(live_keys("api2"), 300);
    assert_int_equal(listed_block_us("api2", "key 7"), RATION_DAY);
    assert_int_equal(peek("api:key 7", "1/h", 1).used, 1);
}

int test_policies(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_key_that_changes_tier_keeps_its_count_and_its_block),
        CASE(tiers_without_rules_count_nothing),
        CASE(requests_pass_together_or_not_at_all),
        CASE(a_refused_client_creates_no_state_under_another_policy),
        CASE(only_the_policy_that_refuses_penalizes),
        CASE(a_shadow_has_no_say_and_counts_what_passes),
        CASE(an_unlimited_tier_never_binds_and_a_denied_one_spares_the_rest),
        CASE(requests_wait_together_if_each_in_the_way_allows_it),
        CASE(no_request_at_all_is_accepted_and_the_same_twice_is_a_mistake),
        CASE(the_most_requests_pass_together),
        CASE(forget_says_whether_anything_was_there),
        CASE(each_live_key_is_counted_once_under_its_policy),
        CASE(clearing_a_policy_forgets_its_keys_and_no_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
