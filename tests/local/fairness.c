/* Who gets the room in a store that cannot grow. */
#include "local/fixture.h"

#include <string.h>

static const ration_policy *api, *login, *search;

static ration_store *open_file(const char *sizes)
{
    *test_clock() = START_US;
    return open_store(text_of("%s?max_size=0&%s", scratch_path(), sizes));
}

/* Offers `count` new keys, and tells how many found room. A NULL policy is the plain rules. */
static int offer(ration_store *store, const ration_policy *policy, int count)
{
    static int64_t serial;
    ration_rule rule = *rule_of("5/h");
    int found_room = 0;
    for (int i = 0; i < count; i++, serial++) {
        ration_request request = ration_policy_request(policy, &serial, sizeof serial);
        ration_result result;
        ration_status status =
            policy != NULL
                ? ration_request_take(store, &request, &result, &test_error)
                : ration_take(store, &serial, sizeof serial, &rule, 1, &result, &test_error);
        assert_true(status == RATION_OK || status == RATION_FULL);
        found_room += status == RATION_OK;
    }
    return found_room;
}

static void a_flood_under_one_policy_leaves_the_others_a_twentieth(void **unused)
{
    (void)unused;
    const int sizes[] = {1, 20, 1000, 16384, 50000};
    for (size_t i = 0; i < 2 * sizeof sizes / sizeof *sizes; i++) {
        int keys = sizes[i / 2];
        const ration_policy *flooded = i % 2 == 0 ? api : NULL;
        ration_store *store = open_file(text_of("keys=%d", keys));
        assert_in_range(offer(store, flooded, keys * 3 / 2 + 1), keys, keys * 1.1);
        int twentieth = (keys + 19) / 20;
        assert_int_equal(offer(store, login, twentieth / 2), twentieth / 2);
        *test_clock() += RATION_MINUTE;
        assert_int_equal(offer(store, flooded, keys / 10 + 1), 0);
        twentieth -= twentieth / 2;
        assert_int_equal(offer(store, i % 2 == 0 ? NULL : api, twentieth), twentieth);
        assert_sound_and_leakless(store);
        ration_close(store);
    }
}

/* Its clients come and go, and hold 36% of the store. The flood offers ten times as many. */
static void a_steady_policy_loses_no_client_to_a_flood(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=20000");
    int flood_accepted = 0;
    for (int minute = 0; minute < 180; minute++, *test_clock() += RATION_MINUTE) {
        if (minute >= 60)
            flood_accepted += offer(store, api, 1200);
        assert_int_equal(offer(store, login, 120), 120);
    }
    assert_in_range(flood_accepted, 20000, 32000);
    ration_close(store);
}

static void the_policy_that_holds_most_is_turned_away_first_whoever_came_last(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=1000");
    assert_int_equal(offer(store, search, 200) + offer(store, api, 700), 900);
    assert_int_equal(offer(store, login, 100), 100);
    assert_in_range(offer(store, api, 100), 0, 40);
    assert_int_equal(offer(store, search, 25) + offer(store, login, 25), 50);
    assert_int_equal(offer(store, api, 100), 0);
    ration_close(store);
}

static void a_small_policy_has_room_after_floods_and_their_penalties(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=8000&log_space=0");
    const ration_policy *strict[3];
    for (int i = 0; i < 3; i++)
        strict[i] = policy_of(text_of("strict%d", i), "limits = 1/h\npenalty = 1h");
    for (int i = 0; i < 2 * 3 * 4000; i++)
        (void)try_policy(store, strict[i % 3], text_of("%d", i / 3 % 4000), &(ration_result){0});
    assert_int_equal(offer(store, login, 150), 150);
    offer(store, api, 4000);
    assert_int_equal(offer(store, search, 5), 5);
    ration_close(store);
}

static void a_key_of_the_flood_that_is_live_is_not_turned_away(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=1000");
    const ration_policy *two = policy_of("two", "limits = 5/s, 20/h");
    ration_result result;
    assert_ok(try_policy(store, two, "live", &result));
    int accepted = 1;
    for (int second = 0; second < 30; second++) {
        *test_clock() += S;
        offer(store, two, 600);
        assert_ok(try_policy(store, two, "live", &result));
        accepted += result.accepted;
    }
    assert_int_equal(accepted, 20);
    ration_close(store);
}

static void room_comes_back_when_a_flood_is_cleared_or_expires(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=1000");
    assert_int_equal(offer(store, api, 2000), 1000);
    assert_ok(ration_clear_policy(store, api, NULL, &test_error));
    assert_int_equal(offer(store, login, 2000), 1000);
    assert_int_equal(offer(store, api, 50), 50);
    *test_clock() += RATION_HOUR;
    assert_int_equal(offer(store, search, 2000), 1000);
    assert_int_equal(offer(store, login, 50), 50);
    ration_close(store);
}

static void assert_has_leases(ration_store *store, int count)
{
    const ration_policy *jobs = policy_of("jobs", "limits = 3 concurrent lease=1h");
    for (int i = 0; i < count; i++) {
        const char *key = text_of("%d", i);
        ration_request request = ration_policy_request(jobs, key, strlen(key));
        request.receipt = &(ration_receipt){{0}};
        ration_result result;
        assert_ok(ration_request_take(store, &request, &result, &test_error));

        assert_true(result.accepted && !result.degraded);
    }
}

