/* The sizes of a store file's parts. */
#ifndef RATION_SHAPE_H
#define RATION_SHAPE_H

#include "ration.h"
#include "store/local/table/layout.h"

#define MAX_KEYS INT64_C(1000000000)
#define MAX_LOG_SPACE ((int64_t)CHUNK_MIN_SIZE << CHUNK_MAX_ORDER)

/* Where each part starts. The shards come first, after the header. */
struct file_extents {
    uint64_t slots, tree, chunks, end;
};

/* The shape of a new file. The log space is rounded up to a power of two. */
struct file_shape shape_for(uint64_t keys, uint64_t log_space, const uint64_t secret[2]);

/* Checks a shape read from a file of `size` bytes. What the file lacked of it is zero. */
ration_status shape_check(const struct file_shape *shape, uint64_t size, ration_error *error);

struct file_extents shape_extents(const struct file_shape *shape);

#endif
