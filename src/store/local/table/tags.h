/* Giving tags to the slots of format 1. A hash does not tell its scope, so an upgrade gives every
 * slot TAG_UNKNOWN, and a key's slots get their real tag when the key is next seen. */
#ifndef RATION_TAGS_H
#define RATION_TAGS_H

#include "store/local/table/table.h"

/* Rewrites a shard's ids as format 2 has them. It may be interrupted and repeated. */
void tags_add(const struct place *place);

/* Makes the key's slots of unknown scope its own; if that scope was cleared since, they expire. */
void tags_claim(struct place place, struct key_hash hash);

/* Has the slots that turn out to be this scope's expire. It needs no lock. */
ration_status tags_note_cleared(struct table *table, uint32_t tag, ration_error *error);

#endif
