#include "meter.h"

#include <stdlib.h>
#include <string.h>

const int64_t latency_bounds_us[LATENCY_BOUNDS] = {5,    25,    100,   250,    500,    1000,
                                                   2500, 10000, 25000, 100000, 250000, 1000000};

struct meter *meter_make(size_t worker_count)
{
    size_t size = sizeof(struct meter) + worker_count * sizeof(struct tally);
    struct meter *meter = aligned_alloc(alignof(struct meter), size);
    if (meter == NULL)
        return NULL;
    memset(meter, 0, size);
    meter->live_keys = -1;
    meter->tally_count = worker_count;
    return meter_hold(meter);
}

struct meter *meter_hold(struct meter *meter)
{
    meter->holders++;
    return meter;
}

void meter_drop(struct meter *meter)
{
    if (meter != NULL && --meter->holders == 0)
        free(meter);
}

uint64_t meter_read(const struct meter *meter, size_t counter)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < meter->tally_count; i++)
        sum += atomic_load_explicit(&meter->tallies[i].counts[counter], memory_order_relaxed);
    return sum;
}

void tally_add(struct tally *tally, size_t counter, uint64_t amount)
{
    uint64_t count = atomic_load_explicit(&tally->counts[counter], memory_order_relaxed);
    atomic_store_explicit(&tally->counts[counter], count + amount, memory_order_relaxed);
}

void tally_latency(struct tally *tally, int64_t latency_us)
{
    size_t bucket = 0;
    while (bucket < LATENCY_BOUNDS && latency_us > latency_bounds_us[bucket])
        bucket++;
    tally_add(tally, COUNT_LATENCY_BUCKETS + bucket, 1);
    tally_add(tally, COUNT_LATENCY_US, (uint64_t)latency_us);
}
