/* A file's log space: buddy allocators that all shards share, one for each time that it grew.
 *
 * An arena's only state is a binary tree with a byte for each possible chunk, so there is no list
 * that damage could turn into a cycle, and a change touches one path.
 *
 * The functions that change or read a tree need the space's lock. */
#ifndef RATION_ARENA_H
#define RATION_ARENA_H

#include "store/local/table/table.h"

HOT unsigned chunk_order(uint64_t chunk)
{
    return (unsigned)(chunk % CHUNK_MIN_SIZE / 2);
}

HOT uint64_t chunk_size(uint64_t chunk)
{
    return CHUNK_MIN_SIZE << chunk_order(chunk);
}

HOT uint64_t chunk_offset(uint64_t chunk)
{
    return chunk - chunk % CHUNK_MIN_SIZE - CHUNK_MIN_SIZE;
}

static inline uint64_t chunk_name(uint64_t offset, unsigned order)
{
    return offset + CHUNK_MIN_SIZE + order * 2;
}

/* Of the smallest chunk that has this many bytes; above CHUNK_MAX_ORDER if none has. */
static inline unsigned order_of_size(uint64_t size)
{
    unsigned order = 0;
    while (order <= CHUNK_MAX_ORDER && CHUNK_MIN_SIZE << order < size)
        order++;
    return order;
}

/* Of the tree before `size` bytes of chunks. */
static inline uint64_t arena_tree_size(uint64_t size)
{
    return (size / CHUNK_MIN_SIZE * 2 + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

/* A checked copy of where an arena is. */
struct arena {
    uint8_t *tree;
    uint64_t start, size; /* of its chunks */
};

/* False if there is no such arena. They need no lock. */
bool arena_at(const struct table *table, uint64_t index, struct arena *arena);
bool arena_of(const struct table *table, uint64_t chunk, struct arena *arena);

/* Makes all of an arena free, without a journal. */
void arena_reset(const struct arena *arena);

/* Where there are several free chunks. */
enum fit {
    FIT_TIGHTEST, /* which keeps large ones whole */
    FIT_FIRST     /* which gathers the free space at the end */
};

/* A free chunk, which stays free; 0 if there is none. */
uint64_t arena_find(const struct arena *arena, unsigned order, enum fit fit);

/* The chunks given to these three lie in the arena. Free and claim return false, and do nothing,
 * unless the chunk is allocated and free respectively. */
bool arena_free(struct table *table, const struct arena *arena, uint64_t chunk);
bool arena_claim(struct table *table, const struct arena *arena, uint64_t chunk);
bool arena_is_allocated(const struct arena *arena, uint64_t chunk);

/* Adds the allocated chunks to `*allocated`. False if the tree contradicts itself. */
bool arena_audit(const struct arena *arena, uint64_t *allocated);

/* Whether any arena has a free chunk of that order. Without the lock it is a guess. */
bool arenas_have(const struct table *table, unsigned order);

#endif
