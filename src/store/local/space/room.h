/* Who may fill a shard's slots. Whatever makes room may move the others.
 *
 * A file's shard has three kinds of room. Its share is for any new key. Once that is taken, a
 * reserve is left for the new keys of every scope but the crowder, which took the share. What
 * remains is headroom, for keys that are live already. Any key of a scope that holds next to
 * nothing may use that too, and its last quarter is theirs alone, so that neither a second flood
 * nor its penalties shut them out. On the heap a shard grows. */
#ifndef RATION_ROOM_H
#define RATION_ROOM_H

#include "store/local/space/sweep.h"

enum room {
    ROOM_FOR_NEW_KEY,
    ROOM_FOR_LIVE_KEY, /* or for its penalty */
    ROOM_FOR_OPERATOR  /* a block by hand, which may have any slot that is left */
};

/* Those who fill this many last slots of the share elect the crowder. */
#define VOTING_SLOTS 16

/* Whether `count` more slots can be filled without asking slots_make_room(). */
HOT bool slots_have_room(const struct place *place, uint64_t count)
{
    uint64_t filled = place->shard->filled + count;
    return table_is_file(place->table) ? filled + VOTING_SLOTS < place->grid->share
                                       : filled < place->slot_count / 4 * 3;
}

/* Grants `count` inserts to the key, or is RATION_FULL. */
ration_status slots_make_room(struct place *place, struct key_hash hash, enum room room,
                              uint64_t count, ration_error *error);

/* Follows a grant that was used. One that was not must not count as taken from the reserve. */
void slots_note_filled(const struct place *place, uint32_t tag, uint64_t count);

/* A short cut for a flood. True, with the error written, if the key has no slot and
 * slots_make_room() would be RATION_FULL for its `count` without further ado. It changes nothing.
 */
bool slots_turn_away(const struct place *place, struct key_hash hash, uint64_t count,
                     ration_error *error);

/* Adds a slot for a state that has none, in room that has been granted. It is expired, with a value
 * of 0, and the caller gives it an expiry and commits. In a file, no slot moves. */
ration_status slot_insert(struct place *place, struct state_id id, struct slot **slot,
                          ration_error *error);

#endif
