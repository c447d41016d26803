/* What the two programs here share. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <ration.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static ration_error error;

static inline void need(bool condition)
{
    if (condition)
        return;
    fprintf(stderr, "the benchmark went wrong: %s\n", error.message);
    exit(1);
}

static inline int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline ration_status take_number(ration_store *store, uint64_t number)
{
    static const ration_rule rule = {.limit = 2000000000, .period_us = RATION_HOUR};
    ration_result result;
    return ration_take(store, &number, sizeof number, &rule, 1, &result, &error);
}

static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 32) * bound >> 32;
}

#endif
