/* What has happened under one policy. A reload hands a meter on to the policy of the same name. */
#ifndef SERVER_CORE_METER_H
#define SERVER_CORE_METER_H

#include "ration.h"

#include <stdalign.h>
#include <stdatomic.h>

#define LATENCY_BOUNDS 12
extern const int64_t latency_bounds_us[LATENCY_BOUNDS];

enum counter {
    /* Every take ends as one of these. */
    COUNT_ACCEPTED,
    COUNT_REFUSED,
    COUNT_SHADOW_REFUSED,
    COUNT_UNCHARGED, /* it would have passed, but another policy refused the request */
    COUNT_EXEMPT,
    COUNT_ABANDONED,
    COUNT_FAILED,
    OUTCOMES,

    COUNT_DEGRADED = OUTCOMES,
    COUNT_PENALTIES,
    COUNT_LATENCY_US,
    COUNT_LATENCY_BUCKETS, /* one for each bound, and one for the rest */
    COUNTERS = COUNT_LATENCY_BUCKETS + LATENCY_BOUNDS + 1
};

/* One worker's share of a meter, on cache lines of its own. Only that worker adds to it. */
struct tally {
    alignas(64) _Atomic uint64_t counts[COUNTERS];
};

struct meter {
    _Atomic size_t holders;
    _Atomic int64_t live_keys; /* by the latest survey; -1 before the first */
    size_t tally_count;
    struct tally tallies[];
};

/* NULL without memory. The caller holds the result. */
struct meter *meter_make(size_t worker_count);
struct meter *meter_hold(struct meter *meter);
/* The last holder frees it. NULL is ignored. */
void meter_drop(struct meter *meter);

uint64_t meter_read(const struct meter *meter, size_t counter);

void tally_add(struct tally *tally, size_t counter, uint64_t amount);
void tally_latency(struct tally *tally, int64_t latency_us);

#endif
