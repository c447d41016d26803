/* Counting, listing and clearing a policy's keys, among whatever else the database holds. */
#include "redis/fixture.h"
#include "store/redis/link/eval.h"

static uint64_t count_keys(const ration_policy *policy)
{
    uint64_t count;
    assert_ok(ration_count_keys(store, &policy, 1, &count, &test_error));
    return count;
}

static uint64_t clear_policy(const ration_policy *policy)
{
    uint64_t cleared;
    assert_ok(ration_clear_policy(store, policy, &cleared, &test_error));
    return cleared;
}

static void marks_in_a_prefix_match_only_themselves(void **state)
{
    (void)state;
    static const char *const prefixes[] = {"a*:", "a%3F:", "[ab]c:", "a\\:", "ac:", "a::"};
    enum { PREFIXES = sizeof prefixes / sizeof *prefixes };
    ration_request request = policy_request("k", "limits = 9/h");
    for (size_t i = 0; i < PREFIXES; i++) {
        use_store(text_of("&prefix=%s", prefixes[i]));
        take_request(request);
    }
    for (size_t i = 0; i < PREFIXES; i++) {
        use_store(text_of("&prefix=%s", prefixes[i]));
        assert_int_equal(count_keys(request.policy), 1);
        assert_int_equal(clear_policy(request.policy), 1);
    }
}

static void a_key_that_looks_like_a_policys_is_left_alone(void **state)
{
    (void)state;
    const char *key = "k~ration~v1:p:000000";
    take(key, "9/h counter");
    take(key, "9/h bucket");
    const ration_policy *policy = policy_request("k", "limits = 9/h").policy;
    const ration_policy *twice[] = {policy, policy};
    take_request(ration_policy_request(policy, key, strlen(key)));
    uint64_t counts[2];
    assert_ok(ration_count_keys(store, twice, 2, counts, &test_error));
    assert_true(counts[0] == 1 && counts[1] == 1);
    assert_int_equal(clear_policy(policy), 1);
    assert_string_equal(redis_text(server, "DBSIZE"), "2");
}

static char longest_key[RATION_MAX_KEY_LEN];

static bool tick_off(void *listed, const ration_block_entry *entry)
{
    assert_string_equal(entry->policy, "p");
    assert_int_equal(entry->key_len, sizeof longest_key);
    assert_memory_equal((const char *)entry->key + 1, longest_key + 1, sizeof longest_key - 1);
    assert_int_equal(entry->ends_in_us, RATION_HOUR);
    ((int *)listed)[*(const uint8_t *)entry->key]++;
    return true;
}

static void blocks_of_the_longest_keys_are_listed_once_each_byte_for_byte(void **state)
{
    (void)state;
    const ration_policy *policy = policy_request("k", "limits = 9/h").policy;
    for (size_t i = 0; i < sizeof longest_key; i++)
        longest_key[i] = (char)(i % 3 == 0 ? i / 3 : 0);
    for (int first = 0; first < 256; first++) {
        longest_key[0] = (char)first;
        assert_ok(ration_block(store, policy, longest_key, sizeof longest_key, RATION_HOUR, NULL,
                               &test_error));
    }
    int listed[256] = {0};
    assert_ok(ration_list_blocks(store, NULL, tick_off, listed, &test_error));
    for (size_t i = 0; i < 256; i++)
        assert_int_equal(listed[i], 1);
}

static void a_large_policy_is_walked_from_the_client_in_many_pages(void **state)
{
    (void)state;
    enum { KEYS = 5120 };
    const ration_policy *policy = policy_request("k", "limits = 9/h").policy;
    for (int i = 0; i < KEYS; i++)
        take_request(ration_policy_request(policy, &i, sizeof i));
    redis_text(server, "DEBUG POPULATE %d", KEYS);
    assert_int_equal(count_keys(policy), KEYS);
    assert_true(calls_of(server, "scan") >= 2 * KEYS / 300);
    assert_int_equal(clear_policy(policy), KEYS);
    assert_string_equal(redis_text(server, "SCRIPT EXISTS %s", scan_script.sha1), "0");
    assert_string_equal(redis_text(server, "DBSIZE"), text_of("%d", KEYS));
}

static void a_damaged_key_is_counted_and_cleared(void **state)
{
    (void)state;
    ration_request request = policy_request("k", "limits = 9/h");
    take_request(request);
    redis_text(server, "SET %s text", redis_text(server, "KEYS *"));
    assert_int_equal(count_keys(request.policy), 1);
    assert_int_equal(clear_policy(request.policy), 1);
    assert_true(take_request(request).accepted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test(marks_in_a_prefix_match_only_themselves),
        test(a_key_that_looks_like_a_policys_is_left_alone),
        test(blocks_of_the_longest_keys_are_listed_once_each_byte_for_byte),
        test(a_large_policy_is_walked_from_the_client_in_many_pages),
        test(a_damaged_key_is_counted_and_cleared),
    };
    use_rig((struct redis_plan){.shape = "redis"});
    return cmocka_run_group_tests(tests, NULL, stop_rig);
}
