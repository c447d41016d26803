/* What groups add to the contract, on every store: responses, charges, pauses and orders. */
#include "contract/requests.h"
#include "groups/actions.h"

#include <stdio.h>

static ration_config *config;

static int set_up(void **unused)
{
    config =
        config_of("[policy login]\nmatch = /login\nlimits = 3/h\nrefund = 2xx\npenalty = 1d\n"
                  "[policy probes]\nmatch = /files/*\nlimits = 2/h\ncount = 404\npenalty = 1d\n"
                  "[policy api]\nmatch = /api/*\nkey = header:Authorization\nlimits = 5/h\n"
                  "tier.pro = 1000/h\ntier.abuser = deny\n"
                  "[policy site]\nmatch = /api/*, /\nlimits = 5000/h\n");
    return subject_set_up(unused);
}

static int tear_down(void **unused)
{
    ration_config_free(config);
    return subject_tear_down(unused);
}

static ration_result get(const char *client, const char *path, int status)
{
    return visit(store, config, client, path, NULL, status);
}

static ration_result call_api(const char *client, const char *token)
{
    return visit(store, config, client, "/api/x", token, 200);
}

static void successes_are_refunded_and_guesses_in_flight_all_count(void **unused)
{
    (void)unused;
    for (int i = 0; i < 10; i++)
        assert_true(get("192.0.2.7", "/login", 200).accepted);
    ration_group *guesses[4];
    for (int i = 0; i < 4; i++) {
        guesses[i] =
            run(group_of_visit(store, config, "192.0.2.7", "/login", NULL), ACTION(RATION_TAKE));
        assert_int_equal(guesses[i]->result.accepted, i < 3);
    }
    assert_true(guesses[3]->result.penalized);
    for (int repeat = 0; repeat < 2; repeat++)
        for (int i = 0; i < 4; i++)
            run(guesses[i], ACTION(RATION_FINISH, .http_status = i == 0 || repeat ? 200 : 401));
    assert_int_equal(run(guesses[0], ACTION(RATION_PEEK))->result.used, 2);
    for (int i = 0; i < 4; i++)
        ration_group_free(guesses[i]);
}

static void a_counting_policy_counts_only_its_statuses_and_then_penalizes(void **unused)
{
    (void)unused;
    for (int i = 0; i < 10; i++)
        assert_accepted(get("192.0.2.7", "/files/a", 200), 0, 2, 0);
    assert_true(get("192.0.2.7", "/files/b", 404).accepted);
    assert_true(get("192.0.2.7", "/files/c", 404).accepted);
    ration_result refusal = get("192.0.2.7", "/files/a", 404);
    assert_refused(refusal, 2, 0, RATION_DAY);
    assert_true(refusal.penalized);
    assert_int_equal(get("192.0.2.7", "/files/a", 404).used, 2);
}

static int64_t tokens_used(void)
{
    return peek("model", "1000 tokens/h", 1).used;
}

static void charges_use_up_the_estimate_first_and_the_rest_comes_back(void **unused)
{
    (void)unused;
    ration_group *group = group_for(store, "model", "1000 tokens/h, 1 concurrent");
    run(group, ACTION(RATION_TAKE, COST("tokens", 500)));
    assert_true(run(group, ACTION(RATION_CHARGE, COST("tokens", 120)))->result.accepted);
    assert_int_equal(tokens_used(), 500);
    assert_true(run(group, ACTION(RATION_FINISH))->done);
    assert_int_equal(tokens_used(), 120);

    assert_true(run(group, ACTION(RATION_TAKE, COST("tokens", 100)))->result.accepted);
    for (int i = 1; i <= 3; i++)
        assert_int_equal(run(group, ACTION(RATION_CHARGE, COST("tokens", 300)))->result.accepted,
                         i < 3);
    assert_true(run(group, ACTION(RATION_SETTLE, COST("tokens", 850)))->done);
    assert_int_equal(tokens_used(), 120 + 850);
    ration_group_free(run(group, ACTION(RATION_FINISH)));
    assert_int_equal(tokens_used(), 120 + 850);
}

