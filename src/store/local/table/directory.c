/* Finding a position's shard.
 *
 * The first shards divide the positions evenly. A split gives the top of a shard's range to a new
 * one, which it links to, so a shard's `first` never changes, and the links lead from any shard to
 * those that came from it. A process's directory only remembers where to start: a cell that is out
 * of date costs some steps along the links, and is then put right. */
#include "store/local/table/table.h"

#include <stdlib.h>

/* Shards do not end where cells do. With this many, one key in sixteen starts a shard too early. */
#define CELLS_PER_SHARD 8
#define MAX_CELLS (UINT64_C(1) << 22)
#define MAX_SHARD_SLOTS ((1U << CELL_SHIFT) - 2)

static uint64_t cell_of(uint64_t offset, uint64_t slot_count)
{
    return offset / CACHE_LINE << CELL_SHIFT | slot_count;
}

ration_status directory_open(struct table *table, uint64_t offset, uint64_t slot_count,
                             ration_error *error)
{
    uint64_t count = table->shape.shard_count;
    struct directory *directory = malloc(sizeof *directory + count * sizeof(uint64_t));
    if (directory == NULL)
        return fail_no_memory(error);
    *directory = (struct directory){count, table->is_file ? table_at(table, offset) : NULL,
                                    slot_count, .shard_size = shard_size(slot_count)};
    for (uint64_t i = 0; i < count; i++)
        atomic_init(&directory->cells[i], cell_of(offset + i * shard_size(slot_count), slot_count));
    table->directory = directory;
    return RATION_OK;
}

void directory_close(struct table *table)
{
    for (struct directory *directory; (directory = table->directory) != NULL; free(directory))
        table->directory = directory->older;
}

/* The oldest directory learns nothing. */
struct locked_shard directory_first_shard(struct table *table, uint64_t index)
{
    const struct directory *oldest = table->directory;
    while (oldest->older != NULL)
        oldest = oldest->older;
    return shard_in_cell(table, oldest->cells[index]);
}

bool shard_at(struct table *table, uint64_t offset, struct locked_shard *locked)
{
    const struct shard *shard = table_span(table, offset, sizeof *shard);
    if (!table->is_file || shard == NULL || offset % CACHE_LINE != 0)
        return false;
    uint64_t slot_count = word_load(&shard->slot_count);
    if (slot_count < 2 || slot_count > MAX_SHARD_SLOTS ||
        table_span(table, offset, shard_size(slot_count)) == NULL)
        return false;
    *locked = shard_in_cell(table, cell_of(offset, slot_count));
    return true;
}

/* Replaces the directory, unless it has enough cells for the shards that there are now. */
static void refine(struct table *table)
{
    struct directory *directory = table->directory;
    uint64_t shard_count = word_load(&table->space->shard_count);
    uint64_t wanted = smaller(shard_count, MAX_CELLS / CELLS_PER_SHARD) * CELLS_PER_SHARD;
    unsigned shift = directory->older == NULL;
    while (directory->cell_count << shift < wanted)
        shift++;
    uint64_t count = directory->cell_count << shift;
    struct directory *finer = shift > 0 ? malloc(sizeof *finer + count * sizeof(uint64_t)) : NULL;
    if (finer == NULL)
        return;
    *finer = (struct directory){.cell_count = count, .older = directory};
    for (uint64_t i = 0; i < count; i++)
        atomic_init(&finer->cells[i], directory->cells[i >> shift]);
    if (!atomic_compare_exchange_strong(&table->directory, &directory, finer))
        free(finer);
}

/* Any shard that starts no later than a cell is right for it, so threads may race here. */
static void learn(const struct locked_shard *locked, uint64_t first, uint64_t end)
{
    refine(locked->table);
    struct directory *directory = locked->table->directory;
    uint64_t count = directory->older != NULL ? directory->cell_count : 0;
    uint64_t cell = cell_of(table_offset(locked->table, locked->shard), locked->slot_count);
    for (uint64_t i = first * count >> 32; i < count && part_start(i, count) < end; i++)
        if (part_start(i, count) >= first && directory->cells[i] != cell)
            atomic_store_explicit(&directory->cells[i], cell, memory_order_release);
}

ration_status directory_find(struct table *table, uint64_t position, struct locked_shard *locked,
                             ration_error *error)
{
    *locked = shard_near(table, position);
    uint64_t end = __atomic_load_n(&locked->shard->end, __ATOMIC_ACQUIRE);
    for (uint64_t steps = 1; position >= end; steps++) {
        if (!shard_at(table, __atomic_load_n(&locked->shard->next, __ATOMIC_ACQUIRE), locked) ||
            steps > table_region(table).size / sizeof(struct shard) ||
            locked->shard->first > position)
            return fail_beyond(table, error, "a shard has moved to nowhere");
        end = __atomic_load_n(&locked->shard->end, __ATOMIC_ACQUIRE);
        learn(locked, locked->shard->first, end);
    }
    return RATION_OK;
}
