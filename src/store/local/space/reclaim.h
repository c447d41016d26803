/* Getting log space back when a chunk was not to be had. */
#ifndef RATION_RECLAIM_H
#define RATION_RECLAIM_H

#include "store/local/table/table.h"

/* Frees the chunks of expired slots, and moves the others together, until there is one of the size
 * that this process last lacked. True if there is: the operation is then worth repeating.
 *
 * No lock may be held. It rations the work that gains nothing, so in a log space that is truly
 * full most calls return at once. With `at_once` it does none of the work, and answers true if a
 * caller who can wait should try. */
bool log_space_reclaim(struct table *table, bool at_once);

#endif
