/* What a gateway has seen: counters by policy, the top keys, and the store's health and fill.
 *
 * It lies in shared memory and holds no pointer and no lock, so any process may be killed at any
 * step. All zeroes is an empty one, and pages that are never written cost nothing. */
#ifndef RATION_TALLY_TALLY_H
#define RATION_TALLY_TALLY_H

#include "os/clock.h"
#include "tally/sketch.h"

#define TALLY_METERS 65536
#define LATENCY_BOUNDS 12
extern const int64_t tally_latency_bounds_us[LATENCY_BOUNDS];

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

/* It is found by its policy's name, and so outlasts a reload. */
struct meter {
    alignas(64) _Atomic uint64_t name_hash; /* 0 while it is free */
    _Atomic uint64_t counts[COUNTERS];
    _Atomic uint64_t live_keys_plus_1; /* by the latest survey; 0 if there is none */
};

/* Each has a rate of its own, so that a flood of one cannot hide another. */
enum line_kind { LINE_FAILURE, LINE_REFUSAL, LINE_BLOCK, LINE_KINDS };

/* Those of a local store's figures that are reported. */
enum gauge {
    GAUGE_KEYS,
    GAUGE_UNATTRIBUTED,
    GAUGE_LOG_BYTES,
    GAUGE_SIZE,
    GAUGE_MAX_SIZE,
    GAUGE_CAPACITY,
    GAUGE_LOG_CAPACITY,
    GAUGES
};

struct shared_tally {
    _Atomic uint64_t seed; /* so that no client can aim at another's place among the top keys */
    _Atomic int64_t take_failed_until_us; /* 0 after a take that worked */
    _Atomic ration_status take_failure;
    _Atomic ration_status probe_failure;
    _Atomic int64_t probe_overdue_at_us; /* 0 unless one is under way */
    _Atomic int64_t survey_at_us;        /* the soonest for the next */
    _Atomic bool has_gauges;
    _Atomic uint64_t gauges[GAUGES];

    alignas(64) _Atomic uint64_t lines[LINE_KINDS]; /* a second, above the lines tried in it */
    _Atomic uint64_t lines_dropped;

    struct sketch refused;
    struct sketch busiest;
    struct sketch networks;
    struct meter meters[TALLY_METERS];
};

struct ration_tally {
    struct shared_tally *shared;
    int fd;
};

static inline int64_t tally_now_us(void)
{
    return system_time_us(CLOCK_MONOTONIC_COARSE);
}

static inline uint32_t tally_minute(int64_t now_us)
{
    return (uint32_t)(now_us / RATION_MINUTE);
}

/* When the table has no room nearby, policies share a meter. */
struct meter *tally_meter(struct shared_tally *tally, const char *name);

/* ration_tally_add() at a given time. */
void tally_add(struct shared_tally *tally, const ration_group *group, int64_t took_us,
               ration_logger *log, void *context, int64_t now_us);

#endif
