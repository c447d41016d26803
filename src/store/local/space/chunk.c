#include "local/block.h"

#include "local/arena.h"

#include <stdlib.h>

static ration_status heap_allocate(const struct place *place, unsigned order, ration_error *error)
{
    void *memory = aligned_alloc(BLOCK_MIN_SIZE, BLOCK_MIN_SIZE << order);
    if (memory == NULL)
        return fail_no_memory(error);
    place_write(place, &place->shard->loose, block_name((uintptr_t)memory, order));
    place_write(place, &place->shard->held, place->shard->held + (BLOCK_MIN_SIZE << order));
    place_commit(place);
    return RATION_OK;
}

static void heap_free(const struct place *place)
{
    uint64_t block = place->shard->loose;
    place_write(place, &place->shard->loose, 0);
    place_write(place, &place->shard->held, place->shard->held - block_size(block));
    place_commit(place);
    free(heap_address(block));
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
    uint64_t block = place->shard->loose;
    if (block == 0)
        return;
    bool freed = block_address(place->table, block) != NULL && arena_free(place->table, block);
    arena_hand_over(place, 0, place->shard->held - (freed ? block_size(block) : 0));
    journal_commit(&place->table->header->arena_journal);
}

ration_status block_allocate(const struct place *place, unsigned order, ration_error *error)
{
    struct table *table = place->table;
    if (order > BLOCK_MAX_ORDER)
        return fail(error, RATION_FULL, "one key's log is full: it would be larger than 16 GiB");
    if (!table_is_file(table))
        return heap_allocate(place, order, error);

    TRY(arena_enter(table, error));
    arena_free_loose(place);
    uint64_t block = arena_allocate(table, order);
    if (block != 0)
        arena_hand_over(place, block, place->shard->held + block_size(block));
    arena_leave(table);
    if (block == 0)
        return fail(error, RATION_FULL,
                    "the log space of %llu bytes is full; move to a new file with a larger "
                    "?log_space=",
                    (unsigned long long)table->arena.size);
    return RATION_OK;
}

ration_status block_free_loose(const struct place *place, ration_error *error)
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

ration_status block_settle(struct table *table, ration_error *error)
{
    if (table_is_file(table)) {
        TRY(arena_enter(table, error));
        arena_leave(table);
    }
    return RATION_OK;
}
