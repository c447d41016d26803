/* The clock that counts cycles between readings of the system's. */
#include "os/cycle_clock.h"
#include "os/clock.h"
#include "support/check.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

/* A made-up machine, with three cycles to the nanosecond. */
static struct cycle_clock made_up;
static uint64_t cycles;
static int64_t time_ns;

static void run_for(int64_t duration_ns)
{
    cycles += (uint64_t)duration_ns * 3;
    time_ns += duration_ns;
}

static void take_readings(int count)
{
    for (int i = 0; i < count; i++) {
        run_for(CYCLE_CLOCK_SPAN_NS);
        cycle_clock_note(&made_up, cycles, time_ns);
    }
}

/* Fails the test if the clock answers, and is wrong. */
static bool answers(void)
{
    int64_t time_us;
    if (!cycle_clock_at(&made_up, cycles, &time_us))
        return false;
    assert_in_range(time_us, time_ns / 1000 - 1, time_ns / 1000 + 1);
    return true;
}

static int boot(void **unused)
{
    (void)unused;
    made_up = (struct cycle_clock){0};
    cycles = 123456789;
    time_ns = 987654321987;
    return 0;
}

static void a_reading_serves_once_two_rates_agree_and_for_one_span(void **unused)
{
    (void)unused;
    take_readings(2);
    assert_false(answers());
    take_readings(1);
    for (int i = 0; i < 499; i++) {
        run_for(1000);
        assert_true(answers());
    }
    run_for(2000);
    assert_false(answers());
}

static void a_suspend_or_a_counter_that_jumps_is_never_believed(void **unused)
{
    (void)unused;
    const int64_t jumps[][2] = {{30000000, 3600000000000}, /* stood still for an hour */
                                {-100000000, 5000000000},  /* was reset */
                                {900000000, 0},
                                {-2000000, 0}};
    for (size_t i = 0; i < sizeof jumps / sizeof *jumps; i++) {
        take_readings(3);
        assert_true(answers());
        cycles += (uint64_t)jumps[i][0];
        time_ns += jumps[i][1];
        assert_false(answers());
        take_readings(1);
        run_for(1000);
        assert_false(answers());
    }
}

static void a_reading_that_is_half_written_is_not_used(void **unused)
{
    (void)unused;
    take_readings(3);
    made_up.version++;
    assert_false(answers());
}

/* Holds on a machine without a usable counter too, where every reading is the system's. */
static bool follows_the_system_clock(struct cycle_clock *clock)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int i = 0; i < 200000; i++) {
        if (i % 5000 == 0) {
            cpu_set_t one;
            CPU_ZERO(&one);
            CPU_SET(i / 5000 % 4, &one);
            sched_setaffinity(0, sizeof one, &one);
        }
        int64_t before_us = system_time_us(CLOCK_BOOTTIME) + RATION_DAY;
        int64_t now_us;
        if (!cycle_clock_try(clock, &now_us))
            now_us = cycle_clock_read(clock, RATION_DAY);
        if (now_us < before_us - 5 || now_us > system_time_us(CLOCK_BOOTTIME) + RATION_DAY + 5)
            return false;
    }
    return sched_setaffinity(0, sizeof allowed, &allowed) == 0;
}

static void it_is_within_microseconds_across_processors_and_a_fork(void **unused)
{
    (void)unused;
    struct cycle_clock clock = {0};
    assert_true(follows_the_system_clock(&clock));
    pid_t child = fork();
    if (child == 0)
        _exit(!follows_the_system_clock(&clock));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_reading_serves_once_two_rates_agree_and_for_one_span, boot),
        cmocka_unit_test_setup(a_suspend_or_a_counter_that_jumps_is_never_believed, boot),
        cmocka_unit_test_setup(a_reading_that_is_half_written_is_not_used, boot),
        cmocka_unit_test(it_is_within_microseconds_across_processors_and_a_fork),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
