/* The integrity check: everything that the table's code takes for granted. */
#include "store/local/kinds/kinds.h"
#include "store/local/methods.h"
#include "store/local/space/chunk.h"
#include "store/local/table/shard.h"

static ration_status verify_slot(const struct locked_shard *locked, const struct slot *slot,
                                 ration_error *error)
{
    if (slot_type(slot) == SLOT_EMPTY || slot_type(slot) == SLOT_TOMB) {
        bool blank = slot->id[0] == 0 && slot->expires_at_us == 0 && slot->value == 0;
        return blank ? RATION_OK : fail_damaged(error, "an empty slot is not blank");
    }
    if (!shard_covers(locked, slot->id[0]) || slot_find(locked, slot_id(slot)) != slot)
        return fail_damaged(error, "a key is not where a search for it ends");
    if (slot->expires_at_us < locked->shard->next_expiry_us)
        return fail_damaged(error, "a key expires sooner than its shard expects");
    if (!slot_is_live(locked, slot))
        return RATION_OK;
    return slot_verify(locked, slot, error);
}

/* Adds their bytes to `*held`. The space's lock is held. */
static bool chunks_are_allocated(const struct locked_shard *locked, uint64_t *held)
{
    for (uint64_t i = 0; i < locked->slot_count; i++) {
        uint64_t chunk = slot_chunk(&locked->slots[i]);
        struct arena arena;
        if (chunk == 0)
            continue;
        *held += chunk_size(chunk);
        if (locked->table->is_file &&
            !(arena_of(locked->table, chunk, &arena) && arena_is_allocated(&arena, chunk)))
            return false;
    }
    return true;
}

static bool has_sound_links(const struct locked_shard *locked)
{
    const struct shard *shard = locked->shard;
    struct locked_shard other;
    return shard->end <= POSITION_END && shard->share <= slots_most_filled(locked->slot_count) &&
           (shard->heir == 0 || shard_at(locked->table, shard->heir, &other)) &&
           (shard->next == 0 ||
            (shard_at(locked->table, shard->next, &other) && other.shard->first == shard->end));
}

static ration_status verify_shard(struct locked_shard *locked, void *held, ration_error *error)
{
    TRY(chunk_free_loose(locked, error));
    if (locked->table->store.clock.now_us == NULL &&
        locked->now_us > table_now_us(locked->table) + RATION_MINUTE)
        return fail_damaged(error, "a shard's time is in the future");
    if (!has_sound_links(locked))
        return fail_damaged(error, "a shard's header is not valid");
    uint64_t filled = 0;
    struct ledger rest = locked->shard->ledger;
    for (const struct slot *slot = locked->slots; slot < locked->slots + locked->slot_count;
         slot++) {
        TRY(verify_slot(locked, slot, error));
        filled += slot_type(slot) != SLOT_EMPTY;
        if (slot_is_taken(slot))
            ledger_add(&rest, slot_tag(slot), -1);
    }
    bool counts_too_many = false;
    for (size_t i = 0; i < (size_t)LEDGER_SETS * LEDGER_WAYS; i++)
        counts_too_many |= row_amount(rest.rows[i / LEDGER_WAYS][i % LEDGER_WAYS]) != 0;
    if (filled != locked->shard->filled || counts_too_many)
        return fail_damaged(error, "a shard's totals are not those of its slots");
    TRY(space_enter(locked->table, false, error));
    bool allocated = chunks_are_allocated(locked, held);
    space_leave(locked->table);
    return allocated ? RATION_OK : fail_damaged(error, "a key's log lies in free space");
}

/* The space's lock is held. */
static bool arenas_are_sound(const struct table *table)
{
    const struct space *space = table->space;
    uint64_t allocated = 0;
    uint64_t size = 0;
    struct arena arena;
    for (uint64_t i = 0; i < space->arena_count; i++, size += arena.size)
        if (!arena_at(table, i, &arena) || !arena_audit(&arena, &allocated))
            return false;
    return allocated == space->log_space_used && size == space->log_space &&
           space->claimed <= table->header->end;
}

ration_status table_verify(ration_store *store, ration_error *error)
{
    struct table *table = (struct table *)store;
    const struct space *space = table->space;
    uint64_t turnover = word_load(&space->turnover);
    uint64_t held = 0;
    TRY(shard_visit_all(table, verify_shard, &held, error));
    TRY(space_enter(table, false, error));
    bool sound = !table->is_file || arenas_are_sound(table);
    /* What the shards hold is of one instant only if no chunk has changed hands meanwhile. */
    bool leaks = space->turnover == turnover && held != space->log_space_used;
    space_leave(table);
    if (!sound)
        return fail_damaged(error, "the map of the log space contradicts itself");
    return leaks ? fail_damaged(error, "log space belongs to no key") : RATION_OK;
}
