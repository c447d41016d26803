/* Stores that grow, by themselves or by hand, while they are in use. */
#include "local/fixture.h"
#include "local/workload.h"

#include "store/local/table/shard.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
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
    ration_store *store = open_new("keys=1&log_space=0&max_size=0");
    ration_store *idle = open_store(path);
    ration_store *resizer = open_store(path);
    int count = 0;
    for (int keys = 10; keys <= 100000; count = keys, keys *= 10) {
        assert_ok(ration_resize(resizer, keys, keys * 32, &test_error));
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

    store = open_new("keys=30&max_size=1G");
    add_keys(store, 0, 300);
    assert_ok(ration_resize(store, 100, 0, &test_error));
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
    ration_store *store = open_new("keys=16383&log_space=0&max_size=0");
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

static ration_store *open_for_takers(void)
{
    ration_store *store = open_new("keys=20000&log_space=64K");
    shared = shared_memory(sizeof *shared);
    add_keys(store, 0, 9000);
    return store;
}

static void outgrow_and_stop_takers(ration_store *store)
{
    add_keys(store, 9000, 12000);
    for (int64_t key = 0; key < 200000; key++)
        assert_ok(ration_take(store, &key, sizeof key, rule_of(rules[0]), 1, &(ration_result){0},
                              &test_error));
    shared->stop = 1;
}

static void assert_no_count_lost(ration_store *store)
{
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

static void no_count_is_lost_while_processes_take(void **unused)
{
    (void)unused;
    ration_store *store = open_for_takers();
    pid_t takers[] = {child_start(take_until_stopped, store),
                      child_start(take_until_stopped, store)};
    for (int keys = 30000; keys < 200000; keys = keys * 3 / 2) {
        pid_t racers[] = {child_start(open_larger, &keys), child_start(open_larger, &keys)};
        assert_ok(ration_verify(store, &test_error));
        assert_int_equal(child_wait(racers[0]) + child_wait(racers[1]), 0);
    }
    outgrow_and_stop_takers(store);
    assert_int_equal(child_wait(takers[0]) + child_wait(takers[1]), 0);
    assert_no_count_lost(store);
}

/* Without other processes, whose locking ThreadSanitizer would not see. */
static void no_count_is_lost_while_threads_take(void **unused)
{
    (void)unused;
    ration_store *store = open_for_takers();
    pthread_t takers[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&takers[i], NULL, take_in_thread, store);
    assert_ok(ration_resize(store, 60000, 0, &test_error));
    outgrow_and_stop_takers(store);
    for (int i = 0; i < 2; i++)
        pthread_join(takers[i], NULL);
    assert_no_count_lost(store);
}

static void a_store_grows_by_itself_from_any_size(void **unused)
{
    (void)unused;
    const char *const sizes[] = {"keys=1&log_space=0", "keys=20000&log_space=64K"};
    for (size_t i = 0; i < 2; i++) {
        ration_store *store = open_new(sizes[i]);
        ration_store *idle = open_store(path);
        add_keys(store, 0, 60000);
        assert_keys_kept(idle, 60000);
        ration_stats stats = stats_of(idle);
        assert_in_range(stats.capacity, 50000, 120000);
        assert_in_range(stats.log_space, 20000 * 64, 20000 * 96);
        /* What it has grown to by itself is no reason to fail a script that asks for less. */
        assert_ok(ration_resize(idle, 30000, 128 << 10, &test_error));
        assert_int_equal(stats.size, size_of(path));
        assert_in_range(stats.size - stats.log_space, 60000 * 32, 60000 * 80);
        assert_sound_and_leakless(idle);
        ration_close(idle);
        ration_close(store);
    }
}

static void keys_that_come_and_go_do_not_make_it_grow(void **unused)
{
    (void)unused;
    ration_store *store = open_new("keys=20000&log_space=2M");
    uint64_t size = stats_of(store).size;
    for (int i = 0; i < 200000; i++, *test_clock() += 40)
        take(store, text_of("%d", i / 2), "5/s sliding", 1);
    assert_int_equal(stats_of(store).size, size);
    ration_close(store);
}

/* Offers new keys until 2,000 have been turned away, and tells how many found room. */
static int flood(ration_store *store)
{
    static int64_t serial;
    ration_rule rule = *rule_of("5/900d");
    int counted = 0;
    for (int turned_away = 0; turned_away < 2000; serial++) {
        ration_result result;
        ration_status status =
            ration_take(store, &serial, sizeof serial, &rule, 1, &result, &test_error);
        assert_true(status == RATION_OK || status == RATION_FULL);
        *(status == RATION_OK ? &counted : &turned_away) += 1;
    }
    return counted;
}

static void the_ceiling_is_kept_in_the_file_and_only_a_hand_goes_past_it(void **unused)
{
    (void)unused;
    ration_close(open_new("keys=100&log_space=4K&max_size=2M"));
    ration_store *store = open_store(path);
    assert_in_range(flood(store), 20000, 60000);
    ration_stats stats = stats_of(store);
    assert_int_equal(stats.max_size, 2 << 20);
    assert_in_range(stats.size, 3 << 19, 2 << 20);
    /* The flood of slots has left log space room to grow. */
    const ration_policy *logs = policy_of("logs", "limits = 900/h sliding");
    for (int hit = 0; hit < 900; hit++, *test_clock() += 1)
        assert_ok(try_policy(store, logs, "k", &(ration_result){0}));
    assert_true(stats_of(store).log_space_used >= 900 * 16);

    ration_close(open_store(text_of("%s?max_size=4M", path)));
    assert_true(flood(store) > 20000);
    assert_in_range(size_of(path), 3 << 20, 4 << 20);
    assert_ok(ration_resize(store, 200000, 0, &test_error));
    stats = stats_of(store);
    assert_true(stats.size > 6 << 20 && stats.max_size == stats.size);
    assert_true(flood(store) > 100000);
    assert_int_equal(size_of(path), stats.size);
    assert_sound_and_leakless(store);
    ration_close(store);

    store = open_new("max_size=1M");
    flood(store);
    assert_in_range(size_of(path), 1 << 19, 1 << 20);
    ration_close(store);
}

static void memory_has_the_same_ceiling(void **unused)
{
    (void)unused;
    ration_store *store = open_store("memory:?max_size=2M");
    take(store, "live", "2/900d", 2);
    assert_in_range(flood(store), 20000, 65000);
    assert_in_range(stats_of(store).size, 1 << 20, 2 << 20);
    assert_false(take(store, "live", "2/900d", 1).accepted);
    const ration_policy *other = policy_of("other", "limits = 5/h");
    for (int i = 0; i < 1000; i++)
        assert_ok(try_policy(store, other, text_of("%d", i), &(ration_result){0}));
    assert_sound_and_leakless(store);
    ration_close(store);

    /* A small chunk costs the heap three times its size. */
    store = open_store("memory:?max_size=2M");
    for (int i = 0; i < 2 * 20000; i++, *test_clock() += 1)
        (void)!ration_take(store, &(int){i / 2}, sizeof i, rule_of("5/h sliding"), 1,
                           &(ration_result){0}, NULL);
    assert_in_range(stats_of(store).log_space_used, (2 << 20) / 10, (2 << 20) / 3);
    ration_close(store);
}

static uint64_t ceiling_of(const char *url)
{
    ration_store *store = open_store(url);
    uint64_t max_size = stats_of(store).max_size;
    ration_close(store);
    return max_size;
}

static int meet_each_limit(void *unused)
{
    (void)unused;
    char url[300];
    snprintf(url, sizeof url, "%s/store?keys=10&log_space=0", path);
    mount_private(path, "8G");
    assert_int_equal(mount("tmpfs", "/sys/fs/cgroup", "tmpfs", 0, NULL), 0);
    assert_int_equal(ceiling_of(url), 1 << 30);
    assert_int_equal(ceiling_of("memory:"), 1 << 30);
    assert_int_equal(mkdir("/sys/fs/cgroup/memory", 0700), 0);
    write_text("/sys/fs/cgroup/memory/memory.limit_in_bytes", "268435456\n");
    write_text("/sys/fs/cgroup/memory.max", "268435456\n");
    assert_int_equal(ceiling_of(url), 128 << 20);
    assert_int_equal(ceiling_of("memory:"), 128 << 20);
    assert_int_equal(mount(NULL, path, NULL, MS_REMOUNT, "size=64M"), 0);
    assert_in_range(ceiling_of(url), 31 << 20, 32 << 20);
    assert_int_equal(mount(NULL, path, NULL, MS_REMOUNT, "size=8M"), 0);
    assert_in_range(ceiling_of(text_of("%s/usual", path)), 3 << 20, 4 << 20);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, RLIM_INFINITY});
    assert_int_equal(ceiling_of(url), 1 << 20);
    return flood(open_store(url)) < 10000;
}

