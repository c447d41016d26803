/* Getting log space back when a chunk was not to be had. */
#ifndef RATION_RECLAIM_H
#define RATION_RECLAIM_H

#include "store/local/table/table.h"

/* Whether the chunk that was lacking could be had now. */
bool log_space_has(struct table *table, const struct lack *lack);

/* It rations the work that gains nothing, so in a log space that is truly full this is mostly
 * false. */
bool log_space_may_reclaim(struct table *table);

/* Frees the chunks of expired slots until the one that was lacking can be had, and tells whether it
 * can. If the store `can_grow` it only looks at a few shards. If not, it also drops the text of
 * penalties, and moves chunks together. No lock may be held. */
bool log_space_reclaim(struct table *table, const struct lack *lack, bool can_grow);

#endif
