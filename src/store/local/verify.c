/* The integrity check: everything that the table's code takes for granted. */
#include "store/local/kinds/kinds.h"
#include "store/local/methods.h"
#include "store/local/space/arena.h"
#include "store/local/space/chunk.h"
#include "store/local/table/shard.h"

static ration_status verify_slot(const struct place *place, const struct slot *slot,
                                 ration_error *error)
{
    if (slot_type(slot) == SLOT_EMPTY || slot_type(slot) == SLOT_TOMB) {
        bool blank = slot->id[0] == 0 && slot->expires_at_us == 0 && slot->value == 0;
        return blank ? RATION_OK : fail_damaged(error, "an empty slot is not blank");
    }
    if (!place_covers(place, slot->id[0]) || slot_find(place, slot_id(slot)) != slot)
        return fail_damaged(error, "a key is not where a search for it ends");
    if (slot->expires_at_us < place->shard->next_expiry_us)
        return fail_damaged(error, "a key expires sooner than its shard expects");
    if (!slot_is_live(place, slot))
        return RATION_OK;
    return slot_verify(place, slot, error);
}

static bool chunks_are_allocated(const struct place *place)
{
    for (uint64_t i = 0; i < place->slot_count; i++) {
        uint64_t chunk = slot_chunk(&place->slots[i]);
        if (chunk == 0)
            continue;
        const struct arena *arena = chunk_arena(place->table, chunk);
        if (arena == NULL || !arena_is_allocated(arena, chunk))
            return false;
    }
    return true;
}

static ration_status verify_shard(struct place *place, void *unused, ration_error *error)
{
    (void)unused;
    TRY(chunk_free_loose(place, error));
    if (place->table->store.clock.now_us == NULL &&
        place->now_us > table_now_us(place->table) + RATION_MINUTE)
        return fail_damaged(error, "a shard's time is in the future");
    uint64_t filled = 0;
    uint64_t held = 0;
    for (const struct slot *slot = place->slots; slot < place->slots + place->slot_count; slot++) {
        TRY(verify_slot(place, slot, error));
        filled += slot_type(slot) != SLOT_EMPTY;
        held += slot_chunk(slot) != 0 ? chunk_size(slot->value) : 0;
    }
    if (filled != place->shard->filled || held != place->shard->held)
        return fail_damaged(error, "a shard's totals are not those of its slots");
    if (!table_is_file(place->table))
        return RATION_OK;
    TRY(log_space_enter(place->table, false, error));
    bool allocated = chunks_are_allocated(place);
    log_space_leave(place->table);
    return allocated ? RATION_OK : fail_damaged(error, "a key's log lies in free space");
}

/* What the shards hold changes only under the arena's lock, so the two sums are of one instant. */
static ration_status verify_arena(struct table *table, ration_error *error)
{
    TRY(log_space_enter(table, false, error));
    const struct view *view = table_view(table);
    uint64_t held = shards_held(view);
    uint64_t allocated = 0;
    bool sound = true;
    for (uint64_t i = 0; sound && i < view->shape.arena_count; i++)
        sound = arena_audit(&view->arenas[i], &allocated);
    log_space_leave(table);
    if (!sound)
        return fail_damaged(error, "the map of the log space contradicts itself");
    return allocated == held ? RATION_OK : fail_damaged(error, "log space belongs to no key");
}

ration_status table_verify(ration_store *store, ration_error *error)
{
    struct table *table = (struct table *)store;
    TRY(shard_visit_all(table, verify_shard, NULL, error));
    return table_is_file(table) ? verify_arena(table, error) : RATION_OK;
}
