/* A table's time. All of these need the process to be attached. */
#ifndef RATION_TABLE_TIME_H
#define RATION_TABLE_TIME_H

#include "store/local/table/table.h"

#define SKEW_INTERVAL_US RATION_SECOND

static inline int64_t host_time_us(const struct table *table)
{
    return system_time_us(CLOCK_BOOTTIME) - table->owner.boot_offset_us;
}

/* Reads the caller's clock or the system's, and now and then calls table_note_skew(). */
__attribute__((cold)) int64_t table_read_clock(struct table *table);

/* With the caller's clock, the cycle clock is never read and so never runs. */
HOT int64_t table_now_us(struct table *table)
{
    int64_t now_us;
    return UNLIKELY(!cycle_clock_try(&table->cycle_clock, &now_us)) ? table_read_clock(table)
                                                                    : now_us;
}

/* Writes into a file what a reboot is going to need: how far the wall clock is from its time. */
void table_note_skew(struct table *table, int64_t now_us);

#endif
