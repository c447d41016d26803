/* The integrity check: everything that the table's code takes for granted. */
#include "store/local/kinds/kinds.h"
#include "store/local/methods.h"

static ration_status verify_slot(const struct locked_shard *locked, const struct slot *slot)
{
    if (!slot_is_taken(slot)) {
        bool blank = slot->id[0] == 0 && slot->expires_at_us == 0 && slot->value == 0;
        return blank ? RATION_OK : report_damage(locked, "an empty slot is not blank");
    }
    if (!shard_covers(locked, slot->id[0]) || slot_find(locked, slot_id(slot)) != slot)
        return report_damage(locked, "a key is not where a search for it ends");
    if (slot->expires_at_us < locked->shard->next_expiry_us)
        return report_damage(locked, "a key expires sooner than its shard expects");
    return slot_is_live(locked, slot) ? slot_verify(locked, slot) : RATION_OK;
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

/* Adds the bytes of its chunks to `*held`. */
static ration_status verify_shard(struct locked_shard *locked, void *held)
{
    TRY(chunk_free_loose(locked));
    if (locked->table->store.clock.now_us == NULL &&
        locked->now_us > table_now_us(locked->table) + RATION_MINUTE)
        return report_damage(locked, "a shard's time is in the future");
    if (!has_sound_links(locked))
        return report_damage(locked, "a shard's header is not valid");
    uint64_t filled = 0;
    struct ledger rest = locked->shard->ledger;
    for (const struct slot *slot = locked->slots; slot < slots_end(locked); slot++) {
        TRY(verify_slot(locked, slot));
        filled += slot_type(slot) != SLOT_EMPTY;
        if (slot_is_taken(slot))
            ledger_add(&rest, slot_tag(slot), -1);
    }
    bool counts_too_many = false;
    for (size_t i = 0; i < (size_t)LEDGER_SETS * LEDGER_WAYS; i++)
        counts_too_many |= row_amount(rest.rows[i / LEDGER_WAYS][i % LEDGER_WAYS]) != 0;
    if (filled != locked->shard->filled || counts_too_many)
        return report_damage(locked, "a shard's totals are not those of its slots");
    TRY(space_enter(locked->table, false, error_of(locked)));
    bool allocated = true;
    for (const struct slot *slot = locked->slots; allocated && slot < slots_end(locked); slot++) {
        uint64_t chunk = slot_chunk(slot);
        *(uint64_t *)held += chunk != 0 ? chunk_size(chunk) : 0;
        allocated = chunk == 0 || !locked->table->is_file || arenas_hold(locked->table, chunk);
    }
    space_leave(locked->table);
    return allocated ? RATION_OK : report_damage(locked, "a key's log lies in free space");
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
