#include "store/local/table/view.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_GRID_SIDE (1 << 24)
#define MAX_FILE_SIZE (UINT64_C(1) << 56)

/* The part of a store's keys that is kept from the scope that holds the most. */
#define RESERVED_PART 20

uint64_t with_spread(uint64_t mean)
{
    uint64_t deviation = 0;
    while (deviation * deviation < mean)
        deviation++;
    return mean + 6 * deviation;
}

uint64_t extension_checksum(const struct extension *shape)
{
    return digest_of(shape, offsetof(struct extension, checksum)).word[0];
}

static bool is_offset(uint64_t offset, uint64_t end)
{
    return offset >= FILE_HEADER_SIZE && offset <= end && offset % CACHE_LINE == 0;
}

static bool grid_is_plausible(const struct grid_shape *grid, uint64_t end)
{
    return grid->shard_count >= 1 && grid->shard_count <= MAX_GRID_SIDE &&
           grid->slots_per_shard >= 2 && grid->slots_per_shard <= MAX_GRID_SIDE &&
           grid->slots_per_shard % 2 == 0 && grid->capacity <= MAX_KEYS &&
           is_offset(grid->offset, end) && grid_end(grid) <= end;
}

static bool arena_is_plausible(const struct extension *shape, uint64_t index)
{
    const struct arena_shape *arena = &shape->arenas[index];
    return arena->end >= CHUNK_MIN_SIZE && arena->end <= MAX_LOG_SPACE &&
           arena->end > log_space_of(shape, index) && (arena->end & (arena->end - 1)) == 0 &&
           is_offset(arena->offset, shape->end) && arena_end(shape, index) <= shape->end;
}

bool extension_is_plausible(const struct extension *shape)
{
    bool plausible = shape->end <= MAX_FILE_SIZE && grid_is_plausible(&shape->grid, shape->end) &&
                     grid_is_plausible(&shape->old_grid, shape->end) &&
                     shape->grid.shard_count % shape->old_grid.shard_count == 0 &&
                     shape->arena_count <= MAX_ARENAS;
    for (uint64_t i = 0; plausible && i < shape->arena_count; i++)
        plausible = arena_is_plausible(shape, i);
    return plausible;
}

/* A shard's part of `keys`. */
static uint64_t part_of(const struct grid_shape *grid, uint64_t keys)
{
    uint64_t mean = (keys + grid->shard_count - 1) / grid->shard_count;
    return grid->shard_count > 1 ? with_spread(mean) : mean;
}

static struct grid grid_in(uint8_t *file, const struct grid_shape *shape)
{
    return (struct grid){
        .shards = (struct shard *)(file + shape->offset),
        .shard_count = shape->shard_count,
        .slots = (struct slot *)(file + grid_slots_offset(shape)),
        .slots_per_shard = shape->slots_per_shard,
        .share = (uint64_t)least((int64_t)part_of(shape, shape->capacity),
                                 (int64_t)shape->slots_per_shard - 1),
        .reserved = part_of(shape, (shape->capacity + RESERVED_PART - 1) / RESERVED_PART),
    };
}

struct arena view_arena(const struct table *table, const struct extension *shape, uint64_t index)
{
    uint8_t *tree = (uint8_t *)table->header + shape->arenas[index].offset;
    uint64_t end = shape->arenas[index].end;
    return (struct arena){tree, tree + arena_tree_size(end), log_space_of(shape, index), end};
}

static ration_status fail_outgrown(ration_error *error)
{
    return fail(error, RATION_UNAVAILABLE,
                "the file has outgrown what this process could map of it; open it again");
}

/* Unless another thread has replaced `older` first. */
static ration_status replace(struct table *table, struct view *older, const struct extension *shape,
                             uint64_t extension, ration_error *error)
{
    if (shape->end > table->region.size)
        return fail_outgrown(error);
    struct view *view = malloc(sizeof *view);
    if (view == NULL)
        return fail_no_memory(error);
    uint8_t *file = (uint8_t *)table->header;
    *view = (struct view){
        .grid = grid_in(file, extension & EXTENSION_SPLITTING ? &shape->old_grid : &shape->grid),
        .next_grid = grid_in(file, &shape->grid),
        .extension = extension,
        .shape = *shape,
        .older = older};
    for (uint64_t i = 0; i < shape->arena_count; i++)
        view->arenas[i] = view_arena(table, shape, i);
    snprintf(
        view->full_message, sizeof view->full_message,
        "the store is full: it was made for %llu keys; enlarge it with `ration resize --keys`, "
        "or a larger ?keys=",
        (unsigned long long)shape->grid.capacity);
    if (!atomic_compare_exchange_strong(&table->view, &older, view))
        free(view);
    return RATION_OK;
}

ration_status view_open(struct table *table, const struct extension *shape, uint64_t extension,
                        ration_error *error)
{
    return replace(table, NULL, shape, extension, error);
}

ration_status view_refresh(struct table *table, ration_error *error)
{
    while (table_is_file(table)) {
        struct view *view = table->view;
        uint64_t extension = __atomic_load_n(&table->header->extension, __ATOMIC_ACQUIRE);
        if (extension == view->extension)
            break;
        uint64_t offset = extension & ~(uint64_t)EXTENSION_SPLITTING;
        if (offset > table->region.size - EXTENSION_HEADER_SIZE)
            return fail_outgrown(error);
        struct extension shape;
        memcpy(&shape, (const uint8_t *)table->header + offset, sizeof shape);
        if (shape.checksum != extension_checksum(&shape) || !extension_is_plausible(&shape))
            return fail_damaged(error, "the record of its growth is not valid");
        TRY(replace(table, view, &shape, extension, error));
    }
    return RATION_OK;
}

void view_close(struct table *table)
{
    for (struct view *view = table->view, *older; view != NULL; view = older) {
        older = view->older;
        free(view);
    }
}
