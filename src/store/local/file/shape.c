#include "store/local/file/shape.h"

#include "store/local/space/arena.h"

/* Few enough keys that sweeping a shard takes microseconds, and enough that shards fill evenly. */
#define SHARD_KEYS 4096

static uint64_t checksum_of(const struct file_shape *shape)
{
    return digest_of(shape, offsetof(struct file_shape, checksum)).word[0];
}

struct file_shape shape_for(uint64_t keys, uint64_t log_space, const uint64_t secret[2])
{
    struct file_shape shape = {.version = FILE_VERSION,
                               .secret = {secret[0], secret[1]},
                               .capacity = keys,
                               .shard_count = keys < SHARD_KEYS ? 1 : keys / SHARD_KEYS};
    memcpy(shape.magic, FILE_MAGIC, sizeof shape.magic);

    /* Keys fall unevenly, so a shard takes eight standard deviations more than its share. */
    uint64_t share = (keys + shape.shard_count - 1) / shape.shard_count;
    uint64_t deviation = 0;
    while (shape.shard_count > 1 && deviation * deviation < share)
        deviation++;
    shape.keys_per_shard = share + 8 * deviation;
    /* 1.21 slots a key: searches stay short, and a key takes under 39 bytes. */
    shape.slots_per_shard = (share * 121 / 100 + 2) / 2 * 2;

    if (log_space > 0)
        for (shape.log_space = CHUNK_MIN_SIZE; shape.log_space < log_space;)
            shape.log_space *= 2;
    shape.checksum = checksum_of(&shape);
    return shape;
}

struct file_extents shape_extents(const struct file_shape *shape)
{
    struct file_extents extents = {.slots = FILE_HEADER_SIZE +
                                            shape->shard_count * sizeof(struct shard)};
    extents.tree =
        extents.slots + shape->shard_count * shape->slots_per_shard * sizeof(struct slot);
    extents.chunks = extents.tree + arena_tree_size(shape->log_space);
    extents.end = extents.chunks + shape->log_space;
    return extents;
}

static bool is_plausible(const struct file_shape *shape)
{
    return shape->checksum == checksum_of(shape) && shape->version == FILE_VERSION &&
           shape->shard_count >= 1 && shape->shard_count <= 1 << 24 &&
           shape->slots_per_shard <= 1 << 24 && shape->slots_per_shard % 2 == 0 &&
           shape->keys_per_shard < shape->slots_per_shard && shape->log_space <= MAX_LOG_SPACE &&
           shape->log_space % CHUNK_MIN_SIZE == 0 &&
           (shape->log_space & (shape->log_space - 1)) == 0;
}

ration_status shape_check(const struct file_shape *shape, uint64_t size, ration_error *error)
{
    if (size == 0)
        return fail(error, RATION_DAMAGED,
                    "the file is empty, not a ration store; remove it, and one is created");
    if (memcmp(shape->magic, FILE_MAGIC, sizeof shape->magic) != 0)
        return fail(error, RATION_DAMAGED, "the file is not a ration store; choose another path");
    if (shape->version > FILE_VERSION)
        return fail(error, RATION_DAMAGED,
                    "the file has format %llu, newer than this release's %d; upgrade ration",
                    (unsigned long long)shape->version, FILE_VERSION);
    if (size >= sizeof *shape && !is_plausible(shape))
        return fail_damaged(error, "its header is not valid; remove it to start afresh");
    if (size < sizeof *shape || size < shape_extents(shape).end)
        return fail(error, RATION_DAMAGED,
                    "the file is truncated at %llu bytes; restore it, or remove it to start afresh",
                    (unsigned long long)size);
    return RATION_OK;
}
