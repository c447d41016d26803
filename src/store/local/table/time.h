/* A table's time. Both functions need the process to be attached. */
#ifndef RATION_TABLE_TIME_H
#define RATION_TABLE_TIME_H

#include "store/local/table/table.h"

#define SKEW_INTERVAL_US RATION_SECOND

static inline int64_t host_time_us(const struct table *table)
{
    return system_time_us(CLOCK_BOOTTIME) - table->owner.boot_offset_us;
}

HOT int64_t table_now_us(struct table *table)
{
    if (table->store.clock.now_us != NULL)
        return clock_now_us(&table->store.clock);
    return host_time_us(table) + table->epoch_us;
}

/* Writes into a file what a reboot is going to need: how far the wall clock is from its time. */
void table_note_skew(struct table *table, int64_t now_us);

/* The same, but only now and then, and never in a memory: store. */
HOT void table_note_wall_clock(struct table *table, int64_t now_us)
{
    if (UNLIKELY(now_us >= atomic_load_explicit(&table->skew_due_us, memory_order_relaxed)))
        table_note_skew(table, now_us);
}

#endif
