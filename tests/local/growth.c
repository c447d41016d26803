/* Enlarging a store file while it is in use. */
#include "local/fixture.h"
#include "local/workload.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define RULE_COUNT 3

static const char *const rules[RULE_COUNT] = {"9/900d", "9/900d sliding", "9/900d bucket"};
static char path[256];

static ration_store *open_new(const char *options)
{
    snprintf(path, sizeof path, "%s", scratch_path());
    *test_clock() = START_US;
    return open_store(text_of("%s?%s&timeout=1min", path, options));
}

/* Two hits for each key, so that logs have chunks. */
static void add_keys(ration_store *store, int from, int to)
{
    for (int i = 2 * from; i < 2 * to; i++, *test_clock() += 1)
        assert_true(take(store, text_of("kept %d", i / 2), rules[i / 2 % RULE_COUNT], 1).accepted);
}

static void assert_keys_kept(ration_store *store, int count)
{
    for (int i = 0; i < count; i++)
        assert_int_equal(used(store, text_of("kept %d", i), rules[i % RULE_COUNT]), 2);
}

static void a_handle_goes_on_through_growth_that_another_makes(void **unused)
{
    (void)unused;
    ration_store *store = open_new("keys=1&log_space=0");
    ration_store *idle = open_store(path);
    ration_store *resizer = open_store(path);
    int count = 0;
    for (int keys = 10; keys <= 100000; count = keys, keys *= 10) {
        assert_ok(ration_resize(resizer, keys, keys * 24, &test_error));
        add_keys(store, count, keys);
        assert_int_equal(stats_of(store).capacity, keys);
    }
    assert_keys_kept(idle, count);
    assert_int_equal(stats_of(idle).log_space, 4 << 20);
    assert_sound_and_leakless(idle);
    ration_close(resizer);
    ration_close(idle);
    ration_close(store);
}

static void either_size_grows_alone_and_neither_shrinks(void **unused)
{
    (void)unused;
    ration_store *store = open_new("keys=30&log_space=1K");
    add_keys(store, 0, 30);
    assert_ok(ration_resize(store, 0, 3000, &test_error));
    assert_true(stats_of(store).capacity == 30 && stats_of(store).log_space == 4096);
    assert_ok(ration_resize(store, 31, 0, &test_error));
    assert_ok(ration_resize(store, 31, 3000, &test_error));
    assert_error(ration_resize(store, 30, 8192, &test_error), RATION_INVALID, "cannot shrink");
    assert_error(ration_resize(store, 99, 2048, &test_error), RATION_INVALID, "cannot shrink");
    assert_error(ration_resize(store, 1000000001, 0, &test_error), RATION_INVALID, "at most");
    assert_error(ration_resize(store, 0, UINT64_MAX, &test_error), RATION_INVALID, "at most");
    assert_true(stats_of(store).capacity == 31 && stats_of(store).log_space == 4096);
    assert_keys_kept(store, 30);
    ration_close(store);

    store = open_store("memory:");
    assert_ok(ration_resize(store, 1000, 0, &test_error));
    ration_close(store);
}

static void opening_with_larger_sizes_enlarges_and_leaves_time_alone(void **unused)
{
    (void)unused;
    snprintf(path, sizeof path, "%s", scratch_path());
    /* Far behind the system's clock, by which every key would have expired. */
    *test_clock() = 0;
    ration_store *store = open_store(text_of("%s?keys=30&log_space=1K", path));
    add_keys(store, 0, 30);
    ration_close(open_store(text_of("%s?keys=20&log_space=64K", path)));
    ration_close(open_store(text_of("%s?keys=300", path)));
    assert_true(stats_of(store).capacity == 300 && stats_of(store).log_space == 65536);
    add_keys(store, 30, 300);
    assert_keys_kept(store, 300);
    ration_close(store);
}

static void a_store_that_is_full_to_the_brim_grows_by_any_step(void **unused)
{
    (void)unused;
    ration_store *store = open_new("keys=16383&log_space=0");
    const ration_policy *policies[] = {policy_of("first", "limits = 5/h"),
                                       policy_of("second", "limits = 5/h")};
    ration_result result;
    for (int i = 0; i < 40000; i++)
        (void)try_policy(store, policies[i / 20000], text_of("%d", i), &result);
    uint64_t live_keys = stats_of(store).live_keys;
    assert_true(live_keys > 17000);
    for (uint64_t keys = 16384; keys < 16384 + 20; keys++)
        assert_ok(ration_resize(store, keys, 0, &test_error));
    assert_int_equal(stats_of(store).live_keys, live_keys);
    assert_sound_and_leakless(store);
    ration_close(store);
}

static struct {
    atomic_int stop;
    _Atomic int64_t takes[RULE_COUNT];
} * shared;

static const char *const tally_rules[RULE_COUNT] = {"2000000000/900d", "2000000000/900d sliding",
                                                    "1/900d bucket burst=25"};

/* Each take has limits in several shards, so that it holds some that are split and some not. */
static int take_until_stopped(void *store)
{
    uint64_t seed = (uint64_t)getpid() ^ (uintptr_t)&seed;
    while (!shared->stop) {
        int tally = (int)random_below(&seed, RULE_COUNT);
        ration_limit limits[4];
        for (int i = 0; i < 4; i++)
            limits[i] = (ration_limit){.key = &"abcdefghijkl"[tally * 4 + (i + seed) % 4],
                                       .key_len = 1,
                                       .rule = *rule_of(tally_rules[tally])};
        ration_request request = {.limits = limits, .limit_count = 4, .cost = 1};
        ration_result result;
        assert_ok(ration_request_take(store, &request, &result, &test_error));
        shared->takes[tally] += result.accepted;
        *test_clock() += random_below(&seed, 1000) == 0 ? 100000 : 0;
        assert_ok(workload_step(store, random_below(&seed, UINT64_MAX), 200, &test_error));
    }
    return 0;
}

