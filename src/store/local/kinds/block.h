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

static inline size_t block_offences(const struct locked_shard *locked, const struct slot *slot)
{
    return slot_is_live(locked, slot) ? slot->value >> BLOCK_OFFENCES_SHIFT : 0;
}

static inline ration_status block_verify(const struct locked_shard *locked, const struct slot *slot)
{
    if (block_offences(locked, slot) > PENALTY_MAX_STEPS ||
        block_memory_us(slot) > RATION_MAX_DURATION)
        return report_damage(locked, "a key's block is not valid; clear the key");
    if (locked->now_us + block_slot_left_us(locked, slot) >
        most(locked->shard->blocked_until_us, locked->now_us))
        return report_damage(locked, "a key's block lasts longer than its shard expects");
    return RATION_OK;
}

#endif
