/* Blocks, for logs and ledgers: from the heap, or from a file's arena.
 *
 * A block passes through the shard's `loose` on its way into a slot and on its way out, so that at
 * every instant it has exactly one owner. */
#ifndef RATION_BLOCK_H
#define RATION_BLOCK_H

#include "local/table.h"

static inline unsigned block_order(uint64_t block)
{
    return (unsigned)(block % BLOCK_MIN_SIZE / 2);
}

static inline uint64_t block_size(uint64_t block)
{
    return BLOCK_MIN_SIZE << block_order(block);
}

static inline uint64_t block_offset(uint64_t block)
{
    return block - block % BLOCK_MIN_SIZE - BLOCK_MIN_SIZE;
}

static inline uint64_t block_name(uint64_t offset, unsigned order)
{
    return offset + BLOCK_MIN_SIZE + order * 2;
}

static inline void *heap_address(uint64_t block)
{
    return (void *)block_offset(
        block); /* NOLINT(performance-no-int-to-ptr): a slot holds a word. */
}

/* NULL if that is not the name of a block. */
static inline void *block_address(const struct table *table, uint64_t block)
{
    if (!table_is_file(table))
        return heap_address(block);
    uint64_t offset = block_offset(block);
    bool valid = block % 2 == 0 && offset < table->arena.size &&
                 block_size(block) <= table->arena.size && (offset & (block_size(block) - 1)) == 0;
    return valid ? table->arena.blocks + offset : NULL;
}

/* Whether the slot is a log or a ledger. */
static inline bool slot_has_ring(const struct slot *slot)
{
    return slot_type(slot) == KIND_LOG || slot_type(slot) > SLOT_LEDGER;
}

/* The block that a slot holds, or 0. */
static inline uint64_t slot_block(const struct slot *slot)
{
    return slot_has_ring(slot) && slot->value % 2 == 0 ? slot->value : 0;
}

/* Puts a new block in `loose`. RATION_FULL if the arena has none that large. */
ration_status block_allocate(const struct place *place, unsigned order, ration_error *error);

/* Frees the block in `loose`, if there is one. This must succeed before another is put there. */
ration_status block_free_loose(const struct place *place, ration_error *error);

/* Returns once no dead holder's work is left in the arena. */
ration_status block_settle(struct table *table, ration_error *error);

#endif
