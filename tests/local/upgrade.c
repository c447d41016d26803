/* Files of format 1: sharing them with the first release, and upgrading them. tests/formats has a
 * file that the first release wrote. */
#include "local/fixture.h"
#include "local/workload.h"

#include "store/local/table/layout.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char path[256];
static const ration_policy *api, *login;

/* 100 keys under each policy, with two hits each. */
static ration_store *open_format_1(void)
{
    snprintf(path, sizeof path, "%s", scratch_path());
    *test_clock() = START_US;
    create_file(path, 1, 4000, 4, 1 << 20);
    ration_store *store = open_store(text_of("%s?timeout=1min", path));
    ration_result result;
    for (int i = 0; i < 400; i++, *test_clock() += 1)
        assert_ok(try_policy(store, i % 2 ? api : login, text_of("%d", i / 4), &result));
    return store;
}

/* What a first-release process does to the file while it has it open. */
static int join_as_first_release(void)
{
    int fd = open(path, O_RDWR);
    assert_int_equal(fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK, .l_len = 1}), 0);
    return fd;
}

static struct file_header header_now(void)
{
    struct file_header header;
    struct image image = image_read(path);
    memcpy(&header, image.bytes, sizeof header);
    free(image.bytes);
    return header;
}

static void a_file_stays_format_1_until_something_needs_more(void **unused)
{
    (void)unused;
    ration_store *store = open_format_1();
    uint64_t seed = 1;
    for (int step = 0; step < 2000; step++, *test_clock() += 1000)
        assert_ok(workload_step(store, random_below(&seed, UINT64_MAX), 30, &test_error));
    assert_int_equal(keys_under(store, api), 0);
    ration_stats stats = stats_of(store);
    assert_true(stats.format == 1 && stats.unattributed_keys == stats.live_keys);
    assert_ok(ration_verify(store, &test_error));
    ration_close(open_store(text_of("%s?keys=4000", path)));
    struct file_header header = header_now();
    assert_true(header.shape.version == 1 && header.features == 0);
    assert_true(llabs(header.epoch_us) < EPOCH_FENCE / 16);
    ration_close(store);
}

static void nothing_upgrades_a_file_that_the_first_release_has_open(void **unused)
{
    (void)unused;
    ration_store *store = open_format_1();
    int first_release = join_as_first_release();
    struct image before = image_read(path);
    assert_error(ration_resize(store, 9000, 0, &test_error), RATION_UNAVAILABLE, "restart");
    assert_error(ration_resize(store, 0, 0, &test_error), RATION_UNAVAILABLE, "restart");
    assert_error(ration_clear_policy(store, api, NULL, &test_error), RATION_UNAVAILABLE, "restart");
    assert_error(ration_block(store, api, "k", 1, S, NULL, &test_error), RATION_UNAVAILABLE,
                 "restart");
    struct image after = image_read(path);
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.bytes, before.bytes, before.size);

    close(first_release);
    assert_ok(ration_resize(store, 0, 0, &test_error));
    struct file_header header = header_now();
    assert_true(header.shape.version == 2 && header.epoch_us > EPOCH_FENCE / 2);
    free(before.bytes);
    free(after.bytes);
    ration_close(store);
}

static void an_upgrade_keeps_the_time(void **unused)
{
    (void)unused;
    snprintf(path, sizeof path, "%s", scratch_path());
    create_file(path, 1, 100, 1, 0);
    ration_store *store = open_on_system_clock(path);
    take(store, "k", "5/h", 1);
    assert_ok(ration_resize(store, 0, 0, &test_error));
    ration_close(store);
    store = open_on_system_clock(path);
    ration_result result = take(store, "k", "5/h", 1);
    assert_int_equal(result.used, 2);
    assert_in_range(result.reset_in_us, 30 * RATION_MINUTE, RATION_HOUR);
    ration_close(store);
}

static void an_old_key_counts_under_its_policy_once_it_is_used(void **unused)
{
    (void)unused;
    ration_store *store = open_format_1();
    assert_ok(ration_resize(store, 40000, 0, &test_error));
    for (int i = 0; i < 100; i++) {
        assert_int_equal(keys_under(store, api), i);
        assert_int_equal(stats_of(store).unattributed_keys, 300 - 2 * i);
        assert_int_equal(used_under(store, api, text_of("%d", i)), 2);
    }
    assert_int_equal(keys_under(store, login), 0);
    assert_sound_and_leakless(store);
    ration_close(store);
}

