#include "store/local/table/slots.h"

#include "store/local/space/chunk.h"

#include <stdlib.h>

/* Slots that each tidying looks over: more than one, so that releasing outpaces inserting. */
#define TIDY_STEPS 4
#define FIRST_HEAP_ORDER 3
#define LAST_HEAP_ORDER 31

static uint64_t distance(const struct place *place, uint64_t from, uint64_t to)
{
    return to >= from ? to - from : to + place->slot_count - from;
}

static void write_slot(const struct place *place, struct slot *slot, struct slot contents)
{
    place_write(place, &slot->id[0], contents.id[0]);
    place_write(place, &slot->id[1], contents.id[1]);
    place_write(place, &slot->expires_at_us, (uint64_t)contents.expires_at_us);
    place_write(place, &slot->value, contents.value);
}

void slot_bury(const struct place *place, struct slot *slot)
{
    write_slot(place, slot, (struct slot){.id = {0, SLOT_TOMB}});
    place_commit(place);
}

/* Moves a tomb to the end of its run of slots, where it can become empty. Each step commits. */
static void close_gap(const struct place *place, uint64_t gap)
{
    uint64_t index = gap;
    for (uint64_t left = place->slot_count - 1; left > 0; left--) {
        index = next_index(place, index);
        struct slot *slot = &place->slots[index];
        if (slot_type(slot) == SLOT_EMPTY)
            break;
        uint64_t home = home_index(place->slot_count, slot->id[0]);
        if (slot_type(slot) == SLOT_TOMB ||
            distance(place, home, index) < distance(place, gap, index))
            continue;
        write_slot(place, &place->slots[gap], *slot);
        slot_bury(place, slot);
        gap = index;
    }
    place_write(place, &place->slots[gap].id[1], SLOT_EMPTY);
    place_write(place, &place->shard->filled, place->shard->filled - 1);
    place_commit(place);
}

ration_status slot_remove(const struct place *place, struct slot *slot, ration_error *error)
{
    uint64_t chunk = slot_chunk(slot);
    if (chunk != 0) {
        TRY(chunk_free_loose(place, error));
        place_write(place, &place->shard->loose, chunk);
    }
    slot_bury(place, slot);
    close_gap(place, (uint64_t)(slot - place->slots));
    return chunk != 0 ? chunk_free_loose(place, error) : RATION_OK;
}

static bool is_expired(const struct place *place, const struct slot *slot)
{
    return slot_type(slot) != SLOT_EMPTY && !slot_is_live(place, slot);
}

ration_status slots_sweep(const struct place *place, uint64_t *released, ration_error *error)
{
    if (place->shard->next_expiry_us > place->now_us)
        return RATION_OK;
    int64_t next_expiry_us = INT64_MAX;
    for (struct slot *slot = place->slots; slot < place->slots + place->slot_count; slot++) {
        while (is_expired(place, slot)) {
            *released += slot_type(slot) < SLOT_RECEIPTS;
            TRY(slot_remove(place, slot, error));
        }
        if (slot_type(slot) != SLOT_EMPTY)
            next_expiry_us = least(next_expiry_us, slot->expires_at_us);
    }
    word_store(&place->shard->next_expiry_us, (uint64_t)next_expiry_us);
    return RATION_OK;
}

ration_status slots_tidy(const struct place *place, ration_error *error)
{
    if (place->shard->filled == 0)
        word_store(&place->shard->next_expiry_us, INT64_MAX);
    if (place->shard->next_expiry_us > place->now_us)
        return RATION_OK;
    uint64_t index = place->shard->cursor % place->slot_count;
    for (int step = 0; step < TIDY_STEPS; step++) {
        if (is_expired(place, &place->slots[index]))
            TRY(slot_remove(place, &place->slots[index], error));
        else
            index = next_index(place, index);
    }
    word_store(&place->shard->cursor, index);
    return RATION_OK;
}

/* The first slot from the hash's home on that is empty, else NULL. */
static struct slot *vacancy(const struct place *place, uint64_t hash)
{
    uint64_t index = home_index(place->slot_count, hash);
    for (uint64_t left = place->slot_count; left > 0; left--) {
        if (slot_type(&place->slots[index]) == SLOT_EMPTY)
            return &place->slots[index];
        index = next_index(place, index);
    }
    return NULL;
}

ration_status slots_resize(struct place *place, uint64_t extra, ration_error *error)
{
    unsigned order = FIRST_HEAP_ORDER;
    while (order < LAST_HEAP_ORDER && UINT64_C(1) << order < 2 * (place->shard->filled + extra))
        order++;
    struct place resized = *place;
    resized.slot_count = UINT64_C(1) << order;
    if (resized.slot_count == place->slot_count)
        return RATION_OK;
    resized.slots = aligned_alloc(CACHE_LINE, resized.slot_count * sizeof(struct slot));
    if (resized.slots == NULL)
        return fail_no_memory(error);
    memset(resized.slots, 0, resized.slot_count * sizeof(struct slot));
    for (uint64_t i = 0; i < place->slot_count; i++) {
        struct slot *target = slot_type(&place->slots[i]) != SLOT_EMPTY
                                  ? vacancy(&resized, place->slots[i].id[0])
                                  : NULL;
        if (target != NULL)
            *target = place->slots[i];
    }
    word_store(&place->shard->heap_slots, (uintptr_t)resized.slots + order);
    free(place->slots);
    place->slots = resized.slots;
    place->slot_count = resized.slot_count;
    return RATION_OK;
}

static bool has_room(const struct place *place, uint64_t count)
{
    uint64_t most_filled =
        table_is_file(place->table) ? place->table->keys_per_shard : place->slot_count / 4 * 3;
    return place->shard->filled + count <= most_filled;
}

ration_status slots_make_room(struct place *place, uint64_t count, ration_error *error)
{
    if (has_room(place, count))
        return RATION_OK;
    if (place->shard->filled > place->slot_count)
        return fail_damaged(error, "a shard counts more keys than it has slots");
    uint64_t released = 0;
    TRY(slots_sweep(place, &released, error));
    if (!table_is_file(place->table))
        TRY(slots_resize(place, count, error));
    if (has_room(place, count))
        return RATION_OK;
    return fail(error, RATION_FULL,
                "the store is full: it was made for %llu keys; move to a new file with a larger "
                "?keys=",
                (unsigned long long)place->table->capacity);
}

ration_status slot_insert(struct place *place, struct state_id id, struct slot **slot,
                          ration_error *error)
{
    TRY(slots_make_room(place, 1, error));
    *slot = vacancy(place, id.word[0]);
    if (*slot == NULL)
        return fail_damaged(error, "a shard has no empty slot");
    write_slot(place, *slot, (struct slot){.id = {id.word[0], id.word[1]}});
    place_write(place, &place->shard->filled, place->shard->filled + 1);
    return RATION_OK;
}
