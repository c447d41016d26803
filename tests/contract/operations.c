/* Keys, peek, give back, clear, purge, batches and policies. */
#include "contract/subject.h"

#include <stdio.h>
#include <string.h>

static void keys_are_any_bytes_and_never_reach_each_other(void **unused)
{
    (void)unused;
    static char longest[RATION_MAX_KEY_LEN];
    const struct {
        const char *bytes;
        size_t len;
    } keys[] = {{"a", 1},
                {"a\0", 2},
                {"a\0b", 3},
                {"\0", 1},
                {"A", 1},
                {"a:log", 5},
                {"{a}", 3},
                {"a{", 2},
                {"}{a", 3},
                {"{}", 2},
                {"a b\r\n", 5},
                {"\xff\xfe", 2},
                {longest, sizeof longest},
                {longest, sizeof longest - 1}};
    const char *rules[] = {"1/min", "1/min sliding", "1/min bucket"};
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < 3 * sizeof keys / sizeof *keys; i++) {
            ration_result result;
            assert_ok(ration_take(store, keys[i / 3].bytes, keys[i / 3].len, rule_of(rules[i % 3]),
                                  1, &result, &test_error));
            assert_int_equal(result.accepted, round == 0);
        }
    }
}

static void an_empty_or_overlong_key_is_an_error_and_no_free_pass(void **unused)
{
    (void)unused;
    static char overlong[RATION_MAX_KEY_LEN + 1];
    ration_result result = {.accepted = true};
    assert_error(ration_take(store, "", 0, rule_of("1/s"), 1, &result, &test_error), RATION_INVALID,
                 "empty");
    assert_false(result.accepted);
    assert_error(
        ration_take(store, overlong, sizeof overlong, rule_of("1/s"), 1, &result, &test_error),
        RATION_INVALID, "4097 bytes");
}

static void a_peek_answers_as_a_take_would_and_changes_nothing(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "2/60s") {
        assert_accepted(peek(rule, rule, 2), 0, 2, 0);
        at(now() + 30 * S);
        assert_accepted(take(rule, rule, 2), 2, 0, 60 * S);
        assert_refused(peek(rule, rule, 2), 2, 0, 60 * S);
    }
}

static void giving_back_to_a_new_key_banks_nothing(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "1/60s") {
        assert_false(give_back(rule, rule, 1));
        assert_false(give_back(rule, rule, 1));
        at(now() + 10 * S);
        assert_accepted(take(rule, rule, 1), 1, 0, 60 * S);
        assert_false(take(rule, rule, 1).accepted);
    }
}

static void giving_back_lowers_the_count_but_not_below_zero(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "10/60s") {
        take(rule, rule, 6);
        assert_true(give_back(rule, rule, 2));
        assert_int_equal(peek(rule, rule, 1).used, 4);
        assert_true(give_back(rule, rule, 1000));
        assert_true(take(rule, rule, 10).accepted);
        assert_false(take(rule, rule, 1).accepted);
    }
}

static void a_window_keeps_its_close_at_zero(void **unused)
{
    (void)unused;
    take("k", "1/60s", 1);
    at(20 * S);
    assert_true(give_back("k", "1/60s", 1));
    assert_false(give_back("k", "1/60s", 1));
    assert_accepted(take("k", "1/60s", 1), 1, 0, 40 * S);
}

static void a_log_gives_back_its_newest_hits(void **unused)
{
    (void)unused;
    for (int hit = 0; hit < 3; hit++) {
        at(hit * 10 * S);
        take("k", "6/60s sliding", 2);
    }
    give_back("k", "6/60s sliding", 3);
    assert_accepted(peek("k", "6/60s sliding", 1), 3, 3, 50 * S);
}

