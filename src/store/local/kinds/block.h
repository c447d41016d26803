/* A key's block in a policy. The slot lives until the key's offences are forgotten, and its value
 * is offences << 56 | how long that is after the block's end.
 *
 * So that blocks can be listed, a second slot holds the policy's name, a NUL and the key, in a ring
 * of bytes. It expires with the block, and is left out if there is no room. A penalty's gives way
 * to any log or receipt that needs its space. */
#ifndef RATION_KINDS_BLOCK_H
#define RATION_KINDS_BLOCK_H

#include "store/local/kinds/kind.h"

#define BLOCK_OFFENCES_SHIFT 56

/* Of a longer key a penalty's text has this much, and then "...". */
#define BLOCK_TEXT_KEY_LEN 256

HOT int64_t block_memory_us(const struct slot *slot)
{
    return (int64_t)(slot->value & ((UINT64_C(1) << BLOCK_OFFENCES_SHIFT) - 1));
}

/* How long the block in this slot, which may be NULL, still lasts. */
HOT int64_t block_slot_left_us(const struct locked_shard *locked, const struct slot *slot)
{
    if (!slot_is_live(locked, slot))
        return 0;
    return most(
        least(slot->expires_at_us, 2 * CLOCK_END_US) - block_memory_us(slot) - locked->now_us, 0);
}

/* Most shards have no block at all, and then there is no search. */
HOT int64_t block_left_us(const struct locked_shard *locked, struct key_hash hash)
{
    if (LIKELY(locked->shard->blocked_until_us <= locked->now_us))
        return 0;
    return block_slot_left_us(locked, slot_find(locked, id_of(hash, 0, KIND_BLOCK)));
}

/* The functions below may move slots. The first two write how long the block now lasts. */
ration_status block_impose(struct locked_shard *locked, struct key_hash hash,
                           const struct call *call, int64_t duration_us, int64_t *left_us,
                           ration_error *error);
/* Counts an offence, and imposes its step of the call's penalty. */
ration_status block_penalize(struct locked_shard *locked, struct key_hash hash,
                             const struct call *call, int64_t *left_us, ration_error *error);
/* RATION_FULL only if room can be made for it. An operator's short text does not give way. */
ration_status block_keep_text(struct locked_shard *locked, struct key_hash hash,
                              const struct call *call, bool by_operator, int64_t left_us,
                              ration_error *error);
ration_status block_lift(const struct locked_shard *locked, struct key_hash hash,
                         ration_error *error);

/* The text of the block in this slot; false if there is none. It is good while no slot moves. */
bool block_text(const struct locked_shard *locked, const struct slot *slot, struct ring *text);

ration_status block_slot_verify(const struct locked_shard *locked, const struct slot *slot,
                                ration_error *error);

#endif
