/* The slots of a memory: store's shard, which move to an array that suits their number. */
#ifndef RATION_HEAP_H
#define RATION_HEAP_H

#include "store/local/table/table.h"

/* Leaves the array at most half full once `extra` more slots are filled. RATION_FULL, with no
 * message, if the ceiling is in the way. */
ration_status heap_fit(struct locked_shard *locked, uint64_t extra, ration_error *error);

/* Gives back an array that is mostly empty. It does nothing in a file. */
void heap_shrink(struct locked_shard *locked);

void heap_free_slots(const struct locked_shard *locked);

/* Gives the system the memory that freed chunks have left unused. It does nothing for a file. */
void heap_trim(const struct table *table);

#endif
