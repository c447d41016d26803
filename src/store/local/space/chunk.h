/* Chunks, for logs and receipt lists: from the heap, or from a file's arena.
 *
 * A chunk passes through the shard's `loose` on its way into a slot and on its way out, so that at
 * every instant it has exactly one owner. */
#ifndef RATION_CHUNK_H
#define RATION_CHUNK_H

#include "store/local/table/table.h"

static inline unsigned chunk_order(uint64_t chunk)
{
    return (unsigned)(chunk % CHUNK_MIN_SIZE / 2);
}

static inline uint64_t chunk_size(uint64_t chunk)
{
    return CHUNK_MIN_SIZE << chunk_order(chunk);
}

static inline uint64_t chunk_offset(uint64_t chunk)
{
    return chunk - chunk % CHUNK_MIN_SIZE - CHUNK_MIN_SIZE;
}

static inline uint64_t chunk_name(uint64_t offset, unsigned order)
{
    return offset + CHUNK_MIN_SIZE + order * 2;
}

static inline void *heap_address(uint64_t chunk)
{
    return (void *)chunk_offset(
        chunk); /* NOLINT(performance-no-int-to-ptr): a slot holds a word. */
}

/* NULL if that is not the name of a chunk. */
static inline void *chunk_address(const struct table *table, uint64_t chunk)
{
    if (!table_is_file(table))
        return heap_address(chunk);
    uint64_t offset = chunk_offset(chunk);
    bool valid = chunk % 2 == 0 && offset < table->arena.size &&
                 chunk_size(chunk) <= table->arena.size && (offset & (chunk_size(chunk) - 1)) == 0;
    return valid ? table->arena.chunks + offset : NULL;
}

/* Whether the slot is a log or a receipt list. */
static inline bool slot_has_ring(const struct slot *slot)
{
    return slot_type(slot) == KIND_LOG || slot_type(slot) > SLOT_RECEIPTS;
}

/* The chunk that a slot holds, or 0. */
static inline uint64_t slot_chunk(const struct slot *slot)
{
    return slot_has_ring(slot) && slot->value % 2 == 0 ? slot->value : 0;
}

/* Puts a new chunk in `loose`. RATION_FULL if the arena has none that large. */
ration_status chunk_allocate(const struct place *place, unsigned order, ration_error *error);

/* Frees the chunk in `loose`, if there is one. This must succeed before another is put there. */
ration_status chunk_free_loose(const struct place *place, ration_error *error);

/* Returns once no dead holder's work is left in the arena. */
ration_status chunk_await_arena(struct table *table, ration_error *error);

#endif