static void finishing_keeps_the_estimate_drops_the_receipt_and_tells_of_a_lost_lease(void **unused)
{
    (void)unused;
    ration_group *group = group_for(store, "model", "1000 tokens/h, 1 concurrent lease=10s");
    run(group, ACTION(RATION_TAKE, COST("tokens", 500)));
    const char *receipt = text_of("%s", ration_group_receipt(group));
    assert_true(run(group, ACTION(RATION_FINISH))->done);
    assert_false(run(group, ACTION(RATION_GIVE_BACK, .receipt = receipt))->done);
    assert_int_equal(tokens_used(), 500);
    run(group, ACTION(RATION_TAKE, COST("tokens", 1)));
    assert_true(run(group, ACTION(RATION_RELEASE))->done);
    assert_true(run(group, ACTION(RATION_FINISH))->done);
    run(group, ACTION(RATION_TAKE, COST("tokens", 1)));
    at(11 * S);
    assert_false(run(group, ACTION(RATION_FINISH))->done);
    assert_true(ration_group_lost(group));
    ration_group_free(group);
}

static void only_what_a_take_paid_is_given_back_or_used_up(void **unused)
{
    (void)unused;
    ration_group *group = group_for(store, "model", "1000 tokens/h");
    run(group, ACTION(RATION_TAKE, COST("tokens", 600)));
    for (uint32_t flags = 0; flags <= RATION_RECEIPT; flags += RATION_RECEIPT) {
        assert_false(
            run(group, ACTION(RATION_TAKE, .flags = flags, COST("tokens", 600)))->result.accepted);
        assert_false(run(group, ACTION(RATION_GIVE_BACK))->done);
    }
    run(group, ACTION(RATION_CHARGE, COST("tokens", 100)));
    assert_int_equal(tokens_used(), 700);
    run(group, ACTION(RATION_TAKE, COST("tokens", 200)));
    for (int i = 0; i < 2; i++)
        assert_int_equal(run(group, ACTION(RATION_GIVE_BACK))->done, i == 0);
    run(group, ACTION(RATION_CHARGE, COST("tokens", 50)));
    assert_int_equal(tokens_used(), 750);
    ration_group_free(group);
}

static void a_group_that_holds_a_lease_keeps_it_through_a_mistake(void **unused)
{
    (void)unused;
    ration_group *group =
        run(group_for(store, "k", "1 concurrent"), ACTION(RATION_TAKE, .flags = RATION_HOLD));
    assert_int_equal(ration_group_run(group, ACTION(RATION_TAKE)), RATION_INVALID);
    assert_int_equal(ration_group_run(group, ACTION(RATION_PEEK, .flags = 1 << 20)),
                     RATION_INVALID);
    assert_true(run(group, ACTION(RATION_FINISH))->done);
    assert_true(run(group, ACTION(RATION_TAKE))->result.accepted);
    ration_group_free(group);
}

static void a_response_that_asks_for_a_pause_holds_up_all_who_share_the_limits(void **unused)
{
    (void)unused;
    ration_group *group = group_for(store, "upstream", "100/s");
    ration_header header = {"Retry-After", 11, "30", 2};
    assert_false(run(group, ACTION(RATION_OBSERVE, .http_status = 200))->done);
    assert_true(take("upstream", "100/s", 1).accepted);
    run(group, ACTION(RATION_OBSERVE, .http_status = 429, .headers = &header, .header_count = 1));
    assert_int_equal(group->ends_in_us, 30 * S);
    ration_result refusal = take("upstream", "100/s", 1);
    assert_true(refusal.blocked && refusal.retry_after_us == 30 * S);
    assert_int_equal(wait_for("upstream", "100/s", RATION_MINUTE).waited_us, 30 * S);
    run(group, ACTION(RATION_BLOCK, .duration_us = RATION_HOUR));
    assert_true(run(group, ACTION(RATION_UNBLOCK))->done);
    assert_true(take("upstream", "100/s", 1).accepted);
    ration_group_free(group);
}