static bool count_blocks(void *counts, const ration_block_entry *entry)
{
    assert_true(entry->key_len < 300);
    ((int *)counts)[entry->key == NULL ? 0 : entry->key_len == 6 ? 2 : 1]++;
    return true;
}

static void the_text_of_penalties_is_short_and_gives_way_first(void **unused)
{
    (void)unused;
    ration_store *store = open_file("log_space=256K");
    const ration_policy *strict = policy_of("strict", "limits = 1/h\npenalty = 1h");
    assert_ok(ration_block(store, strict, "banned", 6, RATION_HOUR, NULL, &test_error));
    char key[4001] = {0};
    memset(key, 'x', sizeof key - 1);
    for (int i = 0; i < 2 * 4096; i++) {
        ration_result result;
        memcpy(key, text_of("%05d", i / 2), 5);
        assert_ok(try_policy(store, strict, key, &result));
        assert_true(result.penalized == (i % 2 == 1) && !result.degraded);
    }
    *test_clock() += S;
    assert_has_leases(store, 1700);
    int counts[3] = {0};
    assert_ok(ration_list_blocks(store, strict, count_blocks, counts, &test_error));
    assert_true(counts[0] + counts[1] == 4096 && counts[2] == 1);
    assert_sound_and_leakless(store);
    ration_close(store);
}

static void flood_the_log_space(ration_store *store, const ration_policy *policy)
{
    for (int i = 0; i < 6000; i++, *test_clock() += 1)
        assert_ok(try_policy(store, policy, text_of("flood %d", i / 2), &(ration_result){0}));
}

/* Takes at three quarters of the rate that the policy allows, and tells how many takes were
 * refused. */
static int refusals_of_a_calm_client(ration_store *store, const ration_policy *policy)
{
    int refusals = 0;
    for (int i = 0; i < 200; i++, *test_clock() += 2 * S / 15) {
        ration_result result;
        assert_ok(try_policy(store, policy, "calm", &result));
        assert_false(result.blocked);
        assert_int_equal(result.degraded, !result.accepted);
        assert_int_equal(result.cause, result.accepted ? RATION_OK : RATION_FULL);
        refusals += !result.accepted;
    }
    return refusals;
}

static void a_flood_of_logs_leaves_log_space_to_the_others(void **unused)
{
    (void)unused;
    ration_store *store = open_file("log_space=64K");
    flood_the_log_space(store, policy_of("flood", "limits = 5/h sliding"));
    assert_int_equal(
        refusals_of_a_calm_client(store, policy_of("calm", "limits = 20/2s sliding\npenalty = 1h")),
        0);
    assert_has_leases(store, 30);
    ration_close(store);
}

static void a_refusal_by_a_folded_log_is_degraded_and_no_offence(void **unused)
{
    (void)unused;
    const ration_policy *calm = policy_of("calm", "limits = 20/2s sliding\npenalty = 1h");
    for (int size = 0; size <= 128; size += 128) {
        ration_store *store = open_file(text_of("log_space=%d", size));
        assert_in_range(refusals_of_a_calm_client(store, calm), 1, 100);
        ration_close(store);
    }
}

static void a_receipt_that_is_finished_gives_its_room_back(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=10&log_space=1K");
    ration_limit limit = {"k", 1, *rule_of("1000000000 microusd/month calendar")};
    ration_request request = {.limits = &limit, .limit_count = 1, .cost = 1};
    ration_group *groups[2];
    for (int i = 0; i < 2; i++)
        assert_ok(ration_group_new(store, &request, 1, &groups[i], &test_error));
    ration_action take = {.operation = RATION_TAKE,
                          .flags = RATION_RECEIPT,
                          .costs = &(ration_cost){"microusd", 5},
                          .cost_count = 1};
    /* The first stays open. */
    for (int i = 0; i < 3000; i++, *test_clock() += 1) {
        assert_ok(ration_group_run(groups[i > 0], &take));
        if (i > 0)
            assert_ok(ration_group_run(groups[1], &(ration_action){.operation = RATION_FINISH}));
    }
    assert_in_range(stats_of(store).log_space_used, 128, 256);
    ration_result result;
    assert_ok(ration_peek(store, "k", 1, &limit.rule, 1, &result, &test_error));
    assert_int_equal(result.used, 15000);
    for (int i = 0; i < 2; i++)
        ration_group_free(groups[i]);
    ration_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flood_under_one_policy_leaves_the_others_a_twentieth),
        cmocka_unit_test(a_steady_policy_loses_no_client_to_a_flood),
        cmocka_unit_test(the_policy_that_holds_most_is_turned_away_first_whoever_came_last),
        cmocka_unit_test(a_small_policy_has_room_after_floods_and_their_penalties),
        cmocka_unit_test(a_key_of_the_flood_that_is_live_is_not_turned_away),
        cmocka_unit_test(room_comes_back_when_a_flood_is_cleared_or_expires),
        cmocka_unit_test(the_text_of_penalties_is_short_and_gives_way_first),
        cmocka_unit_test(a_flood_of_logs_leaves_log_space_to_the_others),
        cmocka_unit_test(a_refusal_by_a_folded_log_is_degraded_and_no_offence),
        cmocka_unit_test(a_receipt_that_is_finished_gives_its_room_back),
    };
    api = policy_of("api", "limits = 5/h");
    login = policy_of("login", "limits = 5/h");
    search = policy_of("search", "limits = 5/h");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
