/* The shards of several keys, locked together. */
#ifndef RATION_TABLE_LOCK_SET_H
#define RATION_TABLE_LOCK_SET_H

#include "store/local/table/table.h"

struct held_key {
    struct key_hash hash;
    struct locked_shard *locked; /* set on entering; keys of one shard share it */
};

/* The caller sets the first three, with room in `all_locked` for one for each key. */
struct lock_set {
    struct held_key *keys; /* in any order, and the same one may come twice */
    size_t key_count;
    struct locked_shard *all_locked; /* all at the same time */
    size_t locked_count;
};

/* Attaches, reads the clock, and enters every key's shard. They are taken in the order of their
 * hashes, so no two callers can each wait for the other. After a failure none is held. */
ration_status lock_set_enter(struct lock_set *locks, struct table *table,
                             struct room_request *request, ration_error *error);
void lock_set_leave(const struct lock_set *locks);

#endif
