/* refusal_cache=: refusals answered without asking Redis. */
#include "redis/fixture.h"

#include <stdatomic.h>

static int start_cached(void **state)
{
    start_empty(state);
    use_store("&refusal_cache=10s");
    return 0;
}

static int64_t commands_sent(void)
{
    return calls_of(server, "evalsha");
}

static void refuse(const char *key, const char *rule)
{
    while (take(key, rule).accepted)
        continue;
}

static void without_the_option_every_refusal_is_the_servers(void **state)
{
    (void)state;
    refuse("k", "1/min");
    redis_text(server, "FLUSHALL");
    assert_true(take("k", "1/min").accepted);
}

static void a_flood_does_not_reach_the_server_and_its_figures_age(void **state)
{
    (void)state;
    static const char *const rules[] = {"1/min", "1/min sliding", "1/min bucket"};
    for (size_t i = 0; i < 3; i++) {
        refuse("k", rules[i]);
        int64_t before = commands_sent();
        for (int ms = 1; ms <= 1000; ms++) {
            advance(RATION_MILLISECOND);
            ration_result result = take("k", rules[i]);
            assert_false(result.accepted);
            assert_int_equal(result.used, 1);
            assert_int_equal(result.retry_after_us, RATION_MINUTE - ms * RATION_MILLISECOND);
            assert_int_equal(result.reset_in_us, result.retry_after_us);
        }
        ration_request request = request_of("k", rules[i]);
        ration_result result;
        assert_ok(ration_take_batch(store, &request, 1, &result, NULL, &test_error));
        assert_false(result.accepted);
        assert_int_equal(commands_sent(), before);
    }
}

static void a_clear_elsewhere_is_seen_when_the_duration_ends(void **state)
{
    (void)state;
    refuse("k", "1/min");
    redis_text(server, "FLUSHALL");
    advance(10 * RATION_SECOND - 1);
    assert_false(take("k", "1/min").accepted);
    assert_true(peek("k", "1/min").accepted);
    advance(1);
    assert_true(take("k", "1/min").accepted);
}

static void a_refusal_is_kept_no_longer_than_its_retry_after(void **state)
{
    (void)state;
    refuse("k", "1/s");
    advance(RATION_SECOND);
    assert_true(take("k", "1/s").accepted);
}

static void a_clear_or_give_back_on_the_same_handle_is_seen_at_once(void **state)
{
    (void)state;
    refuse("k", "1/min");
    assert_ok(ration_clear(store, "k", 1, &test_error));
    assert_true(take("k", "1/min").accepted);

    ration_request both = request_of("other", "9/min");
    request_add(&both, "k", "1/min");
    ration_result result;
    assert_ok(ration_request_take(store, &both, &result, &test_error));
    assert_false(result.accepted);
    assert_ok(ration_give_back(store, "k", 1, NULL, 1, NULL, &test_error));
    assert_ok(ration_request_take(store, &both, &result, &test_error));
    assert_true(result.accepted);
}

static void a_refusal_answers_only_the_same_take(void **state)
{
    (void)state;
    take_cost("k", "5/min bucket", 4);
    assert_false(take_cost("k", "5/min bucket", 2).accepted);
    assert_true(take_cost("j", "5/min bucket", 2).accepted);
    assert_true(take_cost("k", "5/min", 2).accepted);
    assert_true(take_cost("k", "5/min bucket", 1).accepted);
    assert_true(take_cost("k", "5/min bucket burst=7", 2).accepted);

    ration_request patient = request_of("k", "5/min bucket");
    patient.cost = 2;
    patient.wait_us = RATION_HOUR;
    ration_result result;
    assert_ok(ration_request_book(store, &patient, &result, &test_error));
    assert_true(result.accepted);
}

static void rules_that_differ_in_any_way_do_not_share_a_refusal(void **state)
{
    (void)state;
    static const char *const rules[] = {"1/year calendar", "1/366d",        "1/366d sliding",
                                        "1/366d bucket",   "1 tokens/366d", "1 bytes/366d"};
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        ration_request request = request_of("k", rules[i]);
        request.costs = &(int64_t){1};
        assert_true(take_request(request).accepted);
        assert_false(take_request(request).accepted);
    }
}

static void a_lease_that_was_freed_elsewhere_is_seen_at_once(void **state)
{
    (void)state;
    ration_request request = request_of("k", "1 concurrent");
    request.receipt = &(ration_receipt){{0}};
    take_request(request);
    assert_false(take_request(request).accepted);
    redis_text(server, "FLUSHALL");
    assert_true(take_request(request).accepted);
}

static void a_block_is_cached_and_the_next_offence_still_counts(void **state)
{
    (void)state;
    ration_request request = policy_request("k", "limits = 1/h\npenalty = 1s, 1min");
    take_request(request);
    assert_true(take_request(request).penalized);
    int64_t before = commands_sent();
    advance(RATION_SECOND - 1);
    ration_result result = take_request(request);
    assert_true(result.blocked && !result.penalized);
    assert_int_equal(commands_sent(), before);
    advance(1);
    assert_true(take_request(request).penalized);
}