static void *take_in_thread(void *store)
{
    take_until_stopped(store);
    return NULL;
}

static int open_larger(void *keys)
{
    ration_close(open_store(text_of("%s?keys=%d&timeout=1min", path, *(int *)keys)));
    return 0;
}

static void no_count_is_lost_while_processes_and_threads_take(void **unused)
{
    (void)unused;
    ration_store *store = open_new("keys=20000&log_space=32M");
    shared = shared_memory(sizeof *shared);
    add_keys(store, 0, 9000);
    pid_t takers[] = {child_start(take_until_stopped, store),
                      child_start(take_until_stopped, store)};
    for (int keys = 30000; keys < 200000; keys = keys * 3 / 2) {
        pid_t racers[] = {child_start(open_larger, &keys), child_start(open_larger, &keys)};
        assert_ok(ration_verify(store, &test_error));
        assert_int_equal(child_wait(racers[0]) + child_wait(racers[1]), 0);
    }
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, take_in_thread, store);
    assert_ok(ration_resize(store, 400000, 64 << 20, &test_error));
    shared->stop = 1;
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(child_wait(takers[i]), 0);
    }
    for (int i = 0; i < 4 * RULE_COUNT; i++) {
        assert_true(shared->takes[i / 4] > 0);
        assert_int_equal(used(store, text_of("%c", 'a' + i), tally_rules[i / 4]),
                         shared->takes[i / 4]);
    }
    assert_keys_kept(store, 9000);
    *test_clock() += 24000 * RATION_DAY;
    assert_sound_and_leakless(store);
    ration_close(store);
}

static void assert_unchanged_by_failure(ration_store *store, const char *file, const char *words)
{
    struct image before = image_read(file);
    assert_error(ration_resize(store, 200000, 1 << 20, &test_error), RATION_UNAVAILABLE, words);
    ration_store *larger;
    assert_error(ration_open(text_of("%s?keys=200000", file), NULL, &larger, &test_error),
                 RATION_UNAVAILABLE, words);
    struct image after = image_read(file);
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.bytes + 4096, before.bytes + 4096, before.size - 4096);
    assert_int_equal(format_of(file), 1);
    assert_int_equal(stats_of(store).capacity, 300);
    free(before.bytes);
    free(after.bytes);
}

static int run_out_of_room(void *unused)
{
    (void)unused;
    char file[300];
    snprintf(file, sizeof file, "%s/store", path);
    mount_private(path, "3M");
    create_file(file, 1, 300, 1, 65536);
    ration_store *store = open_store(file);
    add_keys(store, 0, 300);
    assert_unchanged_by_failure(store, file, "No space left");
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, RLIM_INFINITY});
    assert_unchanged_by_failure(store, file, "too large");
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});

    /* Together these would not fit, had each not given back the slots before it. */
    for (uint64_t keys = 25000; keys <= 30000; keys += 1000)
        assert_ok(ration_resize(store, keys, 0, &test_error));
    ration_close(open_store(file));
    struct stat status;
    assert_int_equal(stat(file, &status), 0);
    assert_in_range(status.st_blocks * 512, stats_of(store).size, 30000 * 48);
    assert_keys_kept(store, 300);
    return 0;
}

static void a_full_disk_leaves_the_store_as_it_was_and_old_slots_are_given_back(void **unused)
{
    (void)unused;
    snprintf(path, sizeof path, "%s", scratch_path());
    assert_int_equal(mkdir(path, 0700), 0);
    assert_int_equal(child_wait(child_start(run_out_of_room, NULL)), 0);
}

static void a_copy_of_an_enlarged_file_opens_whole(void **unused)
{
    (void)unused;
    ration_store *store = open_new("keys=30&log_space=1K");
    add_keys(store, 0, 30);
    assert_ok(ration_resize(store, 20000, 65536, &test_error));
    add_keys(store, 30, 900);
    ration_close(store);
    struct image image = image_read(path);
    snprintf(path, sizeof path, "%s", scratch_path());
    image_write(path, (struct image){image.bytes, image.size - 1});
    assert_error(ration_open(path, NULL, &store, &test_error), RATION_DAMAGED, "truncated");
    image.bytes[65536 + 8] ^= 1;
    image_write(path, image);
    assert_error(ration_open(path, NULL, &store, &test_error), RATION_DAMAGED, "its growth");
    image.bytes[65536 + 8] ^= 1;
    image_write(path, image);
    store = open_store(path);
    assert_keys_kept(store, 900);
    assert_sound_and_leakless(store);
    ration_close(store);
    free(image.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handle_goes_on_through_growth_that_another_makes),
        cmocka_unit_test(either_size_grows_alone_and_neither_shrinks),
        cmocka_unit_test(opening_with_larger_sizes_enlarges_and_leaves_time_alone),
        cmocka_unit_test(a_store_that_is_full_to_the_brim_grows_by_any_step),
        cmocka_unit_test(no_count_is_lost_while_processes_and_threads_take),
        cmocka_unit_test(a_full_disk_leaves_the_store_as_it_was_and_old_slots_are_given_back),
        cmocka_unit_test(a_copy_of_an_enlarged_file_opens_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
