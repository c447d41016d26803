/* Finding a position's shard.
 *
 * The first shards divide the positions evenly. A split gives the top of a shard's range to a new
 * one, which it links to, so a shard's `first` never changes, and the links lead from any shard to
 * those that came from it. A process's directory only remembers where to start: a cell that is out
 * of date costs some steps along the links, and is then put right. */
#ifndef RATION_DIRECTORY_H
#define RATION_DIRECTORY_H

#include "store/local/table/table.h"

#define MAX_SHARD_SLOTS ((1U << CELL_SHIFT) - 2)

/* The lowest position in one of `count` even parts. */
static inline uint64_t part_start(uint64_t index, uint64_t count)
{
    return ((index << 32) + count - 1) / count;
}

static inline uint64_t shard_size(uint64_t slot_count)
{
    return sizeof(struct shard) + slot_count * sizeof(struct slot);
}

/* Fills a new directory with the first shards, which lie one after another from `offset` on. */
ration_status directory_open(struct table *table, uint64_t offset, uint64_t slot_count,
                             ration_error *error);
void directory_close(struct table *table);

/* One of the first shards. */
struct locked_shard directory_first_shard(struct table *table, uint64_t index);

/* False unless a shard of a file, with its slots, could be at that offset. */
bool shard_at(struct table *table, uint64_t offset, struct locked_shard *locked);

/* The position's shard, as far as can be told without a lock. */
ration_status directory_find(struct table *table, uint64_t position, struct locked_shard *locked,
                             ration_error *error);

#endif
