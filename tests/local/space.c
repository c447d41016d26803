/* How much a local store holds, and what it does when it may not grow. */
#include "local/fixture.h"

#include "store/local/table/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ration_store *open_file(const char *options)
{
    *test_clock() = START_US;
    return open_store(text_of("%s?max_size=0&%s", scratch_path(), options));
}

static ration_status try_take(ration_store *store, const char *key, const char *rule)
{
    ration_result result;
    ration_status status =
        ration_take(store, key, strlen(key), rule_of(rule), 1, &result, &test_error);
    assert_int_equal(result.accepted, status == RATION_OK);
    return status;
}

/* Adds keys until the store says that it is full. */
static int fill(ration_store *store, const char *stem, const char *rule)
{
    int count = 0;
    while (try_take(store, text_of("%s %d", stem, count), rule) == RATION_OK)
        count++;
    assert_int_equal(test_error.status, RATION_FULL);
    return count;
}

static void a_full_store_evicts_nobody_and_says_full(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=1000");
    take(store, "A", "5/h", 5);
    for (int i = 0; i < 10000; i++) {
        ration_status status = try_take(store, text_of("key %d", i), "5/h");
        assert_error(status, i < 999 ? RATION_OK : RATION_FULL,
                     i < 999 ? NULL : "raise its ?max_size=");
    }
    assert_false(take(store, "A", "5/h", 1).accepted);
    assert_true(take(store, "key 0", "5/h", 1).accepted);
    ration_close(store);
}

static void a_store_holds_what_it_was_made_for_and_expiry_makes_room(void **unused)
{
    (void)unused;
    const int sizes[] = {1, 2, 16383, 16384, 100000};
    const char *rules[] = {"5/h", "5/h sliding", "5/h bucket"};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        ration_store *store = open_file(text_of("keys=%d&log_space=0", sizes[i]));
        for (size_t r = 0; r < 3; r++, *test_clock() += RATION_HOUR) {
            int count = fill(store, rules[r], rules[r]);
            assert_in_range(count, sizes[i], sizes[i] * 1.15);
            assert_int_equal(stats_of(store).live_keys, count);
        }
        assert_int_equal(stats_of(store).capacity, sizes[i]);
        assert_sound_and_leakless(store);
        ration_close(store);
    }
}

static void a_take_of_several_limits_that_finds_no_room_charges_none(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=3");
    take(store, "a", "5/h", 1);
    take(store, "b", "5/h", 1);
    ration_limit limits[3];
    for (size_t i = 0; i < 3; i++)
        limits[i] = (ration_limit){.key = &"acd"[i], .key_len = 1, .rule = *rule_of("5/h")};
    ration_request request = {.limits = limits, .limit_count = 3, .cost = 1};
    ration_result result;
    assert_error(ration_request_take(store, &request, &result, &test_error), RATION_FULL, "full");
    assert_int_equal(used(store, "a", "5/h") + used(store, "c", "5/h") + used(store, "d", "5/h"),
                     1);
    request.limit_count = 2;
    assert_ok(ration_request_take(store, &request, &result, &test_error));
    ration_close(store);
}

/* Offers a log more hits than the log space has room for. */
static void grow_log(ration_store *store, const char *key)
{
    int64_t hits = 0;
    for (int i = 0; i < 5000; i++, *test_clock() += 1)
        hits += take(store, key, "1000000/h sliding", 1).accepted;
    assert_true(used(store, key, "1000000/h sliding") >= hits);
}

static void a_huge_log_starves_no_window_or_bucket(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=20000&log_space=64K");
    grow_log(store, "huge");
    for (int i = 0; i < 20; i++)
        grow_log(store, text_of("log %d", i));
    assert_int_equal(stats_of(store).log_space, 65536);
    assert_in_range(stats_of(store).log_space_used, 56000, 65536);
    for (int i = 0; i < 19000; i++)
        assert_true(take(store, text_of("key %d", i), i % 2 ? "5/h" : "5/h bucket", 1).accepted);
    assert_sound_and_leakless(store);
    ration_close(store);
}

static void expired_logs_in_any_shard_make_room_by_themselves(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=100000&log_space=64K");
    grow_log(store, "first");
    assert_int_equal(stats_of(store).log_space_used, 32768);
    for (int i = 0; i < 5; i++) {
        *test_clock() += RATION_HOUR;
        grow_log(store, text_of("later %d", i));
        assert_ok(ration_purge(store, NULL, &test_error));
        assert_int_equal(stats_of(store).log_space_used, 32768);
    }
    ration_close(store);
}

static void a_fragmented_log_space_is_not_full(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=40000&log_space=256K");
    for (int i = 0; i < 2 * 3600; i++, *test_clock() += 1)
        take(store, text_of("key %d", i / 2), "5/h sliding", 1);
    for (int i = 0; i < 3600; i++) {
        const char *key = text_of("key %d", i);
        if (i % 4 != 0)
            assert_ok(ration_clear(store, key, strlen(key), &test_error));
    }
    assert_int_equal(stats_of(store).log_space_used, 900 * 64);
    for (int hit = 0; hit < 4000; hit++, *test_clock() += 1)
        assert_int_equal(take(store, "large", "5000/h sliding", 1).used, hit + 1);
    assert_int_equal(stats_of(store).log_space_used, 900 * 64 + 65536);
    for (int i = 0; i < 3600; i += 4)
        assert_int_equal(used(store, text_of("key %d", i), "5/h sliding"), 2);
    assert_sound_and_leakless(store);
    ration_close(store);
}