static void in_a_directory_of_its_own(int (*work)(void *))
{
    snprintf(path, sizeof path, "%s", scratch_path());
    assert_int_equal(mkdir(path, 0700), 0);
    assert_int_equal(child_wait(child_start(work, NULL)), 0);
}

static void the_default_ceiling_is_what_the_machine_can_bear(void **unused)
{
    (void)unused;
    in_a_directory_of_its_own(meet_each_limit);
}

static int run_out_of_room(void *unused)
{
    (void)unused;
    char file[300];
    snprintf(file, sizeof file, "%s/store", path);
    mount_private(path, "3M");
    ration_store *store = open_store(text_of("%s?keys=300&log_space=64K&max_size=1G", file));
    add_keys(store, 0, 300);
    uint64_t size = size_of(file);
    assert_error(ration_resize(store, 200000, 0, &test_error), RATION_UNAVAILABLE, "No space left");
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, RLIM_INFINITY});
    assert_error(ration_resize(store, 30000, 0, &test_error), RATION_UNAVAILABLE, "too large");
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});

    FILE *filler = fopen(text_of("%s/filler", path), "w");
    while (fputs("filler", filler) >= 0)
        continue;
    fclose(filler);
    assert_int_equal(flood(store), 0);
    assert_true(size_of(file) == size && stats_of(store).max_size == size);
    add_keys(store, 0, 3);
    assert_int_equal(used(store, "kept 1", rules[1]), 4);

    unlink(text_of("%s/filler", path));
    *test_clock() += S;
    assert_true(flood(store) > 20000);
    assert_sound_and_leakless(store);
    return 0;
}

