#include "store/local/space/sweep.h"

#include "store/local/space/chunk.h"
#include "store/local/space/heap.h"

/* Slots that each tidying looks over: more than one, so that releasing outpaces inserting. */
#define TIDY_STEPS 4

#define SWEEP_REST_US (2 * RATION_MILLISECOND)
#define LONGEST_REST_US (2 * RATION_SECOND)

ration_status slot_remove(const struct place *place, struct slot *slot, ration_error *error)
{
    uint64_t chunk = slot_chunk(slot);
    if (chunk != 0) {
        TRY(chunk_free_loose(place, error));
        place_write(place, &place->shard->loose, chunk);
    }
    slot_erase(place, slot);
    /* A chunk that cannot be freed now stays loose, and goes with the next. */
    if (chunk != 0)
        (void)chunk_free_loose(place, NULL);
    return RATION_OK;
}

static bool is_expired(const struct place *place, const struct slot *slot)
{
    return slot_type(slot) != SLOT_EMPTY && !slot_is_live(place, slot);
}

static ration_status remove_expired(const struct place *place, uint64_t *released,
                                    ration_error *error)
{
    struct slot *slot = slots_last_empty(place);
    int64_t next_expiry_us = INT64_MAX;
    for (uint64_t left = place->slot_count; left > 0; left--, slot = previous_slot(place, slot)) {
        if (is_expired(place, slot)) {
            *released += slot_type(slot) < SLOT_RECEIPTS;
            TRY(slot_remove(place, slot, error));
        } else if (slot_type(slot) != SLOT_EMPTY) {
            next_expiry_us = least(next_expiry_us, slot->expires_at_us);
        }
    }
    word_store(&place->shard->next_expiry_us, (uint64_t)next_expiry_us);
    return RATION_OK;
}

ration_status slots_sweep(struct place *place, uint64_t *released, ration_error *error)
{
    if (slots_may_have_expired(place))
        TRY(remove_expired(place, released, error));
    heap_shrink(place);
    return RATION_OK;
}

ration_status slots_sweep_and_rest(struct place *place, ration_error *error)
{
    /* The rest grows with the number of shards, which bounds the part of its time that a flood can
     * make the whole store spend on sweeps. */
    uint64_t shard_count = word_load(&place->table->space->shard_count) & UINT32_MAX;
    if (slots_may_have_expired(place))
        place->shard->sweep_due_us =
            place->now_us + least(SWEEP_REST_US * (int64_t)shard_count, LONGEST_REST_US);
    return slots_sweep(place, &(uint64_t){0}, error);
}

static bool is_crowded(const struct place *place)
{
    return place->table->is_file && place->shard->filled > place->slot_count / 3 * 2;
}

ration_status slots_tidy(struct place *place, ration_error *error)
{
    if (place->shard->filled == 0)
        word_store(&place->shard->next_expiry_us, INT64_MAX);
    if (!slots_may_have_expired(place))
        return RATION_OK;
    struct slot *slot = &place->slots[place->shard->cursor % place->slot_count];
    for (int step = 0; step < TIDY_STEPS; step++) {
        /* Far ahead of the cursor, new keys and expired ones together would leave no gaps. */
        if (is_expired(place, slot) && is_crowded(place) &&
            place->now_us >= place->shard->sweep_due_us)
            return slots_sweep_and_rest(place, error);
        if (is_expired(place, slot))
            TRY(slot_remove(place, slot, error));
        else
            slot = next_slot(place, slot);
    }
    word_store(&place->shard->cursor, (uint64_t)(slot - place->slots));
    heap_shrink(place);
    return RATION_OK;
}