static void only_a_bucket_needs_its_rule_to_give_back(void **unused)
{
    (void)unused;
    take("window", "5/60s", 2);
    take("log", "5/60s sliding", 2);
    take("bucket", "5/60s bucket", 2);
    assert_true(give_back("window", NULL, 1));
    assert_true(give_back("log", NULL, 1));
    assert_false(give_back("missing", NULL, 1));
    assert_error(ration_give_back(store, "bucket", 6, NULL, 1, NULL, &test_error), RATION_INVALID,
                 "needs its rule");
    assert_int_equal(peek("window", "5/60s", 1).used, 1);
    assert_int_equal(peek("log", "5/60s sliding", 1).used, 1);
    assert_int_equal(peek("bucket", "5/60s bucket", 1).used, 2);
}

static void clear_forgets_one_key_under_every_rule(void **unused)
{
    (void)unused;
    const char *rule;
    ration_limit both[] = {limit_of("k", "1/min"), limit_of("k", "1/day sliding")};
    take_limits(both, 2, NULL);
    for_each_algorithm (rule, "1/60s")
        take("k", rule, 1);
    take("other", "1/60s", 1);
    clear("k");
    clear("never seen");
    for_each_algorithm (rule, "1/60s")
        assert_accepted(peek("k", rule, 1), 0, 1, 0);
    assert_true(take_limits(both, 2, NULL).accepted);
    assert_false(take("other", "1/60s", 1).accepted);
}

static void purge_releases_only_what_has_expired(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "1/10s")
        take(rule, rule, 1);
    take("lasting", "1/h", 1);
    uint64_t released;
    at(10 * S - MS);
    assert_ok(ration_purge(store, &released, &test_error));
    assert_int_equal(released, 0);
    at(10 * S);
    assert_ok(ration_purge(store, &released, &test_error));
    assert_int_equal(released, subject_is_redis() ? 0 : 4);
    assert_false(take("lasting", "1/h", 1).accepted);
}

static void a_flood_of_new_keys_never_unlocks_an_old_one(void **unused)
{
    (void)unused;
    take("abuser", "5/h", 5);
    for (int i = 0; i < 10000; i++)
        assert_true(take(text_of("flood %d", i), "5/h", 1).accepted);
    assert_refused(take("abuser", "5/h", 1), 5, 0, RATION_HOUR);
}

static void a_batch_is_its_takes_in_order_each_with_its_own_outcome(void **unused)
{
    (void)unused;
    enum { COUNT = 200, KEYS = 10, INVALID = 70, TOO_COSTLY = 133 };
    static char keys[KEYS][8];
    static ration_limit limits[COUNT];
    static ration_request requests[COUNT];
    static ration_result results[COUNT];
    ration_status statuses[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        snprintf(keys[i % KEYS], sizeof keys[0], "key %zu", i % KEYS);
        limits[i] = limit_of(keys[i % KEYS], under_algorithm("5/min", i % KEYS % ALGORITHM_COUNT));
        requests[i] = (ration_request){.limits = &limits[i], .limit_count = 1, .cost = 1};
    }
    limits[INVALID].key_len = 0;
    requests[TOO_COSTLY].cost = 6;
    if (subject_is_redis())
        subject_flush_scripts();
    assert_error(ration_take_batch(store, requests, COUNT, results, statuses, &test_error),
                 RATION_INVALID, "empty");
    for (size_t i = 0; i < COUNT; i++) {
        ration_status expected = i == INVALID      ? RATION_INVALID
                                 : i == TOO_COSTLY ? RATION_NEVER_FITS
                                                   : RATION_OK;
        assert_int_equal(statuses[i], expected);
        assert_int_equal(results[i].accepted, i < 5 * KEYS);
        if (expected == RATION_OK)
            assert_int_equal(results[i].used, i < 5 * KEYS ? i / KEYS + 1 : 5);
    }
}

