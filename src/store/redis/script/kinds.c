#include "store/redis/script/kinds.h"

#include "algorithm/bucket.h"
#include "algorithm/window.h"

/* Above every lane: it marks a state that only borrows its tag. See lua/modules/state_hash.lua. */
#define BORROWED (UINT64_C(1) << 62)

static bool read_window(const ration_rule *rule, int64_t count, int64_t unused,
                        struct verdict *verdict)
{
    (void)unused;
    struct window window = {.closes_at_us = verdict->reset_in_us, .count = count};
    *verdict = window_judge(window, rule, 0, 0);
    return true;
}

static bool read_bucket(const ration_rule *rule, int64_t rate, int64_t spare,
                        struct verdict *verdict)
{
    if (verdict->reset_in_us > 0 && (rate > RATION_MAX_COUNT || spare >= rate))
        return false;
    struct bucket bucket = {verdict->reset_in_us, (uint32_t)rate, (uint32_t)spare};
    *verdict = bucket_judge(bucket, rule, 0, 0);
    return true;
}

static bool read_as_they_are(const ration_rule *rule, int64_t used, int64_t more_in_us,
                             struct verdict *verdict)
{
    (void)rule;
    verdict->used = used;
    verdict->more_in_us = more_in_us;
    return true;
}

static const struct redis_kind kinds[KIND_END] = {
    [KIND_WINDOW] = {"kinds/window", "arithmetic/window", 'w', read_window},
    [KIND_LOG] = {"kinds/log", NULL, 'l', read_as_they_are},
    [KIND_BUCKET] = {"kinds/bucket", "arithmetic/bucket", 'b', read_bucket},
    [KIND_LEASE] = {"kinds/lease", NULL, 'l' | BORROWED, read_as_they_are},
};
/* Two more ways to keep a window. */
static const struct redis_kind counter = {"kinds/counter", NULL, 'c', read_window};
static const struct redis_kind quota = {"kinds/quota", NULL, 'b' | BORROWED, read_window};

const struct redis_kind *redis_kind_of(const struct call *call, const struct limit *limit)
{
    if (is_counter(call, limit))
        return &counter;
    return rule_max_count(limit->rule) > RATION_MAX_COUNT ? &quota : &kinds[rule_kind(limit->rule)];
}
