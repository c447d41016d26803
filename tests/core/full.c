/* A key that is live stays limited whatever a store file lacks room for, and whatever the failure
 * policy: here that is `accept`, so a failure would let the take through. */
#include "support/check.h"

#include <string.h>

#define S RATION_SECOND

static ration_store *store;
static ration_config *config;
static int64_t now_us;

static int64_t read_clock(void *unused)
{
    (void)unused;
    return now_us;
}

static void start(const char *sizes, const char *policies)
{
    now_us = S;
    ration_options options = {.now_us = read_clock, .on_failure = RATION_ON_FAILURE_ACCEPT};
    assert_ok(ration_open(text_of("%s?max_size=0&%s", scratch_path(), sizes), &options, &store,
                          &test_error));
    assert_ok(ration_config_parse(policies, strlen(policies), "test", &config, &test_error));
}

static int finish(void **unused)
{
    (void)unused;
    ration_status status = ration_verify(store, &test_error);
    ration_close(store);
    ration_config_free(config);
    return status != RATION_OK;
}

static ration_request request_for(size_t policy, const char *key)
{
    return ration_policy_request(ration_config_describe(config)->policies[policy], key,
                                 strlen(key));
}

static ration_result book(ration_request request)
{
    ration_result result;
    assert_ok(ration_request_book(store, &request, &result, &test_error));
    return result;
}

/* Offers new keys until the store has none of its room left for them. */
static void flood(size_t policy)
{
    static int serial;
    for (int turned_away = 0; turned_away < 50;)
        turned_away += book(request_for(policy, text_of("flood %d", serial++))).degraded;
}

static void a_short_rule_that_has_lapsed_comes_back_in_a_full_store(void **unused)
{
    (void)unused;
    start("keys=1000", "[policy p]\nlimits = 5/s, 20/h\n");
    int passed = book(request_for(0, "k")).accepted;
    for (int second = 0; second < 10; second++) {
        now_us += 2 * S;
        flood(0);
        for (int i = 0; i < 10; i++) {
            ration_result result = book(request_for(0, "k"));
            assert_false(result.degraded);
            passed += result.accepted;
        }
    }
    assert_int_equal(passed, 20);
}

static void live_keys_that_use_up_the_headroom_too_are_refused(void **unused)
{
    (void)unused;
    start("keys=1000", "[policy p]\nlimits = 5/s, 20/h\n");
    for (int i = 0; i < 900; i++, now_us += 2 * S)
        assert_false(book(request_for(0, text_of("%d", i))).degraded);
    int refused = 0;
    for (int i = 0; i < 900; i++) {
        ration_result result = book(request_for(0, text_of("%d", i)));
        assert_int_equal(result.accepted, !result.degraded);
        refused += result.cause == RATION_FULL && result.retry_after_us == S;
    }
    assert_in_range(refused, 1, 800);
}

static void a_booking_goes_without_its_receipt_when_there_is_no_log_space(void **unused)
{
    (void)unused;
    start("log_space=0", "[policy bucket]\nlimits = 20/s bucket burst=1\nwait = 1s\n"
                         "[policy window]\nlimits = 21/s\nwait = 1s\n");
    for (size_t policy = 0; policy < 2; policy++) {
        for (int i = 0; i < 40; i++) {
            ration_receipt receipt;
            ration_request request = request_for(policy, "k");
            request.receipt = &receipt;
            ration_result result = book(request);
            assert_false(result.degraded);
            assert_int_equal(result.accepted, i <= 20);
            assert_int_equal(result.delay_us, policy == 0 && i <= 20 ? i * S / 20 : 0);
            assert_memory_equal(&receipt, &(ration_receipt){0}, sizeof receipt);
        }
    }
}