static void block_network(const char *policy, const char *network, int64_t duration_us)
{
    assert_ok(ration_block(store, policy != NULL ? policy_in(config, policy) : NULL, network,
                           strlen(network), duration_us, NULL, &test_error));
}

static bool note_entry(void *text, const ration_block_entry *entry)
{
    sprintf(strchr(text, '\0'), "%s %.*s %s;", entry->policy, (int)entry->key_len,
            (const char *)entry->key, entry->tier != NULL ? entry->tier : "blocked");
    return true;
}

static void a_blocked_network_is_refused_under_every_policy_whatever_its_keys(void **unused)
{
    (void)unused;
    block_network(NULL, "203.0.113.0/24", RATION_HOUR);
    block_network(NULL, "203.0.113.128/25", RATION_DAY);
    block_network(NULL, "2001:db8:7::/48", RATION_HOUR);
    block_network(NULL, "203.0.113.0/24", RATION_MINUTE);
    assert_int_equal(call_api("203.0.113.5", "Bearer a-token-of-some-length").retry_after_us,
                     RATION_HOUR);
    assert_int_equal(get("203.0.113.200", "/login", 200).retry_after_us, RATION_DAY);
    assert_true(get("2001:db8:7:ffff::1", "/", 200).blocked);
    assert_accepted(call_api("203.0.114.0", "Bearer a-token-of-some-length"), 1, 4, RATION_HOUR);
    assert_true(get("203.0.112.255", "/", 200).accepted);

    ration_request by_key = ration_policy_request(policy_in(config, "site"), "203.0.113.9", 11);
    assert_true(ask(&by_key).blocked);
    bool was_blocked;
    assert_ok(ration_unblock(store, NULL, "203.0.113.128/25", 16, &was_blocked, &test_error));
    assert_true(was_blocked && get("203.0.113.200", "/", 200).retry_after_us == RATION_HOUR);
    at(RATION_HOUR);
    assert_true(get("203.0.113.200", "/", 200).accepted && ask(&by_key).accepted);
    assert_error(ration_block(store, NULL, "alice", 5, S, NULL, &test_error), RATION_INVALID,
                 "policy");
}

static void a_network_blocked_under_one_policy_is_listed_once_and_cleared_with_it(void **unused)
{
    (void)unused;
    block_network("api", "198.51.100.0/24", RATION_HOUR);
    assert_true(call_api("198.51.100.4", "Bearer abc").blocked);
    assert_true(get("198.51.100.4", "/", 200).accepted);
    ration_request namesake =
        ration_policy_request(policy_in(config, "api"), "198.51.100.0/24", 15);
    assert_ok(ration_request_clear(store, &namesake, &test_error));
    assert_true(call_api("198.51.100.4", "Bearer abc").blocked);
    char listed[200] = "";
    assert_ok(ration_list_blocks(store, NULL, note_entry, listed, &test_error));
    assert_string_equal(listed, "api 198.51.100.0/24 blocked;");
    assert_ok(ration_clear_policy(store, policy_in(config, "api"), NULL, &test_error));
    assert_true(call_api("198.51.100.4", "Bearer abc").accepted);
}

static bool override(const char *key, const char *tier, int64_t duration_us)
{
    bool existed;
    assert_ok(ration_override_tier(store, policy_in(config, "api"), key, strlen(key), tier,
                                   duration_us, &existed, &test_error));
    return existed;
}

static void an_override_gives_a_key_or_a_network_its_tier_for_a_time(void **unused)
{
    (void)unused;
    const char *token = "Bearer the-secret-of-a-customer";
    assert_int_equal(call_api("192.0.2.7", token).limit, 5);
    assert_false(override(text_of("header:%s", token), "pro", RATION_MINUTE));
    assert_false(override("192.0.2.0/24", "abuser", 2 * RATION_MINUTE));
    assert_accepted(call_api("192.0.2.7", token), 2, 998, RATION_HOUR);
    assert_true(call_api("192.0.2.7", "Bearer another").denied);
    char listed[300] = "";
    assert_ok(ration_list_overrides(store, NULL, note_entry, listed, &test_error));
    assert_true(strstr(listed, " pro;") != NULL && strstr(listed, "secret") == NULL);
    at(RATION_MINUTE);
    assert_true(call_api("192.0.2.7", token).denied);
    assert_true(override("192.0.2.0/24", NULL, 0));
    assert_int_equal(call_api("192.0.2.7", token).limit, 5);
    assert_error(
        ration_override_tier(store, policy_in(config, "api"), "k", 1, "gold", S, NULL, &test_error),
        RATION_INVALID, "no tier");
}