static void clearing_a_policy_forgets_its_old_keys_too_and_no_others(void **unused)
{
    (void)unused;
    ration_store *store = open_format_1();
    assert_ok(ration_clear_policy(store, api, NULL, &test_error));
    ration_close(store);
    store = open_store(path);
    ration_result result;
    for (int i = 0; i < 200; i++) {
        assert_ok(try_policy(store, api, text_of("%d", i / 2), &result));
        assert_int_equal(result.used, 1 + i % 2);
        assert_int_equal(used_under(store, login, text_of("%d", i / 2)), 2);
    }
    assert_sound_and_leakless(store);
    ration_close(store);
}

static void what_format_1_cannot_hold_upgrades_the_file_or_says_what_to_restart(void **unused)
{
    (void)unused;
    const ration_policy *policies[] = {policy_of("lease", "limits = 2 concurrent"),
                                       policy_of("quota", "limits = 2/day calendar")};
    const uint64_t features[] = {FEATURE_LEASES, FEATURE_EXTENDED_RULES};
    for (size_t i = 0; i < sizeof features / sizeof *features; i++) {
        ration_store *store = open_format_1();
        int first_release = join_as_first_release();
        ration_request request = ration_policy_request(policies[i], "k", 1);
        request.receipt = &(ration_receipt){{0}};
        ration_result result;
        assert_error(ration_request_take(store, &request, &result, &test_error), RATION_UNAVAILABLE,
                     "restart");
        assert_int_equal(stats_of(store).format, 1);
        close(first_release);
        assert_ok(ration_request_take(store, &request, &result, &test_error));
        assert_int_equal(stats_of(store).format, 2);
        assert_true(header_now().features & features[i]);
        assert_int_equal(used_under(store, api, "7"), 2);
        ration_close(store);
    }
}

static void a_policy_that_format_1_cannot_hold_turns_off_no_other(void **unused)
{
    (void)unused;
    ration_store *store = open_format_1();
    int first_release = join_as_first_release();
    ration_request requests[] = {
        ration_policy_request(policy_of("quota", "limits = 99/day calendar"), "k", 1),
        ration_policy_request(policy_of("tries", "limits = 5/min"), "k", 1)};
    requests[0].on_failure = requests[1].on_failure = RATION_ON_FAILURE_ACCEPT;
    for (int i = 0; i < 10; i++) {
        ration_result result;
        assert_ok(ration_take_all(store, requests, 2, &result, NULL, &test_error));
        assert_true(result.accepted == (i < 5) && result.degraded == result.accepted);
    }
    close(first_release);
    ration_close(store);
}

static struct {
    atomic_int stop, takes;
} * shared;

static int take_until_stopped(void *store)
{
    for (int i = 0; !shared->stop; i++)
        shared->takes += take(store, text_of("tally %d", i % 50), "2000000000/h", 1).accepted;
    return 0;
}

static void processes_of_this_release_go_on_through_an_upgrade(void **unused)
{
    (void)unused;
    for (int round = 0; round < 10; round++) {
        ration_store *store = open_format_1();
        shared = shared_memory(sizeof *shared);
        pid_t taker = child_start(take_until_stopped, store);
        await_flag(&shared->takes);
        assert_ok(ration_resize(store, 0, 0, &test_error));
        for (int before = shared->takes; shared->takes < before + 100;)
            usleep(100);
        shared->stop = 1;
        assert_int_equal(child_wait(taker), 0);
        int64_t total = 0;
        for (int i = 0; i < 50; i++)
            total += used(store, text_of("tally %d", i), "2000000000/h");
        assert_int_equal(total, shared->takes);
        assert_sound_and_leakless(store);
        ration_close(store);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_stays_format_1_until_something_needs_more),
        cmocka_unit_test(nothing_upgrades_a_file_that_the_first_release_has_open),
        cmocka_unit_test(an_upgrade_keeps_the_time),
        cmocka_unit_test(an_old_key_counts_under_its_policy_once_it_is_used),
        cmocka_unit_test(clearing_a_policy_forgets_its_old_keys_too_and_no_others),
        cmocka_unit_test(what_format_1_cannot_hold_upgrades_the_file_or_says_what_to_restart),
        cmocka_unit_test(a_policy_that_format_1_cannot_hold_turns_off_no_other),
        cmocka_unit_test(processes_of_this_release_go_on_through_an_upgrade),
    };
    api = policy_of("api", "limits = 9/h, 20/day sliding");
    login = policy_of("login", "limits = 9/day bucket");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