/* Takes "k" under one policy of the file. */
static ration_result take_policy(const char *file, const char *name)
{
    ration_config *config;
    const ration_policy *policy;
    ration_result result;
    assert_ok(ration_config_parse(file, strlen(file), "test", &config, &test_error));
    assert_ok(ration_config_policy(config, name, &policy, &test_error));
    ration_request request = ration_policy_request(policy, "k", 1);
    assert_ok(ration_request_take(store, &request, &result, &test_error));
    ration_config_free(config);
    return result;
}

static void policies_share_no_counts(void **unused)
{
    (void)unused;
    const char *file = "[policy a]\nlimits = 1/min\n[policy b]\nlimits = 1/min\n";
    assert_true(take_policy(file, "a").accepted);
    assert_true(take_policy(file, "b").accepted);
    assert_true(take("k", "1/min", 1).accepted);
    assert_true(take("a:k", "1/min", 1).accepted);
    clear("k");
    assert_false(take_policy(file, "a").accepted);
}

static void editing_a_policy_keeps_its_counts(void **unused)
{
    (void)unused;
    take_policy("[policy a]\nlimits = 5/min\n", "a");
    assert_accepted(take_policy("[policy a]\nlimits = 9/min\n", "a"), 2, 7, 60 * S);
    assert_accepted(take_policy("[policy a]\nlimits = 50/s, 9/min\n", "a"), 3, 6, 60 * S);
}

static void a_shadow_policy_reports_refusals_but_neither_refuses_nor_waits(void **unused)
{
    (void)unused;
    const char *shadow = "[policy a]\nlimits = 1/s sliding\nwait = 1s\nshadow = true\n";
    for (int i = 0; i < 3; i++) {
        ration_result result = take_policy(shadow, "a");
        assert_true(result.accepted);
        assert_int_equal(result.shadow_refused, i == 2);
        assert_int_equal(result.retry_after_us, 0);
    }
    assert_int_equal(now(), 0);
    assert_refused(take_policy("[policy a]\nlimits = 1/s sliding\n", "a"), 2, 0, 2 * S);
}

static void more_in_is_the_time_until_used_next_falls(void **unused)
{
    (void)unused;
    /* A window closes, a renewed one later, a log's first hit lapses, and a token refills. */
    const int64_t expected_us[ALGORITHM_COUNT] = {56 * S, 60 * S, 56 * S, 2 * S};
    for (size_t i = 0; i < ALGORITHM_COUNT; i++) {
        const char *rule = under_algorithm("10/60s", i);
        assert_int_equal(peek(rule, rule, 1).more_in_us, 0);
        take(rule, rule, 3);
        at(now() + 4 * S);
        assert_int_equal(take(rule, rule, 2).more_in_us, expected_us[i]);
        assert_int_equal(take(rule, rule, 10).more_in_us, expected_us[i]);
        give_back(rule, rule, 5);
        assert_int_equal(peek(rule, rule, 1).more_in_us, 0);
    }
}

int test_operations(void)
{
    const struct CMUnitTest tests[] = {
        CASE(keys_are_any_bytes_and_never_reach_each_other),
        CASE(an_empty_or_overlong_key_is_an_error_and_no_free_pass),
        CASE(a_peek_answers_as_a_take_would_and_changes_nothing),
        CASE(giving_back_to_a_new_key_banks_nothing),
        CASE(giving_back_lowers_the_count_but_not_below_zero),
        CASE(a_window_keeps_its_close_at_zero),
        CASE(a_log_gives_back_its_newest_hits),
        CASE(only_a_bucket_needs_its_rule_to_give_back),
        CASE(clear_forgets_one_key_under_every_rule),
        CASE(purge_releases_only_what_has_expired),
        CASE(a_flood_of_new_keys_never_unlocks_an_old_one),
        CASE(a_batch_is_its_takes_in_order_each_with_its_own_outcome),
        CASE(policies_share_no_counts),
        CASE(editing_a_policy_keeps_its_counts),
        CASE(a_shadow_policy_reports_refusals_but_neither_refuses_nor_waits),
        CASE(more_in_is_the_time_until_used_next_falls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
