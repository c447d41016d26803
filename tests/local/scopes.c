/* Policies in one store: counting and clearing their keys. */
#include "local/fixture.h"

#include <string.h>

static const ration_policy *api, *login;

static ration_store *open_file(int keys)
{
    *test_clock() = START_US;
    return open_store(text_of("%s?keys=%d&log_space=1M&max_size=0", scratch_path(), keys));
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
    for (int i = 0; i < 100; i++)
        take(store, text_of("%d", i), "5/h", 1);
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
        cmocka_unit_test(each_key_counts_once_and_a_clear_frees_one_policys_room),
    };
    api = policy_of("api", "limits = 5/h");
    login = policy_of("login", "limits = 5/h");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
