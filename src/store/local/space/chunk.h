/* Chunks, for logs, receipts and text: from the heap, or from a file's arenas.
 *
 * A chunk passes through the shard's `loose` on its way into a slot and on its way out, so that at
 * every instant it has exactly one owner. */
#ifndef RATION_CHUNK_H
#define RATION_CHUNK_H

#include "store/local/space/arena.h"
#include "store/local/table/slots.h"

/* NULL if that cannot be the name of a chunk. */
HOT struct ring_header *chunk_address(const struct table *table, uint64_t chunk)
{
    return table_span(table, chunk_offset(chunk), chunk_size(chunk));
}

/* Whether the scope may have a chunk of that order. Without the space's lock it is a guess. */
bool chunk_is_fair(struct table *table, enum room room, uint32_t tag, unsigned order);

/* Puts a new chunk for the slot in `loose`, with its `owner` set. RATION_FULL if its scope may have
 * none that large; the shard's request then has the lack. */
ration_status chunk_allocate(const struct locked_shard *locked, const struct slot *slot,
                             unsigned order, ration_error *error);

/* Frees the chunk in `loose`, if there is one. This must succeed before another is put there. */
ration_status chunk_free_loose(const struct locked_shard *locked, ration_error *error);

/* Moves a slot's chunk to the first free one of its size, if that comes earlier in a file. */
ration_status chunk_move_down(const struct locked_shard *locked, struct slot *slot,
                              ration_error *error);

/* Counts a chunk in or out, in the space's journal. */
void chunk_count(const struct table *table, uint64_t chunk, int sign);

#endif