static void a_group_that_is_used_again_follows_the_overrides(void **unused)
{
    (void)unused;
    ration_group *group = run(group_of_visit(store, config, "192.0.2.7", "/api/x", "Bearer abc"),
                              ACTION(RATION_TAKE));
    override("Bearer abc", "abuser", RATION_MINUTE);
    ration_status at_once = ration_group_run(group, ACTION(RATION_TAKE, .flags = RATION_AT_ONCE));
    assert_int_equal(at_once, RATION_BUSY);
    assert_true(run(group, ACTION(RATION_TAKE))->result.denied);

    ration_header header = {"Authorization", 13, "Bearer abc", 10};
    ration_http_request request = {
        .method = "GET", .target = "/api/x", .headers = &header, .header_count = 1};
    ration_match *match;
    ration_result result;
    assert_ok(ration_config_match(config, policy_in(config, "api"), &request, &match, &test_error));
    assert_ok(ration_take_all(store, match->requests, match->count, &result, NULL, &test_error));
    assert_true(result.denied);
    ration_match_free(match);
    at(RATION_MINUTE);
    assert_int_equal(run(group, ACTION(RATION_TAKE))->result.limit, 5);
    ration_group_free(group);
}

static void a_secret_key_is_one_key_in_its_plain_and_its_shown_form(void **unused)
{
    (void)unused;
    const char *token = "Bearer the-secret-of-a-customer";
    ration_group *group =
        run(group_of_visit(store, config, "192.0.2.7", "/api/x", token), ACTION(RATION_TAKE));
    const char *shown =
        text_of("%.*s", (int)group->members[0]->key_len, (const char *)group->members[0]->key);
    ration_group_free(group);
    assert_null(strstr(shown, "secret"));
    const ration_policy *api = policy_in(config, "api");
    ration_request plain =
        ration_policy_request(api, text_of("header:%s", token), 7 + strlen(token));
    assert_int_equal(ask(&plain).used, 2);
    assert_ok(ration_block(store, api, shown, strlen(shown), RATION_HOUR, NULL, &test_error));
    assert_true(call_api("192.0.2.8", token).blocked && ask(&plain).blocked);
    assert_accepted(call_api("192.0.2.8", shown), 1, 4, RATION_HOUR);
}

int main(int argc, char **argv)
{
#define GROUP_CASE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        GROUP_CASE(successes_are_refunded_and_guesses_in_flight_all_count),
        GROUP_CASE(a_counting_policy_counts_only_its_statuses_and_then_penalizes),
        GROUP_CASE(charges_use_up_the_estimate_first_and_the_rest_comes_back),
        GROUP_CASE(finishing_keeps_the_estimate_drops_the_receipt_and_tells_of_a_lost_lease),
        GROUP_CASE(only_what_a_take_paid_is_given_back_or_used_up),
        GROUP_CASE(a_group_that_holds_a_lease_keeps_it_through_a_mistake),
        GROUP_CASE(a_group_that_is_used_again_follows_the_overrides),
        GROUP_CASE(a_response_that_asks_for_a_pause_holds_up_all_who_share_the_limits),
        GROUP_CASE(a_blocked_network_is_refused_under_every_policy_whatever_its_keys),
        GROUP_CASE(a_network_blocked_under_one_policy_is_listed_once_and_cleared_with_it),
        GROUP_CASE(an_override_gives_a_key_or_a_network_its_tier_for_a_time),
        GROUP_CASE(a_secret_key_is_one_key_in_its_plain_and_its_shown_form),
    };
    subject_start(argc, argv);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    subject_stop();
    return failed;
}
