/* A shard's slots: open addressing with linear probing. Removal closes the gap, so searches stay
 * short however keys come and go; it also means that a removal may move other slots, and so may
 * whatever makes room. space/ has the insert and the removal that the kinds use. */
#ifndef RATION_SLOTS_H
#define RATION_SLOTS_H

#include "store/local/table/ids.h"

HOT struct slot *next_slot(const struct place *place, const struct slot *slot)
{
    uint64_t index = (uint64_t)(slot - place->slots) + 1;
    return &place->slots[index < place->slot_count ? index : 0];
}

HOT bool slot_has_id(const struct slot *slot, struct state_id id)
{
    return slot->id[0] == id.word[0] && slot->id[1] == id.word[1];
}

/* The slot where a search for the id ends: the state's own, or the empty one that it would get.
 * NULL only in a damaged shard, which has neither. */
HOT struct slot *slot_search(const struct place *place, struct state_id id)
{
    struct slot *slot = home_slot(place, id.word[0]);
    const struct slot *end = place->slots + place->slot_count;
    for (bool wrapped = false;;) {
        if (slot_has_id(slot, id) || slot_type(slot) == SLOT_EMPTY)
            return slot;
        if (UNLIKELY(++slot == end)) {
            if (wrapped)
                return NULL;
            wrapped = true;
            slot = place->slots;
        }
    }
}

/* The state's slot, whether live or expired, else NULL. */
HOT struct slot *slot_find(const struct place *place, struct state_id id)
{
    struct slot *slot = home_slot(place, id.word[0]);
    if (LIKELY(slot_has_id(slot, id)))
        return slot;
    slot = slot_search(place, id);
    return slot != NULL && slot_type(slot) != SLOT_EMPTY ? slot : NULL;
}

HOT bool slot_is_live(const struct place *place, const struct slot *slot)
{
    return slot != NULL && slot->expires_at_us > place->now_us;
}

static inline struct slot *slot_find_live(const struct place *place, struct state_id id)
{
    struct slot *slot = slot_find(place, id);
    return slot_is_live(place, slot) ? slot : NULL;
}

/* The key's next slot after `previous`, live or expired; the first after NULL; NULL at the end.
 * After a removal, start again. */
struct slot *slot_of_key(const struct place *place, struct key_hash hash,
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

HOT void shard_expect_expiry(const struct place *place, int64_t expires_at_us)
{
    if (expires_at_us < place->shard->next_expiry_us)
        word_store(&place->shard->next_expiry_us, (uint64_t)expires_at_us);
}

/* Writes into the journal, and leaves the commit to the caller. */
HOT void slot_set_expiry(const struct place *place, struct slot *slot, int64_t expires_at_us)
{
    shard_expect_expiry(place, expires_at_us);
    place_write(place, &slot->expires_at_us, (uint64_t)expires_at_us);
}

/* Replaces a slot's contents. Neither the old value nor the new one is a chunk. */
HOT void slot_update(const struct place *place, struct slot *slot, int64_t expires_at_us,
                     uint64_t value)
{
    if (LIKELY(expires_at_us == slot->expires_at_us)) {
        word_store(&slot->value, value);
        return;
    }
    slot_set_expiry(place, slot, expires_at_us);
    place_write(place, &slot->value, value);
    place_commit(place);
}

/* Gives the id to the empty slot where its search ended. The slot is then expired, with a value of
 * 0, and the caller gives it an expiry and commits. */
HOT void slot_occupy(const struct place *place, struct slot *slot, struct state_id id)
{
    place_write(place, &slot->id[0], id.word[0]);
    place_write(place, &slot->id[1], id.word[1]);
    place_write(place, &place->shard->filled, place->shard->filled + 1);
}

/* These two commit. The slot's chunk is the caller's. */
void slot_bury(const struct place *place, struct slot *slot); /* it stays filled, as a tomb */
void slot_erase(const struct place *place, struct slot *slot);

/* Copies a slot into an array that no one else can see yet. False if that is full. */
bool slot_copy(const struct place *target, const struct slot *slot);

#endif
