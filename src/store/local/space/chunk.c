#include "store/local/space/chunk.h"

#include "store/local/table/shard.h"
#include "store/local/table/view.h"

#include <stdlib.h>

static const struct arena *arena_at(const struct view *view, uint64_t offset)
{
    for (uint64_t i = 0; i < view->shape.arena_count; i++)
        if (offset < view->arenas[i].end)
            return &view->arenas[i];
    return NULL;
}

const struct arena *chunk_arena(struct table *table, uint64_t chunk)
{
    uint64_t offset = chunk_offset(chunk);
    const struct arena *arena = arena_at(table_view(table), offset);
    /* Another process may have enlarged the log space. */
    if (UNLIKELY(arena == NULL) && view_refresh(table, NULL) == RATION_OK)
        arena = arena_at(table_view(table), offset);
    bool valid = arena != NULL && chunk % 2 == 0 && chunk_size(chunk) <= arena->end &&
                 (offset & (chunk_size(chunk) - 1)) == 0;
    return valid ? arena : NULL;
}

static ration_status heap_allocate(const struct place *place, unsigned order, ration_error *error)
{
    TRY(chunk_free_loose(place, error));
    void *memory = aligned_alloc(CHUNK_MIN_SIZE, CHUNK_MIN_SIZE << order);
    if (memory == NULL)
        return fail_no_memory(error);
    place_write(place, &place->shard->loose, chunk_name((uintptr_t)memory, order));
    place_write(place, &place->shard->held, place->shard->held + (CHUNK_MIN_SIZE << order));
    place_commit(place);
    return RATION_OK;
}

static void heap_free(const struct place *place)
{
    uint64_t chunk = place->shard->loose;
    place_write(place, &place->shard->loose, 0);
    place_write(place, &place->shard->held, place->shard->held - chunk_size(chunk));
    place_commit(place);
    free(heap_address(chunk));
}

/* The log space's lock is held for these three. */

static void hand_over(const struct place *place, uint64_t loose, uint64_t held)
{
    struct table *table = place->table;
    journal_write(table->region, &table->header->arena_journal, &place->shard->loose, loose);
    journal_write(table->region, &table->header->arena_journal, &place->shard->held, held);
    journal_commit(&table->header->arena_journal);
}

/* A name that no arena knows is dropped: verify reports it. */
static void return_loose(const struct place *place)
{
    uint64_t chunk = place->shard->loose;
    if (chunk == 0)
        return;
    const struct arena *arena = chunk_arena(place->table, chunk);
    bool freed = arena != NULL && arena_free(place->table, arena, chunk);
    hand_over(place, 0, place->shard->held - (freed ? chunk_size(chunk) : 0));
}

/* Leaves `loose` at 0 unless it finds a chunk whose name is below `bound`. */
static void find_loose(const struct place *place, unsigned order, enum fit fit, uint64_t bound)
{
    return_loose(place);
    const struct view *view = table_view(place->table);
    for (uint64_t i = 0; i < view->shape.arena_count; i++) {
        uint64_t chunk = arena_find(&view->arenas[i], order, fit);
        if (chunk != 0 && chunk < bound && arena_claim(place->table, &view->arenas[i], chunk)) {
            hand_over(place, chunk, place->shard->held + chunk_size(chunk));
            return;
        }
    }
}

ration_status chunk_allocate(const struct place *place, unsigned order, ration_error *error)
{
    struct table *table = place->table;
    if (order > CHUNK_MAX_ORDER)
        return fail(error, RATION_FULL, "one key's log is full: it would be larger than 16 GiB");
    if (!table_is_file(table))
        return heap_allocate(place, order, error);

    TRY(log_space_enter(table, place->at_once, error));
    find_loose(place, order, FIT_TIGHTEST, UINT64_MAX);
    log_space_leave(table);
    if (place->shard->loose != 0)
        return RATION_OK;
    atomic_store_explicit(&table->shortage.order, order, memory_order_relaxed);
    return fail(error, RATION_FULL,
                "the log space of %llu bytes is full; enlarge it with `ration resize --log-space`, "
                "or a larger ?log_space=",
                (unsigned long long)view_log_space(table_view(table)));
}

ration_status chunk_free_loose(const struct place *place, ration_error *error)
{
    if (place->shard->loose == 0)
        return RATION_OK;
    if (!table_is_file(place->table)) {
        heap_free(place);
        return RATION_OK;
    }
    TRY(log_space_enter(place->table, place->at_once, error));
    return_loose(place);
    log_space_leave(place->table);
    return RATION_OK;
}

ration_status chunk_move_down(const struct place *place, struct slot *slot, ration_error *error)
{
    uint64_t chunk = slot_chunk(slot);
    const void *from = chunk_address(place->table, chunk);
    if (from == NULL)
        return RATION_OK;
    TRY(log_space_enter(place->table, place->at_once, error));
    find_loose(place, chunk_order(chunk), FIT_FIRST, chunk);
    log_space_leave(place->table);
    uint64_t lower = place->shard->loose;
    void *to = chunk_address(place->table, lower);
    if (to == NULL)
        return RATION_OK;
    memmove(to, from, chunk_size(chunk));
    place_write(place, &place->shard->loose, chunk);
    place_write(place, &slot->value, lower);
    place_commit(place);
    return chunk_free_loose(place, error);
}
