#include "store/local/table/directory.h"

#include <stdlib.h>

/* Shards do not end where cells do. With this many, one key in sixteen starts a shard too early. */
#define CELLS_PER_SHARD 8
#define MAX_CELLS (UINT64_C(1) << 22)

static uint64_t cell_of(uint64_t offset, uint64_t slot_count)
{
    return offset / CACHE_LINE << CELL_SHIFT | slot_count;
}

static struct directory *directory_new(uint64_t cell_count, struct directory *older)
{
    struct directory *directory = malloc(sizeof *directory + cell_count * sizeof(uint64_t));
    if (directory != NULL)
        *directory = (struct directory){.cell_count = cell_count, .older = older};
    return directory;
}

ration_status directory_open(struct table *table, uint64_t offset, uint64_t slot_count,
                             ration_error *error)
{
    struct directory *directory = directory_new(table->shape.shard_count, NULL);
    if (directory == NULL)
        return fail_no_memory(error);
    for (uint64_t i = 0; i < directory->cell_count; i++)
        atomic_init(&directory->cells[i], cell_of(offset + i * shard_size(slot_count), slot_count));
    directory->first_shard = table->is_file ? table_at(table, offset) : NULL;
    directory->slot_count = slot_count;
    directory->shard_size = shard_size(slot_count);
    table->directory = directory;
    return RATION_OK;
}

void directory_close(struct table *table)
{
    for (struct directory *directory = table->directory, *older; directory != NULL;
         directory = older) {
        older = directory->older;
        free(directory);
    }
    table->directory = NULL;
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

/* One with enough cells for the shards that there are now. NULL if there is none to learn in. */
static struct directory *fine_directory(struct table *table)
{
    struct directory *directory = table->directory;
    uint64_t shard_count = word_load(&table->space->shard_count);
    unsigned shift = directory->older == NULL;
    while ((directory->cell_count << shift) / CELLS_PER_SHARD < shard_count &&
           directory->cell_count << shift < MAX_CELLS)
        shift++;
    struct directory *finer =
        shift > 0 ? directory_new(directory->cell_count << shift, directory) : NULL;
    for (uint64_t i = 0; finer != NULL && i < finer->cell_count; i++)
        atomic_init(&finer->cells[i], directory->cells[i >> shift]);
    if (finer != NULL && atomic_compare_exchange_strong(&table->directory, &directory, finer))
        return finer;
    free(finer);
    return directory->older != NULL ? directory : NULL;
}

/* Any shard that starts no later than a cell is right for it, so threads may race here. */
static void learn(const struct locked_shard *locked, uint64_t first, uint64_t end)
{
    struct directory *directory = fine_directory(locked->table);
    if (directory == NULL)
        return;
    uint64_t cell = cell_of(table_offset(locked->table, locked->shard), locked->slot_count);
    for (uint64_t i = first * directory->cell_count >> 32; i < directory->cell_count; i++) {
        uint64_t start = part_start(i, directory->cell_count);
        if (start >= end)
            break;
        if (start >= first && directory->cells[i] != cell)
            atomic_store_explicit(&directory->cells[i], cell, memory_order_release);
    }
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
