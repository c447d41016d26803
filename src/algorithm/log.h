/* The sliding log: each hit's time, with a running total of costs so that any span's sum is one
 * subtraction. Hits are in order of time. Those in the future are waiters' bookings. */
#ifndef RATION_LOG_H
#define RATION_LOG_H

#include "algorithm/verdict.h"

struct hit {
    int64_t at_us;
    uint64_t total; /* of this hit's cost and all before it; it may wrap */
};

/* The hits are `count` entries of a circular array, from `head` on. */
struct hit_log {
    const struct hit *hits;
    size_t capacity, head, count;
    uint64_t base;         /* the total before the first hit */
    int64_t expires_at_us; /* the last hit, plus the period that it was taken under */
};

static inline struct hit log_hit(const struct hit_log *log, size_t index)
{
    size_t at = log->head + index;
    struct hit hit = log->hits[at < log->capacity ? at : at - log->capacity];
    /* A damaged time must not overflow the sums that it goes into. */
    hit.at_us &= INT64_MAX >> 2;
    return hit;
}

static inline uint64_t log_total_before(const struct hit_log *log, size_t index)
{
    return index == 0 ? log->base : log_hit(log, index - 1).total;
}

/* The cost of the hits from `first` up to, but not including, `end`. */
static inline int64_t log_cost(const struct hit_log *log, size_t first, size_t end)
{
    return (int64_t)((log_total_before(log, end) - log_total_before(log, first)) & INT64_MAX >> 1);
}

/* How many hits are at or before `time_us`. Both searches take time in proportion to the logarithm
 * of the answer, not of the log's length. */
size_t log_count_until(const struct hit_log *log, int64_t time_us);

/* The first hit at which the cost from `first` on reaches `cost`; log->count if it never does. */
size_t log_reach(const struct hit_log *log, size_t first, int64_t cost);

/* Nobody passes before the last booking, so waiters keep their order. */
struct verdict log_judge(const struct hit_log *log, const ration_rule *rule, int64_t cost,
                         int64_t now_us);

#endif
