/* Time and sleep: the system's, or the caller's. */
#ifndef RATION_CLOCK_H
#define RATION_CLOCK_H

#include "ration.h"

#include <stdatomic.h>
#include <time.h>

/* No clock reads later than this, which leaves room to add durations without overflow. */
#define CLOCK_END_US (INT64_C(1) << 60)

struct clock_source {
    int64_t (*now_us)(void *context);
    void (*sleep_us)(void *context, int64_t duration_us);
    void *context;
    _Atomic int64_t latest_us; /* the most that now_us has returned */
};

static inline int64_t system_time_us(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return now.tv_sec * RATION_SECOND + (int64_t)((uint32_t)now.tv_nsec / 1000);
}

static inline struct timespec timespec_of(int64_t time_us)
{
    return (struct timespec){time_us / RATION_SECOND, time_us % RATION_SECOND * 1000};
}

/* The caller's clock, else the time since boot. It never runs backwards. */
int64_t clock_now_us(struct clock_source *clock);

/* Sleeps the whole duration, whatever signals come. */
void clock_sleep(const struct clock_source *clock, int64_t duration_us);

#endif
