/* Making a file whole whose pages are not all of one instant: a copy made while it was in use, or
 * what reached the disk before a power cut. Other damage is left for ration_verify() to report. */
#include "store/local/file/file.h"
#include "store/local/kinds/kinds.h"

/* A slot may have been copied while it was being written, or be one that a split had yet to drop.
 * What a chunk holds is looked at later, and may be salvaged. */
static void recover_contents(const struct locked_shard *locked, struct slot *slot)
{
    struct shard *shard = locked->shard;
    if (slot_type(slot) == KIND_BLOCK)
        shard->blocked_until_us = most(shard->blocked_until_us, slot->expires_at_us);
    if (slot_type(slot) == SLOT_ORDER)
        shard->orders_until_us = most(shard->orders_until_us, slot->expires_at_us);
    if (slot->id[0] == 0 || !shard_covers(locked, slot->id[0]) ||
        (slot_chunk(slot) == 0 && slot_verify(locked, slot) != RATION_OK))
        slot_bury(locked, slot);
}

/* A slot that was moving may be there twice, or behind a gap that ends the search for it. */
static void recover_position(const struct locked_shard *locked, struct slot *slot)
{
    for (struct slot *before = home_slot(locked, slot->id[0]); before != slot;
         before = slot_after(locked, before)) {
        if (slot_type(before) == SLOT_EMPTY) {
            slot_bury(locked, before);
        } else if (memcmp(before->id, slot->id, sizeof slot->id) == 0) {
            slot_bury(locked, before->expires_at_us < slot->expires_at_us ? before : slot);
            if (slot_type(slot) == SLOT_TOMB)
                return;
        }
    }
}

/* A slot whose chunk is lost must not let its key over a limit. */
static void recover_chunk(const struct locked_shard *locked, struct slot *slot)
{
    uint64_t chunk = slot_chunk(slot);
    if (chunk == 0)
        return;
    if (slot->expires_at_us > 0 && slot_verify(locked, slot) == RATION_OK &&
        arenas_claim(locked->table, chunk))
        chunk_count(locked->table, chunk, 1);
    else if (slot_type(slot) == KIND_LOG)
        log_salvage(slot);
    else
        slot_bury(locked, slot);
    journal_commit(&locked->table->space->journal);
}

static void recover_slots(const struct locked_shard *locked)
{
    const struct slot *end = slots_end(locked);
    for (struct slot *slot = locked->slots; slot < end; slot++)
        if (slot_is_taken(slot))
            recover_contents(locked, slot);
    for (struct slot *slot = locked->slots; slot < end; slot++)
        if (slot_is_taken(slot))
            recover_position(locked, slot);
    for (struct slot *slot = locked->slots; slot < end; slot++)
        recover_chunk(locked, slot);
    slots_recount(locked);
}

/* A journal can be torn from its own entries. What a torn one would have undone is put right with
 * the rest. */
static void roll_back(const struct table *table, struct journal *journal)
{
    if (!journal_roll_back(table_region(table), journal))
        journal_commit(journal);
}

static void recover_space(struct table *table)
{
    struct space *space = table->space;
    roll_back(table, &space->journal);
    space->lock = 0;
    space->claimed = shape_parts(&table->shape).end;
    space->shard_count = space->log_space = space->log_space_used = 0;
    space->ledger = (struct ledger){0};
    uint64_t count = 0;
    for (struct arena arena; arena_at(table, count, &arena); count++) {
        memset(arena.tree, 0, arena_tree_size(arena.size));
        space->log_space += arena.size;
        space->claimed = larger(space->claimed, arena.start + arena.size);
    }
    space->arena_count = count;
}

/* A link to a shard that has not reached the disk is cut, and its keys come back to this one. */
static bool recover_link(const struct locked_shard *locked, uint64_t last_end,
                         struct locked_shard *next)
{
    struct table *table = locked->table;
    struct space *space = table->space;
    struct shard *shard = locked->shard;
    bool is_linked = space->shard_count < table_region(table).size / sizeof *shard &&
                     shard->next >= shape_parts(&table->shape).end &&
                     shard_at(table, shard->next, next) && next->shard->first >= shard->first &&
                     next->shard->first < last_end && next->shard->share < next->slot_count;
    shard->next = is_linked ? shard->next : 0;
    shard->end = is_linked ? next->shard->first : last_end;
    /* An heir that is not linked to yet is kept for the next split, if it is there. */
    struct locked_shard heir;
    if (shard->heir == shard->next || shard->heir < shape_parts(&table->shape).end ||
        !shard_at(table, shard->heir, &heir))
        shard->heir = 0;
    else
        space->claimed = larger(space->claimed, shard->heir + shard_size(heir.slot_count));
    return is_linked;
}

int64_t file_recover(struct table *table, uint64_t size)
{
    struct space *space = table->space;
    if (size > table->header->end && size <= table->region.size)
        table->header->end = size;
    recover_space(table);
    int64_t latest_us = 0;
    for (uint64_t index = 0; index < table->shape.shard_count; index++) {
        struct locked_shard next = directory_first_shard(table, index);
        next.shard->first = part_start(index, table->shape.shard_count);
        for (bool is_linked = true; is_linked;) {
            struct locked_shard locked = next;
            struct shard *shard = locked.shard;
            roll_back(table, &shard->journal);
            is_linked =
                recover_link(&locked, part_start(index + 1, table->shape.shard_count), &next);
            if (shard->end > shard->first)
                recover_slots(&locked);
            shard->lock = shard->loose = 0;
            shard->next_expiry_us = 0;
            latest_us = most(latest_us, is_store_time(shard->now_us) ? shard->now_us : 0);
            space->shard_count++;
            space->claimed = larger(space->claimed, table_offset(table, slots_end(&locked)));
        }
    }
    return latest_us;
}
