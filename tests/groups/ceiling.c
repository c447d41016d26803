/* A site whose store may not grow, under a flood of addresses. */
#include "groups/actions.h"

static ration_store *store;
static ration_config *config;

static int64_t stand_still(void *unused)
{
    (void)unused;
    return RATION_SECOND;
}

static void start_with(const char *on_failure, int keys)
{
    config = config_of(
        text_of("[store]\non_failure = %s\n"
                "[policy login]\nmatch = /login\nlimits = 10/15m\npenalty = 1h\nrefund = 2xx\n"
                "[policy probes]\nmatch = /files/*\nlimits = 5/h\ncount = 404\n"
                "[policy visitor]\nmatch = /*\nlimits = 100/h\n",
                on_failure));
    assert_ok(ration_open(text_of("%s?keys=%d&max_size=0", scratch_path(), keys),
                          &(ration_options){.now_us = stand_still}, &store, &test_error));
}

static void start(const char *on_failure)
{
    start_with(on_failure, 2000);
}

static int finish(void **unused)
{
    (void)unused;
    ration_status status = ration_verify(store, &test_error);
    ration_close(store);
    ration_config_free(config);
    return status != RATION_OK;
}

/* 20,000 clients, from that many /48s. */
static void flood(const char *path, int status, int networks)
{
    for (int i = 0; i < 20000; i++)
        visit(store, config, text_of("2001:db8:%x:%x::1", i % networks, i), path, NULL, status);
}

static int passes_of(const char *client, const char *path, int status)
{
    int passed = 0;
    for (int i = 0; i < 300; i++)
        passed += visit(store, config, client, path, NULL, status).accepted;
    return passed;
}

static void a_flood_uses_up_its_own_networks_and_other_visitors_pass(void **unused)
{
    (void)unused;
    start("error");
    flood("/", 200, 4);
    ration_result flooder = visit(store, config, "2001:db8:1:ffff::1", "/", NULL, 200);
    assert_true(!flooder.accepted && flooder.degraded && flooder.cause == RATION_FULL);
    ration_result visitor = visit(store, config, "198.51.100.7", "/", NULL, 200);
    assert_true(visitor.accepted && visitor.degraded);
    assert_int_equal(passes_of("198.51.100.8", "/", 200), 99);
}

static void visitors_pass_when_a_flood_has_taken_the_room_for_networks(void **unused)
{
    (void)unused;
    start_with("error", 40000);
    for (int i = 0; i < 50000; i++)
        visit(store, config, text_of("2001:db8:%x::1", i), "/", NULL, 200);
    int passed = 0;
    for (int i = 0; i < 2000; i++)
        passed += visit(store, config, text_of("%d.%d.0.7", 11 + i / 256, i % 256), "/", NULL, 200)
                      .accepted;
    assert_int_equal(passed, 2000);
    assert_in_range(passes_of("198.51.100.7", "/", 200), 50, 100);
}

static void successes_of_a_known_client_earn_it_no_penalty_in_a_flood(void **unused)
{
    (void)unused;
    start("error");
    visit(store, config, "198.51.100.7", "/login", NULL, 401);
    flood("/login", 401, 20000);
    for (int i = 0; i < 50; i++) {
        ration_result result = visit(store, config, "198.51.100.7", "/login", NULL, 200);
        assert_true((result.accepted || (result.degraded && i >= 10)) && !result.blocked);
    }
    assert_in_range(passes_of("198.51.100.7", "/login", 401), 0, 20);
}

static void no_address_is_unlimited_however_many_networks_flood(void **unused)
{
    (void)unused;
    start("accept");
    flood("/login", 401, 20000);
    assert_in_range(passes_of("198.51.100.7", "/login", 401), 1, 10);
    assert_in_range(passes_of("2a00:1:2::7", "/login", 401), 1, 10);
}

static void a_networks_refusal_is_no_offence_and_its_successes_are_refunded(void **unused)
{
    (void)unused;
    start("error");
    flood("/login", 401, 2);
    for (int i = 0; i < 50; i++)
        assert_true(visit(store, config, "198.51.100.7", "/login", NULL, 200).accepted);
    assert_int_equal(passes_of("198.51.100.7", "/login", 401), 10);
    ration_result refusal = visit(store, config, "198.51.100.7", "/login", NULL, 401);
    assert_true(refusal.degraded && !refusal.blocked);
}

static void responses_that_are_counted_under_a_network_limit_it(void **unused)
{
    (void)unused;
    start("error");
    flood("/files/a", 404, 40);
    assert_int_equal(passes_of("198.51.100.7", "/files/a", 404), 5);
}

static void addresses_of_one_network_that_pass_together_are_each_counted(void **unused)
{
    (void)unused;
    start("error");
    flood("/", 200, 4);
    const ration_policy *policy;
    assert_ok(ration_config_policy(config, "visitor", &policy, &test_error));
    ration_receipt receipts[2];
    ration_request requests[2] = {ration_policy_request(policy, "198.51.100.7", 12),
                                  ration_policy_request(policy, "198.51.100.8", 12)};
    for (int i = 0; i < 2; i++)
        requests[i].receipt = &receipts[i];
    ration_result result;
    ration_result results[2];
    for (int taken = 1; taken <= 100; taken++) {
        assert_ok(ration_take_all(store, requests, 2, &result, results, &test_error));
        assert_true(result.accepted && result.degraded);
        assert_true(results[0].used == taken && results[1].used == taken);
    }
    assert_ok(ration_take_all(store, requests, 2, &result, results, &test_error));
    assert_false(result.accepted);
}

int main(void)
{
#define CASE(test) cmocka_unit_test_teardown(test, finish)
    const struct CMUnitTest tests[] = {
        CASE(a_flood_uses_up_its_own_networks_and_other_visitors_pass),
        CASE(visitors_pass_when_a_flood_has_taken_the_room_for_networks),
        CASE(successes_of_a_known_client_earn_it_no_penalty_in_a_flood),
        CASE(no_address_is_unlimited_however_many_networks_flood),
        CASE(a_networks_refusal_is_no_offence_and_its_successes_are_refunded),
        CASE(responses_that_are_counted_under_a_network_limit_it),
        CASE(addresses_of_one_network_that_pass_together_are_each_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
