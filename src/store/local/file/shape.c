#include "store/local/file/shape.h"

#include <errno.h>
#include <unistd.h>

/* Few enough keys that reading a shard takes microseconds, and enough that shards fill evenly. */
#define SHARD_KEYS 8192

/* 1.22 slots a key, which is 39 bytes, and a few for the reserve and headroom of a tiny store. */
#define SLOTS_PER_100_KEYS 122
#define EXTRA_SLOTS 16

/* A multiple of any page size, so that the pages of a grid that is left can be given back. */
#define EXTENSION_ALIGNMENT 65536

static uint64_t checksum_of(struct file_shape shape)
{
    shape.version = 1;
    return digest_of(&shape, offsetof(struct file_shape, checksum)).word[0];
}

static uint64_t divide_up(uint64_t dividend, uint64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

/* A grid that has a whole number of shards for each of `old`'s, with room for all that those hold.
 */
static struct grid_shape grid_for(uint64_t keys, const struct grid_shape *old)
{
    uint64_t split = (uint64_t)most((int64_t)(keys / old->shard_count / SHARD_KEYS), 1);
    struct grid_shape grid = {.shard_count = old->shard_count * split, .capacity = keys};
    uint64_t slots = divide_up(keys, grid.shard_count) * SLOTS_PER_100_KEYS / 100 + EXTRA_SLOTS;
    uint64_t inherited =
        split > 1 ? with_spread(old->slots_per_shard / split) : old->slots_per_shard;
    grid.slots_per_shard = divide_up((uint64_t)most((int64_t)slots, (int64_t)inherited), 2) * 2;
    return grid;
}

uint64_t shape_log_space(uint64_t wanted)
{
    uint64_t size = wanted > 0 ? CHUNK_MIN_SIZE : 0;
    while (size < wanted)
        size *= 2;
    return size;
}

struct file_shape shape_for(uint64_t keys, uint64_t log_space, const uint64_t secret[2])
{
    struct grid_shape grid = grid_for(keys, &(struct grid_shape){.shard_count = 1});
    struct file_shape shape = {.version = FILE_VERSION,
                               .secret = {secret[0], secret[1]},
                               .capacity = keys,
                               .shard_count = grid.shard_count,
                               .slots_per_shard = grid.slots_per_shard,
                               .log_space = shape_log_space(log_space)};
    memcpy(shape.magic, FILE_MAGIC, sizeof shape.magic);
    shape.checksum = checksum_of(shape);
    return shape;
}

static void add_arena(struct extension *parts, uint64_t log_space)
{
    if (log_space <= log_space_of(parts, parts->arena_count))
        return;
    parts->arenas[parts->arena_count] = (struct arena_shape){parts->end, log_space};
    parts->end = arena_end(parts, parts->arena_count++);
}

struct extension shape_parts(const struct file_shape *shape)
{
    struct grid_shape grid = {FILE_HEADER_SIZE, shape->shard_count, shape->slots_per_shard,
                              shape->capacity};
    struct extension parts = {.grid = grid, .old_grid = grid, .end = grid_end(&grid)};
    add_arena(&parts, shape->log_space);
    return parts;
}

uint64_t shape_next_offset(const struct extension *parts)
{
    return divide_up(parts->end, EXTENSION_ALIGNMENT) * EXTENSION_ALIGNMENT;
}

struct extension shape_extend(const struct extension *parts, uint64_t keys, uint64_t log_space)
{
    struct extension next = *parts;
    next.old_grid = parts->grid;
    next.end = shape_next_offset(parts) + EXTENSION_HEADER_SIZE;
    if (keys > parts->grid.capacity) {
        next.grid = grid_for(keys, &parts->grid);
        next.grid.offset = next.end;
        next.end = grid_end(&next.grid);
    }
    add_arena(&next, shape_log_space(log_space));
    next.checksum = extension_checksum(&next);
    return next;
}

static ration_status fail_truncated(ration_error *error, off_t size)
{
    return fail(error, RATION_DAMAGED,
                "the file is truncated at %llu bytes; restore it, or remove it to start afresh",
                (unsigned long long)size);
}

static ration_status check_header(const struct file_header *header, ssize_t size,
                                  ration_error *error)
{
    const struct file_shape *shape = &header->shape;
    if (size == 0)
        return fail(error, RATION_DAMAGED,
                    "the file is empty, not a ration store; remove it, and one is created");
    if (memcmp(shape->magic, FILE_MAGIC, sizeof shape->magic) != 0)
        return fail(error, RATION_DAMAGED, "the file is not a ration store; choose another path");
    if (shape->version > FILE_VERSION)
        return fail(error, RATION_DAMAGED,
                    "the file needs a newer ration: it has format %llu, and this release knows %d",
                    (unsigned long long)shape->version, FILE_VERSION);
    if (size < (ssize_t)sizeof *header)
        return fail_truncated(error, size);
    struct extension parts = shape_parts(shape);
    if (shape->checksum != checksum_of(*shape) || shape->version == 0 ||
        !extension_is_plausible(&parts))
        return fail_damaged(error, "its header is not valid; remove it to start afresh");
    uint64_t unknown = header->features & ~(uint64_t)KNOWN_FEATURES;
    if (unknown != 0)
        return fail(error, RATION_DAMAGED,
                    "the file needs a newer ration: it uses features (%#llx) that this release "
                    "lacks",
                    (unsigned long long)unknown);
    return RATION_OK;
}

static ration_status fail_to_read(ration_error *error)
{
    return fail(error, RATION_UNAVAILABLE, "cannot read it: %s", SHOWN_ERRNO(errno));
}

ration_status shape_read(int fd, struct description *description, ration_error *error)
{
    struct file_header header = {0};
    ssize_t got = pread(fd, &header, sizeof header, 0);
    if (got < 0)
        return fail_to_read(error);
    TRY(check_header(&header, got, error));
    *description = (struct description){{header.shape.secret[0], header.shape.secret[1]},
                                        header.extension,
                                        shape_parts(&header.shape)};
    /* After the header, because a file grows before its header says so. */
    struct stat file;
    if (fstat(fd, &file) != 0)
        return fail_to_read(error);
    struct extension *parts = &description->parts;
    if (header.extension != 0) {
        uint64_t offset = header.extension & ~(uint64_t)EXTENSION_SPLITTING;
        if (offset >= (uint64_t)file.st_size ||
            pread(fd, parts, sizeof *parts, (off_t)offset) != sizeof *parts)
            return fail_truncated(error, file.st_size);
        if (parts->checksum != extension_checksum(parts) || !extension_is_plausible(parts))
            return fail_damaged(error, "the record of its growth is not valid");
    }
    return (uint64_t)file.st_size < parts->end ? fail_truncated(error, file.st_size) : RATION_OK;
}
