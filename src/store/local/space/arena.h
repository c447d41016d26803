/* A file's log space: a buddy allocator that all shards share.
 *
 * Its only state is a binary tree with a byte for each possible chunk, so there is no list that
 * damage could turn into a cycle, and a change touches one path. */
#ifndef RATION_ARENA_H
#define RATION_ARENA_H

#include "store/local/table/table.h"

static inline uint64_t arena_tree_size(uint64_t log_space)
{
    return (log_space / CHUNK_MIN_SIZE * 2 + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

/* The other functions need the lock that this takes. Leaving commits. */
ration_status arena_enter(struct table *table, ration_error *error);
void arena_leave(struct table *table);

/* 0 if there is no room. */
uint64_t arena_allocate(struct table *table, unsigned order);

/* The chunks given to these three have an address. Free and claim return false, and do nothing,
 * unless the chunk is allocated and free respectively. */
bool arena_free(struct table *table, uint64_t chunk);
bool arena_claim(struct table *table, uint64_t chunk);
bool arena_is_allocated(const struct table *table, uint64_t chunk);

/* Adds up the allocated chunks. False if the tree contradicts itself. */
bool arena_audit(const struct table *table, uint64_t *allocated);

#endif