static void a_log_that_cannot_grow_folds_its_hits_and_is_never_over(void **unused)
{
    (void)unused;
    const char *sizes[] = {"log_space=0", "log_space=128"};
    for (size_t i = 0; i < 2; i++) {
        if (i > 0)
            assert_int_equal(finish(NULL), 0);
        start(sizes[i], "[policy p]\nlimits = 30/h sliding\n");
        int64_t passed_at_us[400];
        int passed = 0;
        for (int minute = 0; minute < 400; minute++, now_us += 50 * S) {
            ration_result result = book(request_for(0, "k"));
            assert_int_equal(result.degraded, !result.accepted);
            assert_true(result.accepted || minute >= 30);
            if (result.accepted)
                passed_at_us[passed++] = now_us;
        }
        assert_true(passed >= 90);
        for (int hit = 30; hit < passed; hit++)
            assert_true(passed_at_us[hit] - passed_at_us[hit - 30] >= RATION_HOUR);
    }
}

static void a_take_that_needs_its_receipt_is_refused_without_room_for_it(void **unused)
{
    (void)unused;
    for (size_t policy = 0; policy < 2; policy++) {
        assert_int_equal(policy > 0 ? finish(NULL) : 0, 0);
        start("log_space=256", "[policy jobs]\nlimits = 100 concurrent\n"
                               "[policy budget]\nlimits = 100 tokens/h\n");
        for (int i = 0; i < 10; i++) {
            ration_request request = request_for(policy, "k");
            request.receipt = &(ration_receipt){0};
            request.costs = &request.cost;
            ration_result result = book(request);
            assert_int_equal(result.accepted, i < 2);
            assert_int_equal(result.cause, i < 2 ? RATION_OK : RATION_FULL);
        }
    }
}

static void a_flood_of_new_keys_still_counts_against_the_limit_that_they_share(void **unused)
{
    (void)unused;
    start("keys=100", "[policy key]\nlimits = 5/h\n[policy visitor]\nlimits = 7/h\n");
    ration_limit limits[] = {{.key = "all", .key_len = 3, .rule = *rule_of("7/h")},
                             {.key_len = 4, .rule = *rule_of("5/h")}};
    book((ration_request){.limits = limits, .limit_count = 1, .cost = 1});
    book(request_for(1, "address"));
    flood(0);
    int passed[2] = {0};
    for (int i = 0; i < 200; i++) {
        ration_result result;
        ration_request requests[] = {request_for(0, text_of("%04d", i)), request_for(1, "address")};
        assert_ok(ration_take_all(store, requests, 2, &result, NULL, &test_error));
        passed[0] += result.accepted;
        /* These take the room that is kept for other scopes than the flood's. */
        assert_ok(
            ration_take(store, text_of("%04d", i), 4, &limits[1].rule, 1, &result, &test_error));
    }
    for (int i = 0; i < 50; i++) {
        limits[1].key = text_of("n%03d", i);
        ration_result result =
            book((ration_request){.limits = limits, .limit_count = 2, .cost = 1});
        assert_int_equal(result.degraded, result.accepted);
        passed[1] += result.accepted;
    }
    assert_int_equal(passed[0], 6);
    assert_int_equal(passed[1], 6);
}

static void receipts_that_are_spent_behind_a_good_one_give_their_space_back(void **unused)
{
    (void)unused;
    start("log_space=16K", "[policy p]\nlimits = 100/h\n");
    ration_receipt receipts[3];
    ration_request request = request_for(0, "k");
    for (int i = 0; i < 5000; i++, now_us++) {
        request.receipt = &receipts[i == 0 ? 2 : i % 2];
        assert_true(book(request).accepted);
        bool refunded = i < 2;
        request.receipt = &receipts[1 - i % 2];
        if (i >= 2)
            assert_ok(ration_request_give_back(store, &request, &refunded, &test_error));
        assert_true(refunded);
    }
    ration_stats stats;
    assert_ok(ration_measure(store, &stats, &test_error));
    assert_in_range(stats.log_space_used, 128, 512);
}

static bool note_block(void *seen, const ration_block_entry *entry)
{
    *(ration_block_entry *)seen = *entry;
    return true;
}

static void a_block_is_kept_in_a_full_store_without_its_text(void **unused)
{
    (void)unused;
    start("keys=1000&log_space=0", "[policy p]\nlimits = 5/h\n");
    const ration_policy *policy = ration_config_describe(config)->policies[0];
    flood(0);
    assert_ok(ration_block(store, policy, "k", 1, RATION_MINUTE, NULL, &test_error));
    assert_true(book(request_for(0, "k")).blocked);
    ration_block_entry seen = {0};
    assert_ok(ration_list_blocks(store, policy, note_block, &seen, &test_error));
    assert_true(seen.key == NULL && seen.ends_in_us == RATION_MINUTE);
}

