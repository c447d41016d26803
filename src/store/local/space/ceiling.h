/* How large a store may grow by itself. */
#ifndef RATION_CEILING_H
#define RATION_CEILING_H

#include "store/local/table/table.h"

#define MAX_MAX_SIZE (INT64_C(1) << 40)

/* The bytes that the store occupies. Without the space's lock it is a guess. */
uint64_t table_size(const struct table *table);

/* `max_size`, or what the machine can bear; no more than the file system has left, and no less than
 * the store's size. For a file it makes system calls. */
uint64_t table_ceiling(struct table *table);

/* What the machine can bear of a file that is yet to be made there. */
uint64_t ceiling_of_new_file(const char *directory);

/* Whether slots, or log space, may grow by `step` bytes. They share what is under the ceiling as
 * scopes share each of them, so that a flood of the one leaves the other room to grow. */
bool ceiling_allows(struct table *table, bool for_slots, uint64_t step);

/* A file that could not grow is not asked to again for a moment. */
void table_note_stunted(struct table *table, bool of_slots);
bool request_may_grow(struct table *table, const struct room_request *request, bool of_slots,
                      int64_t now_us);

/* The one rule for a store that cannot grow: whether a scope may come to hold `held`, when `vacant`
 * is then left. */
bool is_fair(enum room room, uint64_t held, uint64_t vacant);

/* RATION_FULL, without printf(): a flood gets it for every key. */
ration_status fail_full(const struct table *table, bool of_slots, ration_error *error);

#endif
