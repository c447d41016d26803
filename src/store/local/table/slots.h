/* A shard's slots: open addressing with linear probing. Removal closes the gap, so searches stay
 * short however keys come and go; it also means that a removal may move other slots, and so may
 * whatever makes room. space/ has the insert and the removal that the kinds use. */
#ifndef RATION_SLOTS_H
#define RATION_SLOTS_H

#include "store/local/table/ids.h"
#include "store/local/table/ledger.h"

/* One slot in 64 always stays empty, so that searches end. */
static inline uint64_t slots_most_filled(uint64_t slot_count)
{
    return slot_count - slot_count / 64 - 1;
}

HOT struct slot *next_slot(const struct locked_shard *locked, const struct slot *slot)
{
    uint64_t index = (uint64_t)(slot - locked->slots) + 1;
    return &locked->slots[index < locked->slot_count ? index : 0];
}

HOT bool slot_has_id(const struct slot *slot, struct state_id id)
{
    return slot->id[0] == id.word[0] && slot->id[1] == id.word[1];
}

/* The slot where a search for the id ends: the state's own, or the empty one that it would get.
 * NULL only in a damaged shard, which has neither. */
HOT struct slot *slot_search(const struct locked_shard *locked, struct state_id id)
{
    struct slot *slot = home_slot(locked, id.word[0]);
    const struct slot *end = locked->slots + locked->slot_count;
    for (bool wrapped = false;;) {
        if (slot_has_id(slot, id) || slot_type(slot) == SLOT_EMPTY)
            return slot;
        if (UNLIKELY(++slot == end)) {
            if (wrapped)
                return NULL;
            wrapped = true;
            slot = locked->slots;
        }
    }
}

/* The state's slot, whether live or expired, else NULL. */
HOT struct slot *slot_find(const struct locked_shard *locked, struct state_id id)
{
    struct slot *slot = home_slot(locked, id.word[0]);
    if (LIKELY(slot_has_id(slot, id)))
        return slot;
    slot = slot_search(locked, id);
    return slot != NULL && slot_type(slot) != SLOT_EMPTY ? slot : NULL;
}

HOT bool slot_is_live(const struct locked_shard *locked, const struct slot *slot)
{
    return slot != NULL && slot->expires_at_us > locked->now_us;
}

static inline struct slot *slot_find_live(const struct locked_shard *locked, struct state_id id)
{
    struct slot *slot = slot_find(locked, id);
    return slot_is_live(locked, slot) ? slot : NULL;
}

/* The key's next slot after `previous`, live or expired; the first after NULL; NULL at the end.
 * After a removal, start again. */
struct slot *slot_of_key(const struct locked_shard *locked, struct key_hash hash,
                         const struct slot *previous);

/* Whether the slot's type is one whose value may be a chunk. */
HOT bool slot_has_ring(const struct slot *slot)
{
    unsigned type = slot_type(slot);
    return type == KIND_LOG || type == KIND_LEASE || type > SLOT_RECEIPTS;
}

/* The chunk that a slot holds, or 0. */
HOT uint64_t slot_chunk(const struct slot *slot)
{
    return slot_has_ring(slot) && slot->value % 2 == 0 ? slot->value : 0;
}

HOT void shard_expect_expiry(const struct locked_shard *locked, int64_t expires_at_us)
{
    if (expires_at_us < locked->shard->next_expiry_us)
        word_store(&locked->shard->next_expiry_us, (uint64_t)expires_at_us);
}

/* Writes into the journal, and leaves the commit to the caller. */
HOT void slot_set_expiry(const struct locked_shard *locked, struct slot *slot,
                         int64_t expires_at_us)
{
    shard_expect_expiry(locked, expires_at_us);
    shard_write(locked, &slot->expires_at_us, (uint64_t)expires_at_us);
}

/* Replaces a slot's contents. Neither the old value nor the new one is a chunk. */
HOT void slot_update(const struct locked_shard *locked, struct slot *slot, int64_t expires_at_us,
                     uint64_t value)
{
    if (LIKELY(expires_at_us == slot->expires_at_us)) {
        word_store(&slot->value, value);
        return;
    }
    slot_set_expiry(locked, slot, expires_at_us);
    shard_write(locked, &slot->value, value);
    shard_commit(locked);
}

/* Fills the empty slot where the id's search ended. Its type comes last, and so commits it. */
HOT void slot_occupy(const struct locked_shard *locked, struct slot *slot, struct state_id id,
                     int64_t expires_at_us, uint64_t value)
{
    shard_expect_expiry(locked, expires_at_us);
    slot->id[0] = id.word[0];
    slot->expires_at_us = expires_at_us;
    slot->value = value;
    word_store(&slot->id[1], id.word[1]);
    locked->shard->filled++;
    ledger_add(&locked->shard->ledger, id_tag(id.word[1]), 1);
}

/* The same for a state that has no slot, in room that has been granted. No slot moves. */
HOT ration_status slot_insert(const struct locked_shard *locked, struct state_id id,
                              int64_t expires_at_us, uint64_t value, struct slot **slot,
                              ration_error *error)
{
    *slot = slot_search(locked, id);
    if (UNLIKELY(*slot == NULL || slot_type(*slot) != SLOT_EMPTY))
        return fail_damaged(error, "a shard has no empty slot");
    slot_occupy(locked, *slot, id, expires_at_us, value);
    return RATION_OK;
}

/* These three commit. The chunks of the slots are the caller's. */
void slot_bury(const struct locked_shard *locked,
               struct slot *slot); /* it stays filled, as a tomb */
void slot_erase(const struct locked_shard *locked, struct slot *slot);
void slots_drop_strangers(const struct locked_shard *locked); /* whose keys are not the shard's */

/* Where a walk backwards through all the slots starts, so that a removal moves only slots that have
 * been seen and stay. Forwards, a run of removed slots would be moved again for each of them. */
struct slot *slots_last_empty(const struct locked_shard *locked);

HOT struct slot *previous_slot(const struct locked_shard *locked, struct slot *slot)
{
    return (slot > locked->slots ? slot : locked->slots + locked->slot_count) - 1;
}

/* Counts what is filled, and by whom, and blanks any slot that a kill left half filled. */
void slots_recount(const struct locked_shard *locked);

/* Copies a slot into an array that no one else can see yet, and counts nothing. Of two with one id,
 * the one that expires later stays. False if the array is full. */
bool slot_copy(const struct locked_shard *target, const struct slot *slot);

#endif
