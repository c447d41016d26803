/* Fixed and renewable windows: one count, which lapses when the window closes. */
#ifndef RATION_WINDOW_H
#define RATION_WINDOW_H

#include "algorithm/verdict.h"

struct window {
    int64_t closes_at_us;
    int64_t count;
};

HOT struct verdict window_judge(struct window window, const ration_rule *rule, int64_t cost,
                                int64_t now_us)
{
    if (UNLIKELY(window.closes_at_us <= now_us))
        return (struct verdict){0};
    int64_t left_us = window.closes_at_us - now_us;
    return (struct verdict){
        .wait_us = window.count + cost > rule->limit ? left_us : 0,
        .used = window.count,
        .reset_in_us = left_us,
        .more_in_us = window.count > 0 ? left_us : 0,
    };
}

HOT struct window window_charge(struct window window, const ration_rule *rule, int64_t cost,
                                int64_t now_us)
{
    bool open = window.closes_at_us > now_us;
    if (UNLIKELY(!open || rule->algorithm == RATION_RENEW))
        window.closes_at_us = now_us + rule->period_us;
    window.count = (open ? window.count : 0) + cost;
    return window;
}

/* The use and reset of a window that was just charged. */
HOT void window_report(struct window window, int64_t now_us, struct verdict *after)
{
    after->used = window.count;
    after->reset_in_us = window.closes_at_us - now_us;
    after->more_in_us = window.count > 0 ? after->reset_in_us : 0;
}

static inline struct window window_refund(struct window window, int64_t cost)
{
    window.count -= least(window.count, cost);
    return window;
}

/* Whether a receipt that is good until `until_us`, the close that its take saw, is of this window.
 * Only a close that moves earlier lets a later window open before then, and stores void a window's
 * receipts when that happens. */
static inline bool window_honours(struct window window, const ration_rule *rule, int64_t until_us)
{
    return rule->algorithm == RATION_RENEW ? window.closes_at_us >= until_us
                                           : window.closes_at_us == until_us;
}

#endif
