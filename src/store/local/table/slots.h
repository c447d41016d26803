/* A shard's slots: open addressing with linear probing. Removal closes the gap, so searches stay
 * short however keys come and go; it also means that any change but slot_update() may move slots.
 */
#ifndef RATION_SLOTS_H
#define RATION_SLOTS_H

#include "store/local/table/table.h"

static inline uint64_t next_index(const struct place *place, uint64_t index)
{
    return index + 1 < place->slot_count ? index + 1 : 0;
}

/* The state's slot, whether live or expired, else NULL. */
HOT struct slot *slot_find(const struct place *place, struct state_id id)
{
    uint64_t index = home_index(place->slot_count, id.word[0]);
    for (uint64_t left = place->slot_count; left > 0; left--) {
        struct slot *slot = &place->slots[index];
        if (slot->id[0] == id.word[0] && slot->id[1] == id.word[1])
            return slot;
        if (slot_type(slot) == SLOT_EMPTY)
            break;
        index = next_index(place, index);
    }
    return NULL;
}

static inline bool slot_is_live(const struct place *place, const struct slot *slot)
{
    return slot != NULL && slot->expires_at_us > place->now_us;
}

static inline struct slot *slot_find_live(const struct place *place, struct state_id id)
{
    struct slot *slot = slot_find(place, id);
    return slot_is_live(place, slot) ? slot : NULL;
}

/* Writes into the journal, and leaves the commit to the caller. */
static inline void slot_set_expiry(const struct place *place, struct slot *slot,
                                   int64_t expires_at_us)
{
    if (expires_at_us < place->shard->next_expiry_us)
        word_store(&place->shard->next_expiry_us, (uint64_t)expires_at_us);
    place_write(place, &slot->expires_at_us, (uint64_t)expires_at_us);
}

/* Replaces a slot's contents. Neither the old value nor the new one is a chunk. */
HOT void slot_update(const struct place *place, struct slot *slot, int64_t expires_at_us,
                     uint64_t value)
{
    if (expires_at_us == slot->expires_at_us) {
        word_store(&slot->value, value);
        return;
    }
    slot_set_expiry(place, slot, expires_at_us);
    place_write(place, &slot->value, value);
    place_commit(place);
}

/* Makes sure that the next `count` inserts succeed. RATION_FULL if live keys take all the room. */
ration_status slots_make_room(struct place *place, uint64_t count, ration_error *error);

/* Adds a slot for a state that has none. It is expired, with a value of 0, and the caller
 * gives it an expiry and commits. */
ration_status slot_insert(struct place *place, struct state_id id, struct slot **slot,
                          ration_error *error);

/* Makes a slot a tomb, and commits. Its chunk and the count of filled slots are the caller's. */
void slot_bury(const struct place *place, struct slot *slot);

/* Removes a slot and frees its chunk. It fails only if the arena's lock is not to be had. */
ration_status slot_remove(const struct place *place, struct slot *slot, ration_error *error);

/* Removes a few expired slots. Each new key pays for this, so no thread has to. */
ration_status slots_tidy(const struct place *place, ration_error *error);

/* Removes every expired slot, and adds to `*released` those that were states. */
ration_status slots_sweep(const struct place *place, uint64_t *released, ration_error *error);

/* On the heap: moves the slots to an array that suits their number and `extra` more. */
ration_status slots_resize(struct place *place, uint64_t extra, ration_error *error);

#endif