static void a_full_disk_is_the_ceiling_for_now(void **unused)
{
    (void)unused;
    in_a_directory_of_its_own(run_out_of_room);
}

static void a_caller_that_cannot_wait_leaves_growth_to_one_that_can(void **unused)
{
    (void)unused;
    ration_store *store = open_new("keys=100&log_space=0");
    uint64_t size = size_of(path);
    const ration_policy *policies[] = {policy_of("flood", "limits = 5/h"),
                                       policy_of("beside", "limits = 5/h")};
    ration_request request;
    ration_result result;
    for (int i = 0; i <= 101; i++) {
        const char *key = text_of("%d", i);
        request = ration_policy_request(policies[i == 101], key, strlen(key));
        request.flags = RATION_AT_ONCE;
        assert_int_equal(ration_request_take(store, &request, &result, NULL),
                         i == 100 ? RATION_BUSY : RATION_OK);
    }
    assert_int_equal(size_of(path), size);
    assert_ok(try_policy(store, policies[0], "100", &result));
    assert_true(result.used == 1 && size_of(path) > size);
    ration_close(store);
}

static int stop_while_growing(void *store)
{
    struct table *table = store;
    assert_ok(table_attach(table, &test_error));
    assert_ok(space_enter(table, false, &test_error));
    assert_int_equal(truncate(path, (off_t)table->header->end + (1 << 20)), 0);
    return raise(SIGSTOP);
}

static void a_stopped_grower_holds_nobody_up_and_a_killed_one_leaves_nothing(void **unused)
{
    (void)unused;
    ration_close(open_new("keys=100&log_space=0"));
    ration_store *store = open_store(text_of("%s?timeout=20ms", path));
    uint64_t size = size_of(path);
    pid_t grower = child_start(stop_while_growing, store);
    assert_int_equal(waitpid(grower, NULL, WUNTRACED), grower);
    /* Any wait for the grower would outlast the test. */
    ration_close(open_store(text_of("%s?keys=100&timeout=1h", path)));
    assert_int_equal(flood(store), 100);
    assert_error(ration_resize(store, 1000, 0, &test_error), RATION_TIMEOUT, "stopped");
    kill(grower, SIGKILL);
    assert_int_equal(child_wait(grower), 128 + SIGKILL);
    ration_close(open_store(path));
    assert_int_equal(size_of(path), size);
    *test_clock() += S;
    add_keys(store, 0, 300);
    ration_close(store);
}

/* The header has reached the disk, and the file's new length has not. */
static void a_power_cut_during_growth_leaves_a_store_that_opens(void **unused)
{
    (void)unused;
    ration_store *store = open_new("keys=20000&log_space=1M");
    add_keys(store, 0, 300);
    uint64_t size = size_of(path);
    assert_ok(ration_resize(store, 25000, 2 << 20, &test_error));
    ((struct table *)store)->header->home.boot++;
    ration_close(store);
    assert_int_equal(truncate(path, (off_t)size), 0);
    store = open_store(path);
    assert_in_range(stats_of(store).live_keys, 100, 299);
    add_keys(store, 300, 30000);
    assert_sound_and_leakless(store);
    ration_close(store);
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
        cmocka_unit_test(no_count_is_lost_while_processes_take),
        cmocka_unit_test(no_count_is_lost_while_threads_take),
        cmocka_unit_test(a_store_grows_by_itself_from_any_size),
        cmocka_unit_test(keys_that_come_and_go_do_not_make_it_grow),
        cmocka_unit_test(the_ceiling_is_kept_in_the_file_and_only_a_hand_goes_past_it),
        cmocka_unit_test(memory_has_the_same_ceiling),
        cmocka_unit_test(the_default_ceiling_is_what_the_machine_can_bear),
        cmocka_unit_test(a_full_disk_is_the_ceiling_for_now),
        cmocka_unit_test(a_caller_that_cannot_wait_leaves_growth_to_one_that_can),
        cmocka_unit_test(a_stopped_grower_holds_nobody_up_and_a_killed_one_leaves_nothing),
        cmocka_unit_test(a_power_cut_during_growth_leaves_a_store_that_opens),
        cmocka_unit_test(a_copy_of_an_enlarged_file_opens_whole),
    };
#ifdef __SANITIZE_THREAD__
    cmocka_set_test_filter("*threads*"); /* The others have none. */
#endif
    return cmocka_run_group_tests(tests, NULL, NULL);
}
