#include "store/local/file/recover.h"

#include "store/local/kinds/kinds.h"
#include "store/local/space/arena.h"
#include "store/local/space/chunk.h"
#include "store/local/space/ring.h"
#include "store/local/table/shard.h"
#include "store/local/table/view.h"

static bool claim_ring(const struct place *place, const struct slot *slot)
{
    bool claimed = slot->expires_at_us > 0 && slot_verify(place, slot, NULL) == RATION_OK &&
                   arena_claim(place->table, chunk_arena(place->table, slot->value), slot->value);
    journal_commit(&place->table->header->arena_journal);
    return claimed;
}

/* A log whose chunk has moved on counts as used up, and receipts as spent: never over the limit. */
static void recover_chunk(const struct place *place, struct slot *slot)
{
    if (slot_chunk(slot) != 0 && !claim_ring(place, slot))
        slot_salvage(place, slot);
}

/* A slot that was moving may be there twice, or behind a gap that ends the search for it. */
static void recover_position(const struct place *place, struct slot *slot)
{
    for (struct slot *before = home_slot(place, slot->id[0]); before != slot;
         before = next_slot(place, before)) {
        if (slot_type(before) == SLOT_EMPTY) {
            slot_bury(place, before);
        } else if (memcmp(before->id, slot->id, sizeof slot->id) == 0) {
            slot_bury(place, before->expires_at_us < slot->expires_at_us ? before : slot);
            if (slot_type(slot) == SLOT_TOMB)
                return;
        }
    }
}

static void recover_shard(struct table *table, uint64_t index)
{
    struct place place = place_at(table, &table_view(table)->grid, index);
    struct slot *end = place.slots + place.slot_count;
    for (struct slot *slot = place.slots; slot < end; slot++) {
        bool is_state = slot_type(slot) != SLOT_EMPTY && slot_type(slot) != SLOT_TOMB;
        if (is_state && place_covers(&place, slot->id[0]))
            recover_position(&place, slot);
    }
    uint64_t filled = 0;
    uint64_t held = 0;
    for (struct slot *slot = place.slots; slot < end; slot++) {
        recover_chunk(&place, slot);
        filled += slot_type(slot) != SLOT_EMPTY;
        held += slot_chunk(slot) != 0 ? chunk_size(slot->value) : 0;
    }
    word_store(&place.shard->filled, filled);
    word_store(&place.shard->held, held);
    word_store(&place.shard->loose, 0);
    word_store(&place.shard->next_expiry_us, 0);
}

/* A journal can be torn from its lock word, or from its own entries. What a torn one would have
 * undone is mended with the rest. */
static void settle(const struct table *table, struct journal *journal)
{
    if (!journal_roll_back(view_region(table), journal))
        journal_commit(journal);
}

static void recover_locked(struct table *table)
{
    settle(table, &table->header->arena_journal);
    for (uint64_t index = 0; index < table_view(table)->grid.shard_count; index++)
        settle(table, &table_view(table)->grid.shards[index].journal);
    for (uint64_t i = 0; i < table_view(table)->shape.arena_count; i++)
        arena_reset(&table_view(table)->arenas[i]);
    for (uint64_t index = 0; index < table_view(table)->grid.shard_count; index++)
        recover_shard(table, index);
}

/* Every shard's lock in turn, and then the arena's. */
static lock_word *lock_at(const struct table *table, uint64_t index)
{
    return index < table_view(table)->grid.shard_count ? &table_view(table)->grid.shards[index].lock
                                                       : &table->header->arena_lock;
}

ration_status recover_table(struct table *table, ration_error *error)
{
    ration_status status = RATION_OK;
    uint64_t locked = 0;
    while (locked <= table_view(table)->grid.shard_count && status == RATION_OK) {
        bool inherited;
        status = lock_wait(lock_at(table, locked), NULL, &table->owner, table->timeout_us,
                           &inherited, error);
        locked += status == RATION_OK;
    }
    if (status == RATION_OK)
        recover_locked(table);
    while (locked > 0)
        (status == RATION_OK ? lock_release : lock_abandon)(lock_at(table, --locked));
    return status;
}
