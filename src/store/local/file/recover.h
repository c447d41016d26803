#ifndef RATION_RECOVER_H
#define RATION_RECOVER_H

#include "store/local/table/table.h"

/* Recovering or converting reads the whole file, perhaps from a cold disk, while others wait. */
#define RECOVERY_TIMEOUT_US (30 * RATION_SECOND)

static inline bool is_store_time(int64_t value_us)
{
    return value_us > -CLOCK_END_US / 4 && value_us < CLOCK_END_US / 4;
}

/* Makes a file of `size` bytes whole whose pages are not all of one instant: a copy made while it
 * was in use, or what reached the disk before a power cut. No one else has it open. It may be
 * interrupted and repeated, and returns the latest time that any shard has seen. Damage of any
 * other kind is left for ration_verify() to report. */
int64_t recover_table(struct table *table, uint64_t size);

#endif
