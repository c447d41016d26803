/* Chunks, for logs and receipt lists: from the heap, or from a file's arenas.
 *
 * A chunk passes through the shard's `loose` on its way into a slot and on its way out, so that at
 * every instant it has exactly one owner. */
#ifndef RATION_CHUNK_H
#define RATION_CHUNK_H

#include "store/local/space/arena.h"
#include "store/local/table/slots.h"

static inline void *heap_address(uint64_t chunk)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a slot holds a word. */
    return (void *)chunk_offset(chunk);
}

/* The arena that holds a chunk of a file. NULL if that is not the name of one. */
const struct arena *chunk_arena(struct table *table, uint64_t chunk);

/* NULL if that is not the name of a chunk. */
static inline void *chunk_address(struct table *table, uint64_t chunk)
{
    if (!table_is_file(table))
        return heap_address(chunk);
    const struct arena *arena = chunk_arena(table, chunk);
    return arena != NULL ? arena->chunks + (chunk_offset(chunk) - arena->start) : NULL;
}

/* Puts a new chunk in `loose`. RATION_FULL if the log space has none that large. */
ration_status chunk_allocate(const struct place *place, unsigned order, ration_error *error);

/* Frees the chunk in `loose`, if there is one. This must succeed before another is put there. */
ration_status chunk_free_loose(const struct place *place, ration_error *error);

/* Moves a slot's chunk to the first free one of its size, if that comes earlier in a file's log
 * space. */
ration_status chunk_move_down(const struct place *place, struct slot *slot, ration_error *error);

#endif
