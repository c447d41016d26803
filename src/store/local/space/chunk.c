#include "store/local/space/chunk.h"

#include "store/local/space/ceiling.h"
#include "store/local/table/shard.h"

#include <stdlib.h>

/* What malloc() spends on a small chunk besides, most of it on aligning it. */
#define HEAP_OVERHEAD 128

bool chunk_is_fair(struct table *table, enum room room, uint32_t tag, unsigned order)
{
    struct space *space = table->space;
    uint64_t size = CHUNK_MIN_SIZE << order;
    uint64_t all = table->is_file ? word_load(&space->log_space) : table_ceiling(table);
    uint64_t used = table->is_file ? word_load(&space->log_space_used) : table_size(table);
    return used <= all && size <= all - used &&
           is_fair(room, ledger_amount(&space->ledger, tag) * CHUNK_MIN_SIZE + size,
                   all - used - size);
}

/* The space's lock is held from here to chunk_allocate(). */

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

static void hand_over(const struct locked_shard *locked, uint64_t loose)
{
    space_write(locked->table, &locked->shard->loose, loose);
    journal_commit(&locked->table->space->journal);
}

/* A name that no arena knows is dropped: verify reports it. */
static void return_loose(const struct locked_shard *locked)
{
    struct table *table = locked->table;
    uint64_t chunk = locked->shard->loose;
    if (chunk == 0)
        return;
    struct ring_header *header = chunk_address(table, chunk);
    struct arena arena;
    if (!table->is_file || (arena_of(table, chunk, &arena) && arena_free(table, &arena, chunk))) {
        /* A key that is no longer blocked is not left to be read. */
        if ((header->owner & SLOT_TYPE_MASK) == SLOT_BLOCK_TEXT)
            memset(header + 1, 0, chunk_size(chunk) - sizeof *header);
        chunk_count(table, chunk, -1);
    }
    hand_over(locked, 0);
    if (!table->is_file)
        free(header);
}

/* Returns 0 unless it finds a chunk whose name is below `bound`. */
static uint64_t claim_in_arenas(struct table *table, unsigned order, enum fit fit, uint64_t bound)
{
    struct space *space = table->space;
    uint64_t count = space->arena_count < MAX_ARENAS ? space->arena_count : MAX_ARENAS;
    uint64_t index = fit == FIT_TIGHTEST ? space->last_arena : 0;
    for (uint64_t left = count; left > 0; left--, index++) {
        struct arena arena;
        index = index < count ? index : 0;
        uint64_t chunk = arena_at(table, index, &arena) ? arena_find(&arena, order, fit) : 0;
        if (chunk != 0 && chunk < bound && arena_claim(table, &arena, chunk)) {
            space->last_arena = index;
            return chunk;
        }
    }
    return 0;
}

static void make_loose(const struct locked_shard *locked, uint64_t chunk, uint64_t owner)
{
    if (chunk == 0)
        return;
    chunk_address(locked->table, chunk)->owner = owner;
    chunk_count(locked->table, chunk, 1);
    hand_over(locked, chunk);
}

static uint64_t claim(struct table *table, unsigned order)
{
    if (table->is_file)
        return claim_in_arenas(table, order, FIT_TIGHTEST, UINT64_MAX);
    void *memory = aligned_alloc(CHUNK_MIN_SIZE, CHUNK_MIN_SIZE << order);
    return memory != NULL ? chunk_name((uintptr_t)memory, order) : 0;
}

ration_status chunk_allocate(const struct locked_shard *locked, const struct slot *slot,
                             unsigned order, ration_error *error)
{
    struct table *table = locked->table;
    struct room_request *request = locked->request;
    enum room room = request != NULL ? request->room : ROOM_FOR_NEW_KEY;
    if (order > CHUNK_MAX_ORDER)
        return fail(error, RATION_FULL, "one key's log is full: it would be larger than 16 GiB");
    TRY(space_enter(table, is_at_once(locked), error));
    return_loose(locked);
    bool is_allowed = chunk_is_fair(table, room, slot_tag(slot), order);
    if (is_allowed)
        make_loose(locked, claim(table, order), ring_owner(slot));
    space_leave(table);
    if (locked->shard->loose != 0)
        return RATION_OK;
    if (is_allowed && !table->is_file)
        return fail_no_memory(error);
    if (request != NULL) {
        request->lack.of_log_space = true;
        request->lack.order = order;
        request->lack.tag = slot_tag(slot);
        request->lack.room = room;
    }
    return fail_full(table, false, error);
}

ration_status chunk_free_loose(const struct locked_shard *locked, ration_error *error)
{
    if (locked->shard->loose == 0)
        return RATION_OK;
    TRY(space_enter(locked->table, is_at_once(locked), error));
    return_loose(locked);
    space_leave(locked->table);
    return RATION_OK;
}

ration_status chunk_move_down(const struct locked_shard *locked, struct slot *slot,
                              ration_error *error)
{
    struct table *table = locked->table;
    uint64_t chunk = slot_chunk(slot);
    const struct ring_header *from = chunk_address(table, chunk);
    if (from == NULL)
        return RATION_OK;
    TRY(space_enter(table, is_at_once(locked), error));
    return_loose(locked);
    make_loose(locked, claim_in_arenas(table, chunk_order(chunk), FIT_FIRST, chunk), from->owner);
    space_leave(table);
    uint64_t lower = locked->shard->loose;
    if (lower == 0)
        return RATION_OK;
    memmove(chunk_address(table, lower), from, chunk_size(chunk));
    shard_write(locked, &locked->shard->loose, chunk);
    shard_write(locked, &slot->value, lower);
    shard_commit(locked);
    return chunk_free_loose(locked, error);
}
