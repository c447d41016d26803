#include "os/clock.h"

#include <errno.h>

int64_t clock_now_us(struct clock_source *clock)
{
    if (clock->now_us == NULL)
        return system_time_us(CLOCK_BOOTTIME);
    int64_t now_us = clock->now_us(clock->context);
    if (now_us > CLOCK_END_US)
        now_us = CLOCK_END_US;
    int64_t latest_us = atomic_load(&clock->latest_us);
    while (latest_us < now_us)
        if (atomic_compare_exchange_weak(&clock->latest_us, &latest_us, now_us))
            return now_us;
    return latest_us;
}

void clock_sleep(const struct clock_source *clock, int64_t duration_us)
{
    if (clock->sleep_us != NULL) {
        clock->sleep_us(clock->context, duration_us);
        return;
    }
    /* An absolute time, so that starting again after a signal does not stretch the sleep. */
    struct timespec until = timespec_of(system_time_us(CLOCK_BOOTTIME) + 1 + duration_us);
    while (clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}
