#include "meter.h"

#include <stdlib.h>
#include <string.h>

const int64_t latency_bounds_us[LATENCY_BOUNDS] = {5,    25,    100,   250,    500,    1000,
                                                   2500, 10000, 25000, 100000, 250000, 1000000};

static struct meter *meters;

struct meter *meter_named(const char *name, size_t worker_count)
{
    for (struct meter *meter = meters; meter != NULL; meter = meter->next)
        if (strcmp(meter->name, name) == 0)
            return meter;

    size_t size = sizeof(struct meter) + worker_count * sizeof(struct tally);
    struct meter *meter = aligned_alloc(alignof(struct meter), size);
    if (meter == NULL)
        return NULL;
    memset(meter, 0, size);
    meter->name = strdup(name);
    if (meter->name == NULL) {
        free(meter);
        return NULL;
    }
    meter->tally_count = worker_count;
    meter->next = meters;
    meters = meter;
    return meter;
}

void meters_free(void)
{
    while (meters != NULL) {
        struct meter *meter = meters;
        meters = meter->next;
        free(meter->name);
        free(meter);
    }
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
    atomic_fetch_add_explicit(&tally->counts[counter], amount, memory_order_relaxed);
}

void tally_latency(struct tally *tally, int64_t latency_us)
{
    size_t bucket = 0;
    while (bucket < LATENCY_BOUNDS && latency_us > latency_bounds_us[bucket])
        bucket++;
    tally_add(tally, COUNT_LATENCY_BUCKETS + bucket, 1);
    tally_add(tally, COUNT_LATENCY_US, (uint64_t)latency_us);
}