static void a_patient_refusal_does_not_excuse_an_impatient_one(void **state)
{
    (void)state;
    ration_request request = policy_request("k", "limits = 1/min\npenalty = 1h");
    take_request(request);
    request.wait_us = RATION_HOUR;
    assert_false(take_request(request).penalized);
    request.wait_us = 0;
    assert_true(take_request(request).penalized);
}

static void an_unblock_or_a_cleared_policy_on_the_same_handle_is_seen_at_once(void **state)
{
    (void)state;
    ration_request request = policy_request("k", "limits = 1/min");
    assert_ok(ration_block(store, request.policy, "k", 1, RATION_HOUR, NULL, &test_error));
    assert_true(take_request(request).blocked);
    assert_ok(ration_unblock(store, request.policy, "k", 1, NULL, &test_error));
    assert_true(take_request(request).accepted);
    assert_false(take_request(request).accepted);
    assert_ok(ration_clear_policy(store, request.policy, NULL, &test_error));
    assert_true(take_request(request).accepted);
}

static void a_forced_take_always_reaches_the_server(void **state)
{
    (void)state;
    refuse("k", "1/min");
    ration_request request = request_of("k", "1/min");
    request.flags = RATION_FORCE;
    assert_int_equal(take_request(request).used, 2);
    assert_int_equal(take("k", "1/min").used, 2);
}

static void at_once_only_a_cached_refusal_is_an_answer(void **state)
{
    (void)state;
    ration_request both[] = {request_of("a", "9/min"), request_of("b", "1/min")};
    ration_result result;
    for (int i = 0; i < 3; i++) {
        both[0].flags = both[1].flags = RATION_AT_ONCE;
        int64_t before = commands_sent();
        assert_int_equal(ration_take_all(store, both, 2, &result, NULL, &test_error),
                         i < 2 ? RATION_BUSY : RATION_OK);
        assert_int_equal(commands_sent(), before);
        both[0].flags = both[1].flags = 0;
        if (i < 2)
            assert_ok(ration_take_all(store, both, 2, &result, NULL, &test_error));
        assert_int_equal(result.accepted, i == 0);
    }
    assert_int_equal(result.binding_request, 1);
}

static void more_refused_keys_than_it_holds_are_all_still_refused(void **state)
{
    (void)state;
    enum { KEYS = 20480 };
    for (int pass = 0; pass < 3; pass++) {
        for (int first = 0; first < KEYS; first += 64) {
            ration_request requests[64];
            ration_result results[64];
            for (int i = 0; i < 64; i++)
                requests[i] = request_of(text_of("%d", first + i), "1/min");
            assert_ok(ration_take_batch(store, requests, 64, results, NULL, &test_error));
            for (int i = 0; i < 64; i++)
                assert_int_equal(results[i].accepted, pass == 0);
        }
    }
    int64_t asked_in_last_pass = calls_of(server, "hget") - 2 * KEYS;
    assert_in_range(asked_in_last_pass, KEYS - 16384, KEYS - 1);
}

static _Atomic int accepted;

static void *flood(void *unused)
{
    for (int i = 0; i < 2000; i++) {
        accepted += take(text_of("k%d", i % 4), "5/min").accepted;
        advance(1);
    }
    return unused;
}

static void threads_that_share_the_cache_never_pass_the_limit(void **state)
{
    (void)state;
    use_store("&refusal_cache=1ms");
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, flood, NULL), 0);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(accepted, 4 * 5);
}

#define cached_test(name) cmocka_unit_test_setup(name, start_cached)

int main(void)
{
    const struct CMUnitTest tests[] = {
        test(without_the_option_every_refusal_is_the_servers),
        cached_test(a_flood_does_not_reach_the_server_and_its_figures_age),
        cached_test(a_clear_elsewhere_is_seen_when_the_duration_ends),
        cached_test(a_refusal_is_kept_no_longer_than_its_retry_after),
        cached_test(a_clear_or_give_back_on_the_same_handle_is_seen_at_once),
        cached_test(a_refusal_answers_only_the_same_take),
        cached_test(rules_that_differ_in_any_way_do_not_share_a_refusal),
        cached_test(a_lease_that_was_freed_elsewhere_is_seen_at_once),
        cached_test(a_block_is_cached_and_the_next_offence_still_counts),
        cached_test(a_patient_refusal_does_not_excuse_an_impatient_one),
        cached_test(an_unblock_or_a_cleared_policy_on_the_same_handle_is_seen_at_once),
        cached_test(a_forced_take_always_reaches_the_server),
        cached_test(at_once_only_a_cached_refusal_is_an_answer),
        cached_test(more_refused_keys_than_it_holds_are_all_still_refused),
        test(threads_that_share_the_cache_never_pass_the_limit),
    };
    use_rig((struct redis_plan){.shape = "redis"});
    return cmocka_run_group_tests(tests, NULL, stop_rig);
}
