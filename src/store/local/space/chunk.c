#include "store/local/space/chunk.h"

#include "store/local/space/arena.h"

#include <stdlib.h>

static ration_status heap_allocate(const struct place *place, unsigned order, ration_error *error)
{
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

static void arena_hand_over(const struct place *place, uint64_t loose, uint64_t held)
{
    struct table *table = place->table;
    journal_write(table->region, &table->header->arena_journal, &place->shard->loose, loose);
    journal_write(table->region, &table->header->arena_journal, &place->shard->held, held);
}

/* The arena's lock is held. A name that the arena does not know is dropped: verify reports it. */
static void arena_free_loose(const struct place *place)
{
    uint64_t chunk = place->shard->loose;
    if (chunk == 0)
        return;
    bool freed = chunk_address(place->table, chunk) != NULL && arena_free(place->table, chunk);
    arena_hand_over(place, 0, place->shard->held - (freed ? chunk_size(chunk) : 0));
    journal_commit(&place->table->header->arena_journal);
}

ration_status chunk_allocate(const struct place *place, unsigned order, ration_error *error)
{
    struct table *table = place->table;
    if (order > CHUNK_MAX_ORDER)
        return fail(error, RATION_FULL, "one key's log is full: it would be larger than 16 GiB");
    if (!table_is_file(table))
        return heap_allocate(place, order, error);

    TRY(arena_enter(table, error));
    arena_free_loose(place);
    uint64_t chunk = arena_allocate(table, order);
    if (chunk != 0)
        arena_hand_over(place, chunk, place->shard->held + chunk_size(chunk));
    arena_leave(table);
    if (chunk == 0)
        return fail(error, RATION_FULL,
                    "the log space of %llu bytes is full; move to a new file with a larger "
                    "?log_space=",
                    (unsigned long long)table->arena.size);
    return RATION_OK;
}

ration_status chunk_free_loose(const struct place *place, ration_error *error)
{
    if (place->shard->loose == 0)
        return RATION_OK;
    if (!table_is_file(place->table)) {
        heap_free(place);
        return RATION_OK;
    }
    TRY(arena_enter(place->table, error));
    arena_free_loose(place);
    arena_leave(place->table);
    return RATION_OK;
}

ration_status chunk_await_arena(struct table *table, ration_error *error)
{
    if (table_is_file(table)) {
        TRY(arena_enter(table, error));
        arena_leave(table);
    }
    return RATION_OK;
}
