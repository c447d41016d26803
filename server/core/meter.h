/* What happened under each policy. A meter goes by the policy's name, so it outlives reloads. */
#ifndef CLI_SERVE_METER_H
#define CLI_SERVE_METER_H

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
    COUNT_EXEMPT,
    COUNT_ABANDONED,
    COUNT_FAILED,
    OUTCOMES,

    COUNT_DEGRADED = OUTCOMES,
    COUNT_LATENCY_US,
    COUNT_LATENCY_BUCKETS, /* one for each bound, and one for the rest */
    COUNTERS = COUNT_LATENCY_BUCKETS + LATENCY_BOUNDS + 1
};

/* One worker's share of a meter, on cache lines of its own. */
struct tally {
    alignas(64) _Atomic uint64_t counts[COUNTERS];
};

struct meter {
    struct meter *next;
    char *name;
    size_t tally_count;
    struct tally tallies[];
};

/* Finds or makes a meter; NULL without memory. These two are for the main thread. */
struct meter *meter_named(const char *name, size_t worker_count);
void meters_free(void);

uint64_t meter_read(const struct meter *meter, size_t counter);

void tally_add(struct tally *tally, size_t counter, uint64_t amount);
void tally_latency(struct tally *tally, int64_t latency_us);

#endif
