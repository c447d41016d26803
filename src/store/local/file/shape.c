#include "store/local/file/shape.h"

#include "store/local/file/disk.h"
#include "store/local/space/arena.h"

#include <errno.h>
#include <unistd.h>

/* So that even a tiny store has some room beyond its share. */
#define EXTRA_SLOTS 16

#define MAX_FILE_SIZE (UINT64_C(1) << 46)

static uint64_t square_root_up(uint64_t number)
{
    uint64_t root = 0;
    while (root * root < number)
        root++;
    return root;
}

uint64_t with_spread(uint64_t mean)
{
    return mean + 6 * square_root_up(mean);
}

uint64_t without_spread(uint64_t share)
{
    uint64_t spread = 6 * square_root_up(share);
    return share > spread ? share - spread : 0;
}

/* With its header it is an odd number of cache lines, so that shards' locks fall in different sets
 * of the processor's cache. */
uint64_t slots_for_share(uint64_t share)
{
    return (share * 8 / 7 + EXTRA_SLOTS) / 4 * 4 + 2;
}

uint64_t shape_log_space(uint64_t wanted)
{
    return wanted > 0 ? CHUNK_MIN_SIZE << order_of_size(wanted) : 0;
}

static uint64_t checksum_of(const struct file_shape *shape)
{
    return digest_of(shape, offsetof(struct file_shape, checksum)).word[0];
}

void shape_seal(struct file_shape *shape)
{
    shape->checksum = checksum_of(shape);
}

struct file_shape shape_for(uint64_t keys, uint64_t log_space, const uint64_t secret[2])
{
    struct file_shape shape = {.version = FILE_VERSION,
                               .secret = {secret[0], secret[1]},
                               .start = FILE_HEADER_SIZE,
                               .keys = keys,
                               .log_space = shape_log_space(log_space),
                               .shard_count = keys > SHARD_KEYS ? keys / SHARD_KEYS : 1};
    memcpy(shape.magic, FILE_MAGIC, sizeof shape.magic);
    shape_seal(&shape);
    return shape;
}

struct first_parts shape_parts(const struct file_shape *shape)
{
    uint64_t mean = (shape->keys + shape->shard_count - 1) / shape->shard_count;
    struct first_parts parts = {.shards = shape->start + sizeof(struct space),
                                .share = shape->shard_count > 1 ? with_spread(mean) : mean};
    parts.slot_count = slots_for_share(parts.share);
    parts.arena = parts.shards + shape->shard_count * shard_size(parts.slot_count);
    parts.chunks = parts.arena + arena_tree_size(shape->log_space);
    parts.end = parts.chunks + shape->log_space;
    return parts;
}

struct shard shape_shard(const struct file_shape *shape, uint64_t index)
{
    struct first_parts parts = shape_parts(shape);
    return (struct shard){.next_expiry_us = INT64_MAX,
                          .first = part_start(index, shape->shard_count),
                          .end = part_start(index + 1, shape->shard_count),
                          .share = parts.share,
                          .slot_count = parts.slot_count};
}

struct file_header shape_header(const struct file_shape *shape, uint64_t max_size)
{
    return (struct file_header){.shape = *shape,
                                .no_time = INT64_MIN,
                                .end = shape_parts(shape).end,
                                .max_size = max_size,
                                .capacity = shape->keys,
                                .shards_at_capacity = shape->shard_count};
}

int shape_write(int fd, const struct file_shape *shape)
{
    struct first_parts parts = shape_parts(shape);
    struct space space = {.claimed = parts.end,
                          .shard_count = shape->shard_count,
                          .log_space = shape->log_space,
                          .arena_count = shape->log_space != 0,
                          .arenas = {chunk_name(parts.chunks, order_of_size(shape->log_space))}};
    int cause = disk_allocate(fd, shape->start, parts.end);
    if (cause == 0)
        cause = disk_zero(fd, shape->start, parts.arena);
    if (cause == 0)
        cause = disk_write(fd, &space, sizeof space, shape->start);
    for (uint64_t i = 0; cause == 0 && i < shape->shard_count; i++) {
        struct shard shard = shape_shard(shape, i);
        cause =
            disk_write(fd, &shard, sizeof shard, parts.shards + i * shard_size(parts.slot_count));
    }
    if (cause == 0)
        disk_use_huge_pages(fd, shape->start > FILE_HEADER_SIZE ? shape->start : 0, parts.arena);
    return cause;
}

ration_status fail_truncated(ration_error *error, uint64_t size)
{
    return fail(error, RATION_DAMAGED,
                "the file is truncated at %llu bytes; restore it, or remove it to start afresh",
                (unsigned long long)size);
}

static bool is_plausible(const struct file_header *header)
{
    const struct file_shape *shape = &header->shape;
    return shape->checksum == checksum_of(shape) && shape->start >= FILE_HEADER_SIZE &&
           shape->start <= MAX_FILE_SIZE && shape->start % CACHE_LINE == 0 &&
           shape->keys <= 2 * MAX_KEYS && shape->shard_count >= 1 &&
           shape->shard_count <= shape->keys &&
           shape->keys / shape->shard_count <= 2UL * SHARD_KEYS &&
           shape->log_space <= MAX_LOG_SPACE &&
           shape->log_space == shape_log_space(shape->log_space) && header->end <= MAX_FILE_SIZE &&
           header->end >= shape_parts(shape).end;
}

static ration_status read_once(int fd, struct file_header *header, ration_error *error)
{
    const struct file_shape *shape = &header->shape;
    *header = (struct file_header){0};
    ssize_t size = pread(fd, header, sizeof *header, 0);
    if (size < 0)
        return fail(error, RATION_UNAVAILABLE, "cannot read it: %s", SHOWN_ERRNO(errno));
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
        return fail_truncated(error, (uint64_t)size);
    if (shape->version == FILE_VERSION && !is_plausible(header))
        return fail_damaged(error, "its header is not valid; remove it to start afresh");
    return RATION_OK;
}

/* The first reading may have crossed the write that ends a conversion. */
ration_status shape_read(int fd, struct file_header *header, ration_error *error)
{
    return read_once(fd, header, NULL) == RATION_OK ? RATION_OK : read_once(fd, header, error);
}
