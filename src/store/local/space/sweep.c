#include "store/local/space/space.h"

/* Slots that each tidying looks over: more than one, so that releasing outpaces inserting. */
#define TIDY_STEPS 4

#define SWEEP_REST_US (2 * RATION_MILLISECOND)
#define LONGEST_REST_US (2 * RATION_SECOND)

ration_status slot_remove(const struct locked_shard *locked, struct slot *slot)
{
    if (slot == NULL)
        return RATION_OK;
    uint64_t chunk = slot_chunk(slot);
    if (chunk != 0) {
        TRY(chunk_free_loose(locked));
        shard_write(locked, &locked->shard->loose, chunk);
    }
    slot_erase(locked, slot);
    /* A chunk that cannot be freed now stays loose, and goes with the next. */
    if (chunk != 0)
        (void)chunk_free_loose(locked);
    return RATION_OK;
}

ration_status state_remove(const struct state *state)
{
    TRY(slot_remove(state->locked, state_beside(state).slot));
    return slot_remove(state->locked, slot_find(state->locked, state->id));
}

static bool is_expired(const struct locked_shard *locked, const struct slot *slot)
{
    return slot_type(slot) != SLOT_EMPTY && !slot_is_live(locked, slot);
}

static ration_status remove_expired(const struct locked_shard *locked, uint64_t *released)
{
    struct slot *slot = last_empty_slot(locked);
    int64_t next_expiry_us = INT64_MAX;
    for (uint64_t left = locked->slot_count; left > 0; left--, slot = slot_before(locked, slot)) {
        if (is_expired(locked, slot)) {
            *released += slot_type(slot) < SLOT_RECEIPTS;
            TRY(slot_remove(locked, slot));
        } else if (slot_type(slot) != SLOT_EMPTY) {
            next_expiry_us = least(next_expiry_us, slot->expires_at_us);
        }
    }
    word_store(&locked->shard->next_expiry_us, (uint64_t)next_expiry_us);
    return RATION_OK;
}

ration_status slots_sweep(struct locked_shard *locked, uint64_t *released)
{
    if (slots_may_have_expired(locked))
        TRY(remove_expired(locked, released));
    heap_shrink(locked);
    return RATION_OK;
}

ration_status slots_sweep_and_rest(struct locked_shard *locked)
{
    /* The rest grows with the number of shards, which bounds the part of its time that a flood can
     * make the whole store spend on sweeps. */
    uint64_t shard_count = word_load(&locked->table->space->shard_count) & UINT32_MAX;
    if (slots_may_have_expired(locked))
        locked->shard->sweep_due_us =
            locked->now_us + least(SWEEP_REST_US * (int64_t)shard_count, LONGEST_REST_US);
    return slots_sweep(locked, &(uint64_t){0});
}

ration_status slots_tidy(struct locked_shard *locked)
{
    if (locked->shard->filled == 0)
        word_store(&locked->shard->next_expiry_us, INT64_MAX);
    if (!slots_may_have_expired(locked))
        return RATION_OK;
    /* Far ahead of the cursor, new keys and expired ones together would leave no gaps. */
    bool is_crowded = locked->table->is_file && locked->shard->filled > locked->slot_count / 3 * 2;
    struct slot *slot = &locked->slots[locked->shard->cursor % locked->slot_count];
    for (int step = 0; step < TIDY_STEPS; step++) {
        if (!is_expired(locked, slot))
            slot = slot_after(locked, slot);
        else if (is_crowded && locked->now_us >= locked->shard->sweep_due_us)
            return slots_sweep_and_rest(locked);
        else
            TRY(slot_remove(locked, slot));
    }
    word_store(&locked->shard->cursor, (uint64_t)(slot - locked->slots));
    heap_shrink(locked);
    return RATION_OK;
}
