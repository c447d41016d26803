/* From format 1 to format 2, and on to its features. */
#ifndef RATION_UPGRADE_H
#define RATION_UPGRADE_H

#include "store/local/table/table.h"

/* What has been added to the header's epoch: 0 while readers of format 1 may join. */
static inline int64_t epoch_fence_us(const struct file_header *header)
{
    return (int64_t)word_load(&header->epoch_us) > EPOCH_FENCE / 2 ? EPOCH_FENCE : 0;
}

/* The error that an upgrade would give now, if any. */
ration_status file_check_upgradable(struct table *table, ration_error *error);

/* The part of table_require() that is seldom needed. */
ration_status file_turn_on(struct table *table, uint64_t features, bool at_once,
                           ration_error *error);

/* Comes before an operation that needs these features, with no lock held. It upgrades a file of
 * format 1, or is RATION_UNAVAILABLE while a process that knows no other has it open. */
HOT ration_status table_require(struct table *table, uint64_t features, bool at_once,
                                ration_error *error)
{
    return table_has(table, features) ? RATION_OK : file_turn_on(table, features, at_once, error);
}

#endif