/* Has every shard expect an expiry, and tells how many have been swept since the last time. */
static int sweeps_since(ration_store *store)
{
    struct table *table = (struct table *)store;
    int swept = 0;
    for (uint64_t i = 0; i < table->shape.shard_count; i++) {
        struct shard *shard = directory_first_shard(table, i).shard;
        swept += shard->next_expiry_us != 0;
        shard->next_expiry_us = 0;
    }
    return swept;
}

static void a_full_log_space_is_not_searched_for_each_take(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=100000&log_space=16K");
    for (int i = 0; i < 2 * 256; i++, *test_clock() += 1)
        take(store, text_of("key %d", i / 2), "5/h sliding", 1);
    assert_int_equal(stats_of(store).log_space_used, 16384 * 8 / 9 / 64 * 64);
    sweeps_since(store);
    int sweeps = 0;
    for (int i = 0; i < 1000; i++, *test_clock() += 100) {
        ration_result result;
        ration_status status =
            ration_take(store, "key 0", 5, rule_of("5000/h sliding"), 1, &result, &test_error);
        assert_true(status == RATION_OK || status == RATION_FULL);
        sweeps += sweeps_since(store);
    }
    assert_in_range(sweeps, 1, 100);
    ration_close(store);
}

static void a_full_store_is_not_swept_for_each_new_key(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=50000&log_space=0");
    for (int i = 0; i < 70000; i++)
        try_take(store, text_of("key %d", i), "5/h");
    sweeps_since(store);
    int sweeps = 0;
    for (int i = 0; i < 1000; i++, *test_clock() += 10) {
        assert_error(try_take(store, text_of("more %d", i), "5/h"), RATION_FULL, "ration resize");
        sweeps += sweeps_since(store);
    }
    assert_in_range(sweeps, 1, 12);
    ration_close(store);
}

static void a_log_that_quietens_gives_its_space_back(void **unused)
{
    (void)unused;
    ration_store *store = open_file("keys=10");
    for (int i = 0; i < 10000; i++, *test_clock() += 1)
        take(store, "k", "100000/s sliding", 1);
    assert_true(stats_of(store).log_space_used >= 160000);
    for (int i = 0; i < 5; i++, *test_clock() += S / 2)
        take(store, "k", "100000/s sliding", 1);
    assert_true(stats_of(store).log_space_used <= 256);
    ration_close(store);
}

static void a_memory_store_follows_its_live_keys(void **unused)
{
    (void)unused;
    ration_store *store = open_store("memory:");
    for (int i = 0; i < 100000; i++)
        take(store, text_of("key %d", i), "5/h", 1);
    assert_int_equal(stats_of(store).live_keys, 100000);
    uint64_t grown = stats_of(store).size;
    assert_sound_and_leakless(store);
    assert_true(stats_of(store).size < grown / 100);
    ration_close(store);

    store = open_store("memory:");
    for (int i = 0; i < 100000; i++, *test_clock() += S / 100)
        take(store, text_of("key %d", i), "5/s", 1);
    assert_true(stats_of(store).size < grown / 50);
    ration_close(store);
}

static long resident_bytes(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    return strtol(strchr(line, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static void a_purge_gives_a_floods_memory_back_to_the_system(void **unused)
{
    (void)unused;
    ration_store *store = open_store("memory:");
    ration_rule rule = *rule_of("5/h");
    ration_result result;
    for (int flood = 0; flood < 2; flood++) {
        long before = resident_bytes();
        for (int key = 0; key < 300000; key++)
            assert_ok(ration_take(store, &key, sizeof key, &rule, 1, &result, &test_error));
        long size = (long)stats_of(store).size;
        long flooded = resident_bytes();
        assert_true(flooded - before > size / 2);
        *test_clock() += RATION_HOUR;
        assert_ok(ration_purge(store, NULL, &test_error));
        assert_true(flooded - resident_bytes() > size * 3 / 4);
    }
    ration_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_store_evicts_nobody_and_says_full),
        cmocka_unit_test(a_store_holds_what_it_was_made_for_and_expiry_makes_room),
        cmocka_unit_test(a_take_of_several_limits_that_finds_no_room_charges_none),
        cmocka_unit_test(a_huge_log_starves_no_window_or_bucket),
        cmocka_unit_test(expired_logs_in_any_shard_make_room_by_themselves),
        cmocka_unit_test(a_fragmented_log_space_is_not_full),
        cmocka_unit_test(a_full_log_space_is_not_searched_for_each_take),
        cmocka_unit_test(a_full_store_is_not_swept_for_each_new_key),
        cmocka_unit_test(a_log_that_quietens_gives_its_space_back),
        cmocka_unit_test(a_memory_store_follows_its_live_keys),
        cmocka_unit_test(a_purge_gives_a_floods_memory_back_to_the_system),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
