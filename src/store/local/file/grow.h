/* Enlarging a file while it is in use, a bounded step at a time and by whoever needs it.
 *
 * A step claims bytes at the file's end, for an arena or for a shard's heir. An arena can be used
 * at once. An heir gets a copy of the keys at the top of its shard's range, and no one looks at it
 * until one word links the shard to it. So a kill leaves every key in exactly one place, and at
 * most an heir that the next split will use. tests/local/split.pml is a model of this.
 *
 * No lock may be held. */
#ifndef RATION_GROW_H
#define RATION_GROW_H

#include "store/local/table/table.h"

/* One step towards what was lacking, within the ceiling unless `past_ceiling`. */
ration_status file_grow_slots(struct table *table, const struct lack *lack, bool past_ceiling);
ration_status file_grow_log_space(struct table *table, const struct lack *lack, bool past_ceiling);

/* How many keys the file holds before it has to grow again. */
ration_status file_capacity(struct table *table, uint64_t *keys, ration_error *error);

/* Gives the file at least these sizes, whatever its ceiling. It never reads the table's clock, so
 * it can run before the caller's own is set. */
ration_status file_enlarge(struct table *table, uint64_t keys, uint64_t log_space,
                           ration_error *error);

#endif
