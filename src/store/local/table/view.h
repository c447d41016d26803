/* From what a file says of its parts to a view of them.
 *
 * A process maps far more than the file has, so growth moves nothing in its memory: it only has to
 * learn where the new parts are. */
#ifndef RATION_VIEW_H
#define RATION_VIEW_H

#include "store/local/table/table.h"

#define MAX_KEYS INT64_C(1000000000)
#define MAX_LOG_SPACE ((int64_t)CHUNK_MIN_SIZE << CHUNK_MAX_ORDER)

static inline uint64_t grid_slots_offset(const struct grid_shape *grid)
{
    return grid->offset + grid->shard_count * sizeof(struct shard);
}

static inline uint64_t grid_end(const struct grid_shape *grid)
{
    return grid_slots_offset(grid) +
           grid->shard_count * grid->slots_per_shard * sizeof(struct slot);
}

/* Of the arena whose part of the log space ends at `end`. */
static inline uint64_t arena_tree_size(uint64_t end)
{
    return (end / CHUNK_MIN_SIZE * 2 + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

/* The size of the log space that the first `count` arenas hold. */
static inline uint64_t log_space_of(const struct extension *shape, uint64_t count)
{
    return count > 0 ? shape->arenas[count - 1].end : 0;
}

/* Where an arena ends in the file. */
static inline uint64_t arena_end(const struct extension *shape, uint64_t index)
{
    const struct arena_shape *arena = &shape->arenas[index];
    return arena->offset + arena_tree_size(arena->end) + arena->end - log_space_of(shape, index);
}

/* Keys fall unevenly. This is the most that any shard gets, if each gets `mean` on average. */
uint64_t with_spread(uint64_t mean);

uint64_t extension_checksum(const struct extension *shape);
/* Whether the parts have sizes that make sense, and lie within the file. */
bool extension_is_plausible(const struct extension *shape);

/* Makes the table's first view of a file. `shape` is plausible, and what `extension` names. */
ration_status view_open(struct table *table, const struct extension *shape, uint64_t extension,
                        ration_error *error);
/* Catches up with the file, if it has grown. It needs no lock, and makes no system call. */
ration_status view_refresh(struct table *table, ration_error *error);
void view_close(struct table *table);

/* One of the arenas of a shape that lies within the table's mapping. */
struct arena view_arena(const struct table *table, const struct extension *shape, uint64_t index);

static inline uint64_t view_log_space(const struct view *view)
{
    return log_space_of(&view->shape, view->shape.arena_count);
}

static inline bool view_is_splitting(const struct view *view)
{
    return view->extension & EXTENSION_SPLITTING;
}

/* Shard i of the grid is split into this many of the next grid's, from i times as many on. */
static inline uint64_t view_split(const struct view *view)
{
    return view->next_grid.shard_count / view->grid.shard_count;
}

/* The memory that is there, as far as the table's view knows. */
static inline struct region view_region(const struct table *table)
{
    return table_is_file(table) ? (struct region){table->region.base, table_view(table)->shape.end}
                                : table->region;
}

#endif
