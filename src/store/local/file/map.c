#include "store/local/file/map.h"

#include "store/local/file/disk.h"
#include "store/local/file/shape.h"
#include "store/local/table/shard.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* Addresses cost nothing until they are used. This many beyond its end let a file grow to the
 * largest that there is, and a process open some 2,000 stores. */
#define ROOM_TO_GROW (UINT64_C(64) << 30)

/* Where addresses are limited, a store takes no more than one part in this many for growth, so that
 * a process with dozens of stores still has some left. */
#define LIMITED_PART 64

struct range {
    uint64_t start, end;
};

static bool uses_old_grid(const struct view *view)
{
    for (uint64_t i = 0; view_is_splitting(view) && i < view->grid.shard_count; i++)
        if (!shard_is_split(&view->grid.shards[i]))
            return true;
    return false;
}

/* The grids and arenas of a view, one for each index, and then an empty range. */
static struct range range_in_use(const struct view *view, uint64_t index)
{
    const struct extension *parts = &view->shape;
    if (index < parts->arena_count)
        return (struct range){parts->arenas[index].offset, arena_end(parts, index)};
    if (index == parts->arena_count)
        return (struct range){parts->grid.offset, grid_end(&parts->grid)};
    if (index == parts->arena_count + 1 && uses_old_grid(view))
        return (struct range){parts->old_grid.offset, grid_end(&parts->old_grid)};
    return (struct range){0};
}

uint64_t file_size_in_use(const struct view *view)
{
    uint64_t size = FILE_HEADER_SIZE;
    struct range range;
    for (uint64_t i = 0; (range = range_in_use(view, i)).end != 0; i++)
        size += range.end - range.start;
    return size;
}

/* A copy may be sparse. */
static ration_status allocate(const struct table *table, const struct stat *file,
                              ration_error *error)
{
    const struct view *view = table_view(table);
    if ((uint64_t)file->st_blocks * 512 >= file_size_in_use(view))
        return RATION_OK;
    struct range range;
    for (uint64_t i = 0; (range = range_in_use(view, i)).end != 0; i++) {
        int cause = disk_allocate(table->owner.fd, range.start, range.end);
        if (cause != 0)
            return fail(error, RATION_UNAVAILABLE, "cannot allocate its space: %s",
                        SHOWN_ERRNO(cause));
    }
    return RATION_OK;
}

static uint64_t room_to_grow(void)
{
    struct rlimit limit;
    bool limited =
        getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / LIMITED_PART < ROOM_TO_GROW;
    return limited ? limit.rlim_cur / LIMITED_PART : ROOM_TO_GROW;
}

ration_status file_map(struct table *table, const struct stat *file, ration_error *error)
{
    struct description description;
    TRY(shape_read(table->owner.fd, &description, error));
    for (uint64_t room = room_to_grow(); table->header == NULL; room /= 8) {
        uint64_t size = description.parts.end + room;
        void *base = disk_map(table->owner.fd, size);
        if (base != MAP_FAILED) {
            table->header = base;
            table->region = (struct region){(uintptr_t)base, size};
        } else if (room == 0) {
            return fail(error, RATION_UNAVAILABLE, "cannot map it: %s", SHOWN_ERRNO(errno));
        }
    }
    table->features = &table->header->features;
    table->long_hash = !table_has(table, FEATURE_SHORT_HASH);
    sip_start(table->hash_start, description.secret);
    TRY(view_open(table, &description.parts, description.extension, error));
    return allocate(table, file, error);
}

void file_unmap(struct table *table)
{
    if (table->header != NULL)
        munmap(table->header, table->region.size);
    view_close(table);
}
