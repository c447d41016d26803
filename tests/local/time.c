/* The file store's own clock, through wall-clock changes and reboots. This program brings its own
 * clock_gettime(), so that both system clocks stand still until a test moves them. */
#include "local/fixture.h"

#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int64_t wall_us = INT64_C(1800000000) * S;
static int64_t boot_us = 30 * RATION_DAY;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t id, struct timespec *now)
{
    if (id != CLOCK_REALTIME && id != CLOCK_BOOTTIME)
        return (int)syscall(SYS_clock_gettime, id, now);
    *now = (struct timespec){.tv_sec = (id == CLOCK_REALTIME ? wall_us : boot_us) / S};
    return 0;
}

static char path[256];

static void pass(int64_t duration_us)
{
    wall_us += duration_us;
    boot_us += duration_us;
}

static ration_store *lock_out(void)
{
    snprintf(path, sizeof path, "%s", scratch_path());
    ration_store *store = open_on_system_clock(text_of("%s?keys=100&log_space=4K", path));
    take(store, "k", "1/h", 1);
    return store;
}

static int minutes_left(void)
{
    ration_store *store = open_on_system_clock(path);
    int64_t left_us = take(store, "k", "1/h", 1).retry_after_us;
    ration_close(store);
    return (int)(left_us / RATION_MINUTE);
}

static int under_another_boot_id(void *unused)
{
    (void)unused;
    const char *id = text_of("%s.boot_id", path);
    write_text(id, "another boot\n");
    enter_namespaces(CLONE_NEWNS);
    assert_int_equal(mount(id, "/proc/sys/kernel/random/boot_id", NULL, MS_BIND, NULL), 0);
    return minutes_left();
}

static int minutes_left_after_reboot(int64_t wall_change_us)
{
    wall_us += wall_change_us;
    boot_us = 20 * S;
    return child_wait(child_start(under_another_boot_id, NULL));
}

static void setting_the_wall_clock_neither_frees_nor_strands_a_key(void **unused)
{
    (void)unused;
    ration_store *store = lock_out();
    pass(10 * RATION_MINUTE);
    wall_us += 400 * RATION_DAY;
    assert_int_equal(take(store, "k", "1/h", 1).retry_after_us, 50 * RATION_MINUTE);
    ration_close(store);
    assert_int_equal(minutes_left(), 50);
    wall_us -= 800 * RATION_DAY;
    assert_int_equal(minutes_left(), 50);
    pass(50 * RATION_MINUTE);
    assert_int_equal(minutes_left(), 0);
}

static void a_lockout_runs_on_through_a_reboot(void **unused)
{
    (void)unused;
    ration_close(lock_out());
    assert_int_equal(minutes_left_after_reboot(15 * RATION_MINUTE), 45);
    pass(5 * RATION_MINUTE);
    assert_int_equal(child_wait(child_start(under_another_boot_id, NULL)), 40);
}

static void a_wall_clock_that_was_corrected_before_a_reboot_frees_nothing(void **unused)
{
    (void)unused;
    ration_close(lock_out());
    wall_us += 400 * RATION_DAY;
    assert_int_equal(minutes_left(), 60);
    assert_int_equal(minutes_left_after_reboot(15 * RATION_MINUTE), 45);
}

static int set_the_clock_and_lose_power(void *unused)
{
    (void)unused;
    ration_store *store = open_on_system_clock(path);
    wall_us += 400 * RATION_DAY;
    pass(RATION_MINUTE);
    return !take(store, "other", "1/h", 1).accepted;
}

static void a_wall_clock_that_was_set_under_a_running_program_frees_nothing(void **unused)
{
    (void)unused;
    ration_close(lock_out());
    assert_int_equal(child_wait(child_start(set_the_clock_and_lose_power, NULL)), 0);
    assert_int_equal(minutes_left_after_reboot(400 * RATION_DAY + 15 * RATION_MINUTE), 45);
}

static void a_wall_clock_that_a_reboot_has_lost_strands_nothing(void **unused)
{
    (void)unused;
    ration_close(lock_out());
    assert_int_equal(minutes_left_after_reboot(-9000 * RATION_DAY), 60);
    pass(20 * RATION_MINUTE);
    assert_int_equal(child_wait(child_start(under_another_boot_id, NULL)), 40);
}

static void a_container_with_a_boot_id_of_its_own_is_not_a_reboot(void **unused)
{
    (void)unused;
    ration_store *store = lock_out();
    wall_us += 400 * RATION_DAY;
    assert_int_equal(child_wait(child_start(under_another_boot_id, NULL)), 60);
    ration_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(setting_the_wall_clock_neither_frees_nor_strands_a_key),
        cmocka_unit_test(a_lockout_runs_on_through_a_reboot),
        cmocka_unit_test(a_wall_clock_that_was_corrected_before_a_reboot_frees_nothing),
        cmocka_unit_test(a_wall_clock_that_was_set_under_a_running_program_frees_nothing),
        cmocka_unit_test(a_wall_clock_that_a_reboot_has_lost_strands_nothing),
        cmocka_unit_test(a_container_with_a_boot_id_of_its_own_is_not_a_reboot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
