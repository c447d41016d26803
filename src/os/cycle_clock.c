#include "os/cycle_clock.h"

#include "base/numbers.h"
#include "os/host.h"

#include <errno.h>
#include <string.h>
#include <time.h>

/* A reading that took longer was interrupted, so it is not known which cycle it belongs to. */
#define LONGEST_READING_CYCLES 2000

/* Rates that differ by less than one part in this many agree: half a microsecond in a span. */
#define AGREEMENT 1000

#define STORE(field, value) atomic_store_explicit(&clock->field, value, memory_order_release)

static bool counter_is_usable;

/* When the library is loaded, so that no take has to make a system call for it. */
__attribute__((constructor)) static void look_for_the_counter(void)
{
    int cause = errno;
    char name[8];
    host_read("/sys/devices/system/clocksource/clocksource0/current_clocksource", name,
              sizeof name);
    counter_is_usable = strcmp(name, "tsc\n") == 0;
    errno = cause;
}

/* 0 if the counter or the time has not moved as a running counter and clock do. */
static uint64_t rate_since(const struct cycle_clock *clock, uint64_t cycles, int64_t time_ns)
{
    int64_t passed_cycles = (int64_t)(cycles - CYCLE_CLOCK_LOAD(read_cycles));
    int64_t passed_ns = time_ns - CYCLE_CLOCK_LOAD(read_ns);
    if (passed_ns <= 0 || passed_cycles < passed_ns / 10)
        return 0;
    return (uint64_t)(((wide)passed_ns << CYCLE_CLOCK_SHIFT) / product(passed_cycles + 1, 1000));
}

static uint64_t cycles_in(int64_t duration_ns, uint64_t rate)
{
    return ((uint64_t)duration_ns << CYCLE_CLOCK_SHIFT) / 1000 / rate;
}

void cycle_clock_note(struct cycle_clock *clock, uint64_t cycles, int64_t time_ns)
{
    uint64_t version = CYCLE_CLOCK_LOAD(version);
    if (version % 2 != 0 || !atomic_compare_exchange_strong(&clock->version, &version, version + 1))
        return;
    uint64_t rate = rate_since(clock, cycles, time_ns);
    uint64_t former = CYCLE_CLOCK_LOAD(rate);
    bool steady = (rate > former ? rate - former : former - rate) < rate / AGREEMENT;
    STORE(span_cycles, steady ? cycles_in(CYCLE_CLOCK_SPAN_NS, rate) : 0);
    STORE(time_us, time_ns / 1000);
    STORE(cycles, steady ? cycles - cycles_in(time_ns % 1000, rate) : cycles);
    STORE(rate, rate);
    STORE(read_ns, time_ns);
    STORE(read_cycles, cycles);
    STORE(version, version + 2);
}

int64_t cycle_clock_read(struct cycle_clock *clock, int64_t shift_us)
{
    uint64_t before = counter_is_usable ? cycles_now() : 0;
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    int64_t now_us = now.tv_sec * 1000000 + now.tv_nsec / 1000 + shift_us;
    if (!counter_is_usable || now_us < 0 || now_us >= INT64_MAX / 1000)
        return now_us;
    int64_t now_ns = now_us * 1000 + now.tv_nsec % 1000;
    /* Readings that are too close together would give a poor rate. */
    if (now_ns - CYCLE_CLOCK_LOAD(read_ns) < CYCLE_CLOCK_SPAN_NS / 2)
        return now_us;
    uint64_t after = cycles_now();
    if (after - before < LONGEST_READING_CYCLES)
        cycle_clock_note(clock, after, now_ns);
    return now_us;
}
