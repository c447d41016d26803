/* Who may fill a shard's slots. Whatever makes room may move the others.
 *
 * Any key may fill a shard up to its share, and then the shard grows. If it cannot, the ninth that
 * is left goes by is_fair() to the scopes that hold less. */
#ifndef RATION_ROOM_H
#define RATION_ROOM_H

#include "store/local/space/sweep.h"

/* Whether `count` more slots can be filled without asking slots_make_room(). */
HOT bool slots_have_room(const struct locked_shard *locked, uint64_t count)
{
    return locked->shard->filled + count <= locked->shard->share;
}

static inline enum room room_for_live_key(const struct call *call)
{
    return (enum room)(ROOM_FOR_LIVE_KEY + call->sharing);
}

/* Grants `count` inserts to the key, as its shard's request asks, or is RATION_FULL. If growth
 * would help, the request then has the lack. */
ration_status slots_make_room(struct locked_shard *locked, struct key_hash hash, uint64_t count,
                              ration_error *error);

/* Notes that a key came in some company, which is a digest of the keys taken with it. A global key
 * has lately come in more than one, since its users come and go. */
void key_note_company(const struct locked_shard *locked, struct key_hash hash, uint64_t company);
bool key_is_global(const struct locked_shard *locked, struct key_hash hash);

#endif