static int passes_of(ration_request request, int tries)
{
    int passed = 0;
    for (int i = 0; i < tries; i++)
        passed += book(request).accepted;
    return passed;
}

static int new_keys_counted(size_t policy, int tries)
{
    int counted = 0;
    for (int i = 0; i < tries; i++)
        counted += !book(request_for(policy, text_of("new %d", i))).degraded;
    return counted;
}

static void a_full_log_space_turns_off_no_limit_of_a_new_key(void **unused)
{
    (void)unused;
    start("log_space=0", "[policy jobs]\nlimits = 3 concurrent\n"
                         "[policy budget]\nlimits = 5/min, 1000 tokens/min\n"
                         "[policy log]\nlimits = 10000 tokens/min sliding\n");
    for (size_t policy = 0; policy < 3; policy++) {
        ration_request request = request_for(policy, "k");
        request.receipt = policy < 2 ? &(ration_receipt){0} : NULL;
        request.costs = policy == 2 ? &(int64_t){5000} : policy == 1 ? (int64_t[]){1, 1} : NULL;
        assert_in_range(passes_of(request, 100), 0, 2);
    }
}

#define THREE_POLICIES                                                                             \
    "[policy a]\nlimits = 5/h\n[policy b]\nlimits = 5/h\n[policy c]\nlimits = 5/h\n"

/* The take is refused, because that policy has no room. */
static void take_beside_the_first(size_t policy, const char *key)
{
    ration_request requests[] = {request_for(0, key), request_for(policy, key)};
    ration_receipt receipt;
    requests[1].on_failure = RATION_ON_FAILURE_REFUSE;
    requests[1].receipt =
        ration_policy_describe(requests[1].policy)->rules->algorithm == RATION_CONCURRENT ? &receipt
                                                                                          : NULL;
    ration_result result;
    assert_ok(ration_take_all(store, requests, 2, &result, NULL, &test_error));
    assert_true(!result.accepted && result.degraded);
}

static void a_flood_that_is_turned_away_leaves_no_keys_under_other_policies(void **unused)
{
    (void)unused;
    start("keys=1000&log_space=0", "[policy site]\nlimits = 100/h\n"
                                   "[policy a]\nlimits = 1/h\n"
                                   "[policy jobs]\nlimits = 3 concurrent\n");
    flood(1);
    for (int i = 0; i < 400; i++)
        take_beside_the_first(1 + (size_t)i % 2, text_of("%d", i));
    const ration_policy *site = ration_config_describe(config)->policies[0];
    uint64_t live_keys;
    assert_ok(ration_count_keys(store, &site, 1, &live_keys, &test_error));
    assert_int_equal(live_keys, 0);
}

static void a_small_policy_has_room_in_a_store_of_any_size(void **unused)
{
    const int sizes[][2] = {{1, 1}, {20, 1}, {50000, 300}};
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(i > 0 ? finish(unused) : 0, 0);
        start(text_of("keys=%d", sizes[i][0]), THREE_POLICIES);
        for (size_t policy = 0; policy < 2; policy++)
            assert_in_range(new_keys_counted(policy, 2 * sizes[i][0] + 9), 1, 1.1 * sizes[i][0]);
        assert_int_equal(new_keys_counted(2, sizes[i][1]), sizes[i][1]);
    }
}

static void a_shared_limit_that_has_lapsed_comes_back_in_a_flood(void **unused)
{
    (void)unused;
    start("keys=200", THREE_POLICIES);
    ration_limit limits[] = {{.key_len = 6, .rule = *rule_of("5/h")},
                             {.key = "all", .key_len = 3, .rule = *rule_of("10/s")}};
    for (int second = 0; second < 40; second++, now_us += S) {
        ration_result result;
        int passed = 0;
        assert_ok(ration_take(store, text_of("s%05d", second), 6, &limits[0].rule, 1, &result,
                              &test_error));
        for (int i = 0; i < 30; i++) {
            limits[0].key = text_of("%06d", second * 30 + i);
            passed +=
                book((ration_request){.limits = limits, .limit_count = 2, .cost = 1}).accepted;
        }
        assert_int_equal(passed, 10);
    }
}

