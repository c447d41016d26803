/* Which blocks a machine holds while Redis is down, under on_failure = local. */
#include "groups/actions.h"
#include "support/redis_rig.h"
#include "support/redis_server.h"

static redis_rig *rig;
static ration_config *config;
static const ration_policy *policy;
static ration_store *here;
static ration_store *elsewhere;
static int64_t now_us = INT64_C(1800000000) * RATION_SECOND;

static int64_t read_clock(void *unused)
{
    (void)unused;
    return now_us;
}

static void pass(int64_t duration_us)
{
    redis_rig_set_time(rig, now_us += duration_us);
}

static int set_up(void **unused)
{
    (void)unused;
    rig = redis_rig_start("redis");
    pass(0);
    config = config_of("[store]\non_failure = local\n[policy p]\nlimits = 100/s\n");
    policy = policy_in(config, "p");
    ration_options options = {.now_us = read_clock, .fallback_url = "memory:"};
    assert_ok(ration_open(redis_rig_url(rig), &options, &here, &test_error));
    return ration_open(redis_rig_url(rig), &options, &elsewhere, NULL);
}

static int tear_down(void **unused)
{
    (void)unused;
    ration_close(here);
    ration_close(elsewhere);
    ration_config_free(config);
    redis_rig_stop(rig);
    return 0;
}

static void block(ration_store *store)
{
    assert_ok(ration_block(store, policy, "k", 1, 30 * RATION_DAY, NULL, &test_error));
}

static ration_result take_here(void)
{
    ration_request request = ration_policy_request(policy, "k", 1);
    ration_result result;
    assert_ok(ration_request_take(here, &request, &result, &test_error));
    return result;
}

static bool is_blocked_in_an_outage(void)
{
    redis_server_kill(redis_rig_server(rig, 0));
    ration_result result = take_here();
    assert_true(result.degraded && result.accepted != result.blocked);
    return result.blocked;
}

static void a_block_that_was_seen_lately_holds_wherever_it_was_made(void **unused)
{
    (void)unused;
    block(elsewhere);
    pass(RATION_DAY);
    assert_true(take_here().blocked);
    pass(RATION_MINUTE);
    assert_true(is_blocked_in_an_outage());
    now_us += 10 * RATION_HOUR;
    assert_int_equal(take_here().retry_after_us,
                     29 * RATION_DAY - 10 * RATION_HOUR - RATION_MINUTE);
}

static void a_block_that_was_made_here_lately_holds(void **unused)
{
    (void)unused;
    block(here);
    assert_true(is_blocked_in_an_outage());
}

static void a_block_is_forgotten_once_the_key_is_seen_to_pass(void **unused)
{
    (void)unused;
    block(here);
    assert_ok(ration_unblock(elsewhere, policy, "k", 1, NULL, &test_error));
    assert_true(take_here().accepted);
    assert_false(is_blocked_in_an_outage());
}

static void a_block_that_was_not_seen_lately_does_not_come_back(void **unused)
{
    (void)unused;
    block(here);
    assert_ok(ration_unblock(elsewhere, policy, "k", 1, NULL, &test_error));
    pass(10 * RATION_MINUTE);
    assert_false(is_blocked_in_an_outage());
}

static void unblocking_here_reaches_the_fallback(void **unused)
{
    (void)unused;
    block(here);
    assert_ok(ration_unblock(here, policy, "k", 1, NULL, &test_error));
    assert_false(is_blocked_in_an_outage());
}

static void clearing_the_policy_reaches_the_fallback(void **unused)
{
    (void)unused;
    block(here);
    assert_ok(ration_clear_policy(here, policy, NULL, &test_error));
    assert_false(is_blocked_in_an_outage());
}

static void a_networks_block_is_held_for_the_machines_other_processes(void **unused)
{
    (void)unused;
    ration_options options = {.now_us = read_clock, .fallback_url = scratch_path()};
    ration_request request = ration_policy_request(policy, "192.0.2.7", 9);
    assert_ok(ration_block(elsewhere, NULL, "192.0.2.0/24", 12, RATION_DAY, NULL, &test_error));
    for (int is_down = 0; is_down <= 1; is_down++) {
        if (is_down)
            redis_server_kill(redis_rig_server(rig, 0));
        ration_store *store;
        ration_result result;
        assert_ok(ration_open(redis_rig_url(rig), &options, &store, &test_error));
        assert_ok(ration_request_take(store, &request, &result, &test_error));
        assert_true(result.blocked && result.degraded == is_down);
        ration_close(store);
    }
}

static void finishing_can_be_repeated_after_a_failure(void **unused)
{
    (void)unused;
    ration_group *group = run(group_for(here, "k", "1 concurrent"), ACTION(RATION_TAKE));
    redis_text(redis_rig_server(rig, 0), "CONFIG SET min-replicas-to-write 1");
    assert_int_equal(ration_group_run(group, ACTION(RATION_FINISH)), RATION_UNAVAILABLE);
    redis_text(redis_rig_server(rig, 0), "CONFIG SET min-replicas-to-write 0");
    assert_true(group->needs_finish && run(group, ACTION(RATION_FINISH))->done);
    assert_true(run(group, ACTION(RATION_TAKE))->result.accepted);
    ration_group_free(group);
}

int main(void)
{
#define CASE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        CASE(a_block_that_was_seen_lately_holds_wherever_it_was_made),
        CASE(a_block_that_was_made_here_lately_holds),
        CASE(a_block_is_forgotten_once_the_key_is_seen_to_pass),
        CASE(a_block_that_was_not_seen_lately_does_not_come_back),
        CASE(unblocking_here_reaches_the_fallback),
        CASE(finishing_can_be_repeated_after_a_failure),
        CASE(clearing_the_policy_reaches_the_fallback),
        CASE(a_networks_block_is_held_for_the_machines_other_processes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
