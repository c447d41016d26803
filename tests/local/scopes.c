/* Policies in one store: the room that each is left, and counting and clearing their keys. */
#include "local/fixture.h"

#include <string.h>

static const ration_policy *api, *login, *search;

static ration_store *open_file(int keys)
{
    *test_clock() = START_US;
    return open_store(text_of("%s?keys=%d&log_space=1M&max_size=0", scratch_path(), keys));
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
    const int sizes[] = {1, 20, 1000, 16384, 100000};
    for (size_t i = 0; i < 2 * sizeof sizes / sizeof *sizes; i++) {
        int keys = sizes[i / 2];
        const ration_policy *flooded = i % 2 == 0 ? api : NULL;
        ration_store *store = open_file(keys);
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

static void the_reserve_is_kept_from_the_largest_whoever_came_last(void **unused)
{
    (void)unused;
    ration_store *store = open_file(1000);
    assert_int_equal(offer(store, search, 200), 200);
    assert_int_equal(offer(store, api, 700), 700);
    assert_int_equal(offer(store, login, 100), 100);
    assert_int_equal(offer(store, api, 100), 0);
    assert_int_equal(offer(store, search, 25) + offer(store, login, 25), 50);
    ration_close(store);
}

static void a_key_of_the_flood_that_is_live_is_not_turned_away(void **unused)
{
    (void)unused;
    ration_store *store = open_file(1000);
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

static void live_keys_of_the_flood_leave_the_reserve_alone(void **unused)
{
    (void)unused;
    ration_store *store = open_file(1000);
    const ration_policy *two = policy_of("two", "limits = 5/s, 20/h");
    ration_result result;
    assert_int_equal(offer(store, login, 200), 200);
    for (int i = 0; i < 400; i++)
        assert_ok(try_policy(store, two, text_of("%d", i), &result));
    *test_clock() += S;
    offer(store, two, 1000);
    int accepted = 0;
    for (int i = 0; i < 400; i++) {
        assert_ok(try_policy(store, two, text_of("%d", i), &result));
        accepted += result.accepted;
    }
    assert_in_range(accepted, 60, 399);
    assert_int_equal(offer(store, login, 100), 50);
    ration_close(store);
}

static void the_blame_moves_to_the_next_flood(void **unused)
{
    (void)unused;
    ration_store *store = open_file(1000);
    assert_int_equal(offer(store, api, 2000), 1000);
    assert_ok(ration_clear_policy(store, api, NULL, &test_error));
    assert_int_equal(offer(store, login, 2000), 1000);
    assert_int_equal(offer(store, api, 50), 50);
    *test_clock() += RATION_HOUR;
    assert_int_equal(offer(store, search, 2000), 1000);
    assert_int_equal(offer(store, login, 50), 50);
    ration_close(store);
}

static void add_keys_with_receipts(ration_store *store, const ration_policy *policy, int count,
                                   ration_receipt *last)
{
    for (int i = 0; i < count; i++) {
        const char *key = text_of("key %d", i);
        ration_request request = ration_policy_request(policy, key, strlen(key));
        request.receipt = last;
        ration_result result;
        assert_ok(ration_request_take(store, &request, &result, &test_error));
    }
}

static void count_and_clear(ration_store *store)
{
    const ration_policy *several = policy_of("several", "limits = 5/s, 9/h sliding, 9/day bucket");
    ration_receipt receipt;
    add_keys_with_receipts(store, login, 300, &receipt);
    add_keys_with_receipts(store, several, 1000, &receipt);
    offer(store, NULL, 100);
    *test_clock() += 2 * S;

    const ration_policy *policies[] = {several, api, login, several};
    uint64_t counts[4];
    assert_ok(ration_count_keys(store, policies, 4, counts, &test_error));
    assert_memory_equal(counts, ((uint64_t[]){1000, 0, 300, 1000}), sizeof counts);

    uint64_t cleared;
    assert_ok(ration_clear_policy(store, several, &cleared, &test_error));
    assert_int_equal(cleared, 1000);
    assert_int_equal(keys_under(store, several), 0);
    assert_int_equal(stats_of(store).live_keys, 2 * 300 + 100);
    assert_int_equal(stats_of(store).log_space_used, 300 * 128);
    assert_int_equal(used_under(store, login, "key 7"), 1);

    ration_result result;
    assert_ok(try_policy(store, several, "key 999", &result));
    ration_request request = ration_policy_request(several, "key 999", 7);
    request.receipt = &receipt;
    assert_ok(ration_request_give_back(store, &request, NULL, &test_error));
    assert_int_equal(used_under(store, several, "key 999"), 1);

    *test_clock() += RATION_HOUR;
    assert_int_equal(keys_under(store, login), 0);
    assert_sound_and_leakless(store);
    ration_close(store);
}

static void each_key_counts_once_and_a_clear_frees_one_policys_room(void **unused)
{
    (void)unused;
    count_and_clear(open_file(20000));
    count_and_clear(open_store("memory:"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flood_under_one_policy_leaves_the_others_a_twentieth),
        cmocka_unit_test(the_reserve_is_kept_from_the_largest_whoever_came_last),
        cmocka_unit_test(a_key_of_the_flood_that_is_live_is_not_turned_away),
        cmocka_unit_test(live_keys_of_the_flood_leave_the_reserve_alone),
        cmocka_unit_test(the_blame_moves_to_the_next_flood),
        cmocka_unit_test(each_key_counts_once_and_a_clear_frees_one_policys_room),
    };
    api = policy_of("api", "limits = 5/h");
    login = policy_of("login", "limits = 5/h");
    search = policy_of("search", "limits = 5/h");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
