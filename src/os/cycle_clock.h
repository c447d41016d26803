/* CLOCK_BOOTTIME at a third of its cost: a recent reading of it, plus the processor's cycles since.
 *
 * A reading serves for half a millisecond of cycles, which bounds the error whatever happens to the
 * counter; in steady running it is under a microsecond. The counter is used only where it is the
 * kernel's own clock source, and so agrees between processors, and only while its last two rates
 * agree, which they do not across a suspend. All zeroes is a clock that has no reading yet. */
#ifndef RATION_CYCLE_CLOCK_H
#define RATION_CYCLE_CLOCK_H

#include "base/hot.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define CYCLE_CLOCK_SPAN_NS 500000
#define CYCLE_CLOCK_SHIFT 40 /* the binary places of a fraction of a microsecond */

/* Threads share it. A reader that finds the same even version before and after has read the fields
 * of one writer. */
struct cycle_clock {
    _Atomic uint64_t version;
    _Atomic uint64_t span_cycles; /* how long the reading serves; 0 if it does not */
    _Atomic int64_t time_us;      /* the reading, rounded down */
    _Atomic uint64_t cycles;      /* at that time */
    _Atomic uint64_t rate;        /* fractions for each cycle, between the last two readings */
    _Atomic int64_t read_ns;      /* the reading as it was */
    _Atomic uint64_t read_cycles;
};

HOT uint64_t cycles_now(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

#define CYCLE_CLOCK_LOAD(field) atomic_load_explicit(&clock->field, memory_order_acquire)

/* The time when the counter stands at `cycles`; false if the clock has to be read precisely. */
HOT bool cycle_clock_at(const struct cycle_clock *clock, uint64_t cycles, int64_t *time_us)
{
    uint64_t version = CYCLE_CLOCK_LOAD(version);
    uint64_t since = cycles - CYCLE_CLOCK_LOAD(cycles);
    if (UNLIKELY(since >= CYCLE_CLOCK_LOAD(span_cycles)))
        return false;
    uint64_t fractions = since * CYCLE_CLOCK_LOAD(rate);
    *time_us = CYCLE_CLOCK_LOAD(time_us) + (int64_t)(fractions >> CYCLE_CLOCK_SHIFT);
    return LIKELY(CYCLE_CLOCK_LOAD(version) == (version & ~UINT64_C(1)));
}

/* Until a reading serves, the counter may be one that cannot be read at all. */
HOT bool cycle_clock_try(const struct cycle_clock *clock, int64_t *now_us)
{
    return CYCLE_CLOCK_LOAD(span_cycles) != 0 && cycle_clock_at(clock, cycles_now(), now_us);
}

/* Reads CLOCK_BOOTTIME plus `shift_us`, and keeps the reading if one is due. The sum has to be the
 * same timeline at every call: in a child with another time namespace, the shift makes up for it.
 */
int64_t cycle_clock_read(struct cycle_clock *clock, int64_t shift_us);

/* Keeps a reading, unless another thread is doing so. */
void cycle_clock_note(struct cycle_clock *clock, uint64_t cycles, int64_t time_ns);

#endif
