#include "store/local/file/recover.h"

#include "store/local/kinds/kinds.h"
#include "store/local/space/chunk.h"
#include "store/local/table/shard.h"
#include "store/local/table/view.h"

/* In place of its cursor, until a shard whose journal was not empty has been recovered. */
#define WAS_CHANGING UINT64_MAX

/* Goes through the shards that hold the keys, in the order of their hashes. */
struct walk {
    struct table *table;
    uint64_t hash;
    bool started;
    struct place place;
};

static bool walk_on(struct walk *walk)
{
    if (walk->started && walk->hash == 0)
        return false;
    const struct view *view = table_view(walk->table);
    const struct grid *grid = &view->grid;
    if (shard_is_split(&grid->shards[shard_index(grid, walk->hash)]))
        grid = &view->next_grid;
    uint64_t index = shard_index(grid, walk->hash);
    walk->place = place_at(walk->table, grid, index);
    walk->hash = first_hash(grid, index + 1);
    walk->started = true;
    return true;
}

/* A new slot's value is the last of its words to be written. A journal that was rolled back over
 * pages from a later instant may have left anything. */
static bool is_half_written(const struct place *place, const struct slot *slot, bool was_changing)
{
    if (!was_changing && slot->id[0] != 0 && slot->value != 0)
        return false;
    /* What a chunk holds is looked at later, and may be salvaged. */
    return slot->id[0] == 0 || !place_covers(place, slot->id[0]) ||
           (slot_chunk(slot) == 0 && slot_verify(place, slot, NULL) != RATION_OK);
}

static void recover_contents(const struct place *place, struct slot *slot, bool was_changing)
{
    if (slot_type(slot) == KIND_BLOCK && slot->expires_at_us > place->shard->blocked_until_us)
        word_store(&place->shard->blocked_until_us, (uint64_t)slot->expires_at_us);
    if (!slot_is_taken(slot)) {
        struct slot blank = {.id = {0, slot_type(slot)}};
        if (memcmp(slot, &blank, sizeof blank) != 0)
            *slot = blank;
    } else if (is_half_written(place, slot, was_changing)) {
        slot_bury(place, slot);
    }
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

static void recover_chunk(const struct place *place, struct slot *slot)
{
    struct table *table = place->table;
    uint64_t chunk = slot_chunk(slot);
    if (chunk == 0)
        return;
    bool claimed = slot->expires_at_us > 0 && slot_verify(place, slot, NULL) == RATION_OK &&
                   arena_claim(table, chunk_arena(table, chunk), chunk);
    journal_commit(&table->header->arena_journal);
    if (!claimed)
        slot_salvage(place, slot);
}

/* Only a file's first grid can be from format 1. A later one's shard may not have reached the disk.
 */
static void recover_tagging(const struct place *place)
{
    struct shard *shard = place->shard;
    bool in_first_grid =
        (uint8_t *)place->grid->shards == (uint8_t *)place->table->header + FILE_HEADER_SIZE;
    if (!in_first_grid && shard->tagging < TAGS_SOME_UNKNOWN)
        word_store(&shard->tagging, TAGS_SOME_UNKNOWN);
    if (shard->tagging == TAGS_UNDER_WAY || table_has(place->table, FEATURE_TAGS))
        tags_add(place);
}

static void recover_totals(const struct place *place)
{
    struct shard *shard = place->shard;
    uint64_t filled = 0;
    uint64_t held = 0;
    for (const struct slot *slot = place->slots; slot < place->slots + place->slot_count; slot++) {
        filled += slot_type(slot) != SLOT_EMPTY;
        held += slot_chunk(slot) != 0 ? chunk_size(slot->value) : 0;
    }
    word_store(&shard->filled, filled);
    word_store(&shard->held, held);
    word_store(&shard->loose, 0);
    word_store(&shard->next_expiry_us, 0);
}

static void recover_shard(const struct place *place)
{
    bool was_changing = place->shard->cursor == WAS_CHANGING;
    const struct slot *end = place->slots + place->slot_count;
    recover_tagging(place);
    for (struct slot *slot = place->slots; slot < end; slot++)
        recover_contents(place, slot, was_changing);
    for (struct slot *slot = place->slots; slot < end; slot++)
        if (slot_is_taken(slot) && place_covers(place, slot->id[0]))
            recover_position(place, slot);
    for (struct slot *slot = place->slots; slot < end; slot++)
        recover_chunk(place, slot);
    recover_totals(place);
    word_store(&place->shard->cursor, 0);
}

/* A journal can be torn from its own entries. What a torn one would have undone is put right with
 * the rest. */
static void roll_back(const struct table *table, struct journal *journal)
{
    if (!journal_roll_back(view_region(table), journal))
        journal_commit(journal);
}

static void recover_locked(struct table *table)
{
    const struct view *view = table_view(table);
    roll_back(table, &table->header->arena_journal);
    for (struct walk walk = {.table = table}; walk_on(&walk);) {
        struct shard *shard = walk.place.shard;
        if (shard->journal.count != 0)
            word_store(&shard->cursor, WAS_CHANGING);
        roll_back(table, &shard->journal);
    }
    for (uint64_t i = 0; i < view->shape.arena_count; i++)
        arena_reset(&view->arenas[i]);
    for (struct walk walk = {.table = table}; walk_on(&walk);)
        recover_shard(&walk.place);
}

/* A copy may have a shard that was split into a grid which its header does not name yet. */
static void forget_later_splits(const struct grid *grid)
{
    for (struct shard *shard = grid->shards; shard < grid->shards + grid->shard_count; shard++)
        if (shard_is_split(shard))
            word_store(&shard->now_us, 0);
}

static ration_status take_lock(struct table *table, lock_word *lock, ration_error *error)
{
    return lock_wait(lock, NULL, &table->owner, table->store.timeout_us, &(bool){false}, error);
}

static ration_status lock_all(struct table *table, ration_error *error)
{
    for (struct walk walk = {.table = table}; walk_on(&walk);)
        TRY(take_lock(table, &walk.place.shard->lock, error));
    return take_lock(table, &table->header->arena_lock, error);
}

static void leave_if_held(struct table *table, lock_word *lock, bool is_sound)
{
    if (*lock == owner_number(&table->owner))
        (is_sound ? lock_release : lock_abandon)(lock);
}

ration_status recover_table(struct table *table, ration_error *error)
{
    TRY(view_refresh(table, error));
    forget_later_splits(&table_view(table)->next_grid);
    ration_status status = lock_all(table, error);
    if (status == RATION_OK)
        recover_locked(table);
    leave_if_held(table, &table->header->arena_lock, status == RATION_OK);
    for (struct walk walk = {.table = table}; walk_on(&walk);)
        leave_if_held(table, &walk.place.shard->lock, status == RATION_OK);
    return status;
}
