/* Chunks come from the heap, or from a file's arenas. Each passes through its shard's `loose` on
 * its way into a slot and on its way out, so that at every instant it has exactly one owner. */
#include "store/local/space/space.h"

#include <stdlib.h>

/* What malloc() spends on a small chunk besides, most of it on aligning it. */
#define HEAP_OVERHEAD 128

bool chunk_is_fair(struct table *table, const struct lack *lack)
{
    struct space *space = table->space;
    uint64_t size = CHUNK_MIN_SIZE << lack->order;
    uint64_t all = table->is_file ? word_load(&space->log_space) : table_ceiling(table);
    uint64_t used = table->is_file ? word_load(&space->log_space_used) : table_size(table);
    uint64_t held = ledger_amount(&space->ledger, lack->tag) * CHUNK_MIN_SIZE;
    return used <= all && size <= all - used && is_fair(lack->room, held + size, all - used - size);
}

bool log_space_has(struct table *table, const struct lack *lack)
{
    return chunk_is_fair(table, lack) && (!table->is_file || arenas_have(table, lack->order));
}

void chunk_count(const struct table *table, uint64_t chunk, int sign)
{
    struct space *space = table->space;
    uint32_t tag = id_tag(chunk_address(table, chunk)->owner);
    uint64_t *row = ledger_row(&space->ledger, tag);
    int64_t bytes = sign * (int64_t)chunk_size(chunk);
    word_store(&space->turnover, space->turnover + 1);
    int64_t overhead = table->is_file ? 0 : sign * HEAP_OVERHEAD;
    if (overhead != 0)
        space_write(table, &space->claimed, space->claimed + (uint64_t)overhead);
    space_write(table, row, row_after(*row, tag, (bytes + overhead) / (int64_t)CHUNK_MIN_SIZE));
    space_write(table, &space->log_space_used, space->log_space_used + (uint64_t)bytes);
}

/* Takes the space's lock, and frees the loose chunk. A name that no arena knows is dropped: verify
 * reports it. */
static ration_status enter_and_free(const struct locked_shard *locked)
{
    struct table *table = locked->table;
    TRY(space_enter(table, is_at_once(locked), error_of(locked)));
    uint64_t chunk = locked->shard->loose;
    if (chunk == 0)
        return RATION_OK;
    struct ring_header *header = chunk_address(table, chunk);
    if (!table->is_file || arenas_free(table, chunk)) {
        /* A key that is no longer blocked is not left to be read. */
        if ((header->owner & SLOT_TYPE_MASK) == SLOT_BLOCK_TEXT)
            memset(header + 1, 0, chunk_size(chunk) - sizeof *header);
        chunk_count(table, chunk, -1);
    }
    space_write(table, &locked->shard->loose, 0);
    journal_commit(&table->space->journal);
    if (!table->is_file)
        free(header);
    return RATION_OK;
}

/* Makes a new chunk the loose one, unless it is 0, and releases the space's lock. */
static void leave_with(const struct locked_shard *locked, uint64_t chunk, uint64_t owner)
{
    if (chunk != 0) {
        chunk_address(locked->table, chunk)->owner = owner;
        chunk_count(locked->table, chunk, 1);
        space_write(locked->table, &locked->shard->loose, chunk);
    }
    space_leave(locked->table);
}

static uint64_t allocate(struct table *table, unsigned order)
{
    if (table->is_file)
        return arenas_allocate(table, order, 0);
    void *memory = aligned_alloc(CHUNK_MIN_SIZE, CHUNK_MIN_SIZE << order);
    return memory != NULL ? chunk_name((uintptr_t)memory, order) : 0;
}

ration_status chunk_allocate(const struct state *state, uint64_t size)
{
    const struct locked_shard *locked = state->locked;
    struct operation *operation = locked->operation;
    struct lack lack = {.of_log_space = true,
                        .order = order_of_size(size),
                        .tag = id_tag(state->id.word[1]),
                        .room = operation != NULL ? operation->room : ROOM_FOR_NEW_KEY};
    if (lack.order > CHUNK_MAX_ORDER)
        return fail(error_of(locked), RATION_FULL,
                    "one key's log is full: it would be larger than 16 GiB");
    TRY(enter_and_free(locked));
    bool is_allowed = chunk_is_fair(locked->table, &lack);
    leave_with(locked, is_allowed ? allocate(locked->table, lack.order) : 0, ring_owner(state->id));
    if (locked->shard->loose != 0)
        return RATION_OK;
    if (is_allowed && !locked->table->is_file)
        return fail_no_memory(error_of(locked));
    /* A shard that has to grow comes first. */
    if (operation != NULL && operation->lack.shard == NULL)
        operation->lack = lack;
    return report_full(locked, false);
}

ration_status chunk_free_loose(const struct locked_shard *locked)
{
    if (locked->shard->loose == 0)
        return RATION_OK;
    TRY(enter_and_free(locked));
    space_leave(locked->table);
    return RATION_OK;
}

void chunk_install(const struct locked_shard *locked, struct slot *slot, int64_t expires_at_us)
{
    uint64_t chunk = locked->shard->loose;
    shard_write(locked, &locked->shard->loose, slot_chunk(slot));
    shard_write(locked, &slot->value, chunk);
    slot_set_expiry(locked, slot, expires_at_us);
    shard_commit(locked);
    /* A chunk that cannot be freed now stays loose, and goes with the next. */
    (void)chunk_free_loose(locked);
}

ration_status chunk_move_down(const struct locked_shard *locked, struct slot *slot)
{
    struct table *table = locked->table;
    uint64_t chunk = slot_chunk(slot);
    const struct ring_header *from = chunk_address(table, chunk);
    if (from == NULL)
        return RATION_OK;
    TRY(enter_and_free(locked));
    leave_with(locked, arenas_allocate(table, chunk_order(chunk), chunk), from->owner);
    if (locked->shard->loose != 0) {
        memmove(chunk_address(table, locked->shard->loose), from, chunk_size(chunk));
        chunk_install(locked, slot, slot->expires_at_us);
    }
    return RATION_OK;
}