static void a_flood_leaves_no_receipts_on_the_policies_that_it_is_taken_with(void **unused)
{
    (void)unused;
    start("keys=100",
          "[policy a]\nlimits = 5/h\n[policy b]\nlimits = 9000/h\n[policy c]\nlimits = 9000/h\n");
    ration_result results[3];
    for (int i = 0; i < 1000; i++) {
        ration_result result;
        ration_request requests[] = {request_for(0, text_of("%d", i)), request_for(1, "all"),
                                     request_for(2, "all")};
        assert_ok(ration_take_all(store, requests, 3, &result, results, &test_error));
    }
    assert_true(results[0].degraded && results[1].used == 1000 && results[2].used == 1000);
    ration_stats stats;
    assert_ok(ration_measure(store, &stats, &test_error));
    assert_in_range(stats.log_space_used, 0, 512);
}

static void a_penalty_without_room_says_so_and_an_operator_can_still_block(void **unused)
{
    (void)unused;
    start("keys=1000", "[policy p]\nlimits = 1/h\npenalty = 1d\n");
    assert_int_equal(new_keys_counted(0, 1000), 1000);
    flood(0);
    int degraded = 0;
    for (int i = 0; i < 1000; i++) {
        ration_result result = book(request_for(0, text_of("new %d", i)));
        assert_true(!result.accepted && result.penalized != result.degraded);
        degraded += result.degraded;
    }
    assert_in_range(degraded, 1, 999);
    const ration_policy *policy = ration_config_describe(config)->policies[0];
    assert_ok(ration_block(store, policy, "k", 1, RATION_MINUTE, NULL, &test_error));
    assert_true(book(request_for(0, "k")).blocked);
}

static void a_block_reclaims_log_space_for_its_text(void **unused)
{
    (void)unused;
    start("log_space=1K", "[policy p]\nlimits = 5/s sliding\n");
    for (int i = 0; i < 100; i++, now_us++)
        book(request_for(0, text_of("%d", i / 2)));
    now_us += RATION_HOUR;
    const ration_policy *policy = ration_config_describe(config)->policies[0];
    assert_ok(ration_block(store, policy, "key", 3, RATION_MINUTE, NULL, &test_error));
    ration_block_entry seen = {0};
    assert_ok(ration_list_blocks(store, policy, note_block, &seen, &test_error));
    assert_int_equal(seen.key_len, 3);
}

int main(void)
{
#define CASE(test) cmocka_unit_test_teardown(test, finish)
    const struct CMUnitTest tests[] = {
        CASE(a_short_rule_that_has_lapsed_comes_back_in_a_full_store),
        CASE(live_keys_that_use_up_the_headroom_too_are_refused),
        CASE(a_booking_goes_without_its_receipt_when_there_is_no_log_space),
        CASE(a_log_that_cannot_grow_folds_its_hits_and_is_never_over),
        CASE(a_take_that_needs_its_receipt_is_refused_without_room_for_it),
        CASE(a_flood_of_new_keys_still_counts_against_the_limit_that_they_share),
        CASE(receipts_that_are_spent_behind_a_good_one_give_their_space_back),
        CASE(a_block_is_kept_in_a_full_store_without_its_text),
        CASE(a_full_log_space_turns_off_no_limit_of_a_new_key),
        CASE(a_flood_that_is_turned_away_leaves_no_keys_under_other_policies),
        CASE(a_small_policy_has_room_in_a_store_of_any_size),
        CASE(a_shared_limit_that_has_lapsed_comes_back_in_a_flood),
        CASE(a_flood_leaves_no_receipts_on_the_policies_that_it_is_taken_with),
        CASE(a_penalty_without_room_says_so_and_an_operator_can_still_block),
        CASE(a_block_reclaims_log_space_for_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
