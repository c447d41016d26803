/* The sizes of a store file's parts: choosing them, writing them, and reading them from a file. */
#ifndef RATION_SHAPE_H
#define RATION_SHAPE_H

#include "store/local/table/directory.h"

#define MAX_KEYS INT64_C(1000000000)
#define MAX_LOG_SPACE ((int64_t)CHUNK_MIN_SIZE << CHUNK_MAX_ORDER)

/* Few enough keys that reading a shard takes microseconds, and enough that shards fill evenly. */
#define SHARD_KEYS 8192

/* Keys fall unevenly. This is the most that any shard gets, if each gets `mean` on average; and the
 * other way round. */
uint64_t with_spread(uint64_t mean);
uint64_t without_spread(uint64_t share);

/* The slots of a shard with this share. */
uint64_t slots_for_share(uint64_t share);

/* The log space that a file gets if this much is wanted: a power of two, or 0. */
uint64_t shape_log_space(uint64_t wanted);

/* The shape of a new file. After a change, shape_seal() makes it valid again. */
struct file_shape shape_for(uint64_t keys, uint64_t log_space, const uint64_t secret[2]);
void shape_seal(struct file_shape *shape);

/* Where the first parts are. */
struct first_parts {
    uint64_t shards, share, slot_count;
    uint64_t arena; /* its tree */
    uint64_t chunks;
    uint64_t end;
};
struct first_parts shape_parts(const struct file_shape *shape);

/* One of the first shards, while it is empty. */
struct shard shape_shard(const struct file_shape *shape, uint64_t index);
struct file_header shape_header(const struct file_shape *shape, uint64_t max_size);

/* Allocates and writes all but the header, where the file has nothing yet. Returns 0 or an errno.
 */
int shape_write(int fd, const struct file_shape *shape);

ration_status fail_truncated(ration_error *error, uint64_t size);

/* Explains a file that is foreign, too short for a header, or too new. It writes nothing. Of an
 * older format it checks no more. */
ration_status shape_read(int fd, struct file_header *header, ration_error *error);

#endif
