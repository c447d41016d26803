/* The sizes of a store file's parts: choosing them, writing them, and reading them from a file. */
#include "store/local/file/file.h"

#include <errno.h>
#include <unistd.h>

/* So that even a tiny store has some room beyond its share. */
#define EXTRA_SLOTS 16

#define MAX_FILE_SIZE (UINT64_C(1) << 46)

/* Six standard deviations. */
uint64_t spread_of(uint64_t mean)
{
    uint64_t root = 0;
    while (root * root < mean)
        root++;
    return 6 * root;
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

struct file_shape shape_for(uint64_t keys, uint64_t log_space, const uint64_t secret[2])
{
    struct file_shape shape = {.version = FILE_VERSION,
                               .secret = {secret[0], secret[1]},
                               .start = FILE_HEADER_SIZE,
                               .keys = keys,
                               .log_space = shape_log_space(log_space),
                               .shard_count = keys > SHARD_KEYS ? keys / SHARD_KEYS : 1};
    memcpy(shape.magic, FILE_MAGIC, sizeof shape.magic);
    return shape;
}

struct first_parts shape_parts(const struct file_shape *shape)
{
    uint64_t mean = (shape->keys + shape->shard_count - 1) / shape->shard_count;
    struct first_parts parts = {.shards = shape->start + sizeof(struct space),
                                .share = mean + (shape->shard_count > 1 ? spread_of(mean) : 0)};
    parts.slot_count = slots_for_share(parts.share);
    parts.arena = parts.shards + shape->shard_count * shard_size(parts.slot_count);
    parts.chunks = parts.arena + arena_tree_size(shape->log_space);
    parts.end = parts.chunks + shape->log_space;
    return parts;
}

struct file_header shape_header(const struct file_shape *shape, uint64_t max_size)
{
    struct file_header header = {.shape = *shape,
                                 .no_time = INT64_MIN,
                                 .end = shape_parts(shape).end,
                                 .max_size = max_size,
                                 .capacity = shape->keys,
                                 .shards_at_capacity = shape->shard_count};
    header.shape.checksum = checksum_of(shape);
    return header;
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
        struct shard shard = shard_empty(i, shape->shard_count);
        shard.share = parts.share;
        shard.slot_count = parts.slot_count;
        cause =
            disk_write(fd, &shard, sizeof shard, parts.shards + i * shard_size(parts.slot_count));
    }
    if (cause == 0)
        disk_use_huge_pages(fd, shape->start > FILE_HEADER_SIZE ? shape->start : 0, parts.arena);
    return cause;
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
        return fail_to(error, "read it", errno);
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
    if (shape->version == FILE_VERSION && !is_plausible(header))
        return fail_damaged(error, "its header is not valid; remove it to start afresh");
    return RATION_OK;
}

/* The first reading may have crossed the write that ends a conversion. */
ration_status shape_read(int fd, struct file_header *header, ration_error *error)
{
    return read_once(fd, header, NULL) == RATION_OK ? RATION_OK : read_once(fd, header, error);
}
