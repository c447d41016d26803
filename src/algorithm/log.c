#include "algorithm/log.h"

typedef bool is_past(const struct hit_log *log, size_t first, size_t index, int64_t bound);

/* The first index from `first` on that is past the bound: strides double, then halve. */
static inline size_t gallop(const struct hit_log *log, size_t first, is_past *past, int64_t bound)
{
    size_t low = first;
    size_t high = first;
    for (size_t stride = 1; high < log->count && !past(log, first, high, bound); stride *= 2) {
        low = high + 1;
        high += stride;
    }
    if (high > log->count)
        high = log->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (past(log, first, middle, bound))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static inline bool is_later(const struct hit_log *log, size_t first, size_t index, int64_t time_us)
{
    (void)first;
    return log_hit(log, index).at_us > time_us;
}

static inline bool covers(const struct hit_log *log, size_t first, size_t index, int64_t cost)
{
    return log_cost(log, first, index + 1) >= cost;
}

size_t log_count_until(const struct hit_log *log, int64_t time_us)
{
    return gallop(log, 0, is_later, time_us);
}

size_t log_reach(const struct hit_log *log, size_t first, int64_t cost)
{
    return gallop(log, first, covers, cost);
}

struct verdict log_judge(const struct hit_log *log, const ration_rule *rule, int64_t cost,
                         int64_t now_us)
{
    size_t first = gallop(log, 0, is_later, now_us - rule->period_us);
    if (first == log->count || log->expires_at_us <= now_us)
        return (struct verdict){0};
    int64_t used = log_cost(log, first, log->count);
    int64_t last_us = log_hit(log, log->count - 1).at_us;
    /* Under a longer period than the hits were taken with, the log expires before they lapse. */
    int64_t empty_at_us = least(last_us + rule->period_us, log->expires_at_us);

    int64_t fits_at_us = most(now_us, last_us);
    if (used + cost > rule->limit) {
        size_t lapsing = log_reach(log, first, used + cost - rule->limit);
        int64_t lapses_at_us =
            lapsing < log->count ? log_hit(log, lapsing).at_us + rule->period_us : empty_at_us;
        fits_at_us = most(fits_at_us, lapses_at_us);
    }
    return (struct verdict){
        .wait_us = most(least(fits_at_us, empty_at_us) - now_us, 0),
        .used = used,
        .reset_in_us = most(empty_at_us - now_us, 0),
        .more_in_us =
            most(least(log_hit(log, first).at_us + rule->period_us, empty_at_us) - now_us, 0),
    };
}
