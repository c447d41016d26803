/* Enlarging a file while it is in use.
 *
 * An extension is allocated at the file's end, and one word of the header then names it. Its arena
 * can be used at once. Its grid takes over a shard at a time: each old shard's slots are copied
 * into new shards that no one looks at until one word marks the old one as split. So a kill leaves
 * every key in exactly one place, and whoever comes next goes on from there. */
#ifndef RATION_ENLARGE_H
#define RATION_ENLARGE_H

#include "store/local/table/table.h"

/* Gives the file at least these sizes, and format 2. It never reads the table's clock, so it can
 * run before the caller's own is set. */
ration_status file_enlarge(struct table *table, uint64_t keys, uint64_t log_space,
                           ration_error *error);

/* Whether the file has less than these sizes. */
bool file_is_smaller(const struct table *table, uint64_t keys, uint64_t log_space);

/* Whether a process died while it was enlarging the file. That is sound, but takes are slower. */
bool file_is_half_enlarged(struct table *table);

#endif
