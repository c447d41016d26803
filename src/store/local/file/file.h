/* A store file: its sizes, and creating, opening, converting, recovering and enlarging it. */
#ifndef RATION_FILE_H
#define RATION_FILE_H

#include "store/local/file/disk.h"
#include "store/local/space/space.h"

#define MAX_KEYS INT64_C(1000000000)
#define MAX_LOG_SPACE ((int64_t)CHUNK_MIN_SIZE << CHUNK_MAX_ORDER)

/* Few enough keys that reading a shard takes microseconds, and enough that shards fill evenly. */
#define SHARD_KEYS 8192

/* Recovering or converting reads the whole file, perhaps from a cold disk, while others wait. */
#define RECOVERY_TIMEOUT_US (30 * RATION_SECOND)

static inline bool is_store_time(int64_t value_us)
{
    return value_us > -CLOCK_END_US / 4 && value_us < CLOCK_END_US / 4;
}

#define fail_to(error, what, cause)                                                                \
    fail(error, RATION_UNAVAILABLE, "cannot %s: %s", what, SHOWN_ERRNO(cause))
#define fail_truncated(error, size)                                                                \
    fail(error, RATION_DAMAGED,                                                                    \
         "the file is truncated at %llu bytes; restore it, or remove it to start afresh",          \
         (unsigned long long)(size))

/* ---- The sizes of its parts: shape.c --------------------------------------------------------- */

/* Keys fall unevenly. The most that any shard gets is this far above the mean. */
uint64_t spread_of(uint64_t mean);

/* The slots of a shard with this share. */
uint64_t slots_for_share(uint64_t share);

/* The log space that a file gets if this much is wanted: a power of two, or 0. */
uint64_t shape_log_space(uint64_t wanted);

/* The shape of a new file, and its header, which gives that a checksum. */
struct file_shape shape_for(uint64_t keys, uint64_t log_space, const uint64_t secret[2]);
struct file_header shape_header(const struct file_shape *shape, uint64_t max_size);

/* Where the first parts are. */
struct first_parts {
    uint64_t shards, share, slot_count;
    uint64_t arena; /* its tree */
    uint64_t chunks;
    uint64_t end;
};
struct first_parts shape_parts(const struct file_shape *shape);

/* Allocates and writes all but the header, where the file has nothing yet. 0, or an errno. */
int shape_write(int fd, const struct file_shape *shape);

/* Explains a file that is foreign, too short for a header, or too new. It writes nothing. Of an
 * older format it checks no more. */
ration_status shape_read(int fd, struct file_header *header, ration_error *error);

/* ---- Opening, from the outside in ------------------------------------------------------------ */

/* What a URL asks for. */
#define NOT_GIVEN (-1)
struct file_options {
    const char *path;
    int64_t keys, log_space, max_size; /* each may be NOT_GIVEN */
    int64_t timeout_us;
    mode_t mode;
    bool may_create; /* and may enlarge */
};

/* Whether opening would create the file. Without its directory that would be an error. */
bool file_is_missing(const char *path);

/* Makes sure that there is a file. It appears whole or not at all, with all its space allocated,
 * and never replaces one that another process put there first. */
ration_status file_create(const struct file_options *options, ration_error *error);

/* Opens the table on the file. It converts one of an older format, and takes one into use that is
 * new, was copied, or was last opened before a reboot. */
ration_status file_attach(struct table *table, const struct file_options *options,
                          ration_error *error);

/* Converts a file of format 1 or 2, unless another process does so first. The table's owner has
 * started on it, and the table is not mapped. */
ration_status file_convert(struct table *table, ration_error *error);

/* Maps the file that the table's owner has open. `header` is a checked copy of its header. The
 * second also follows a failure of the first, or comes without it. */
ration_status file_map(struct table *table, const struct file_header *header, ration_error *error);
void file_unmap(struct table *table);

/* Makes a file of `size` bytes whole, which no one else has open. It may be interrupted and
 * repeated, and returns the latest time that any shard has seen. */
int64_t file_recover(struct table *table, uint64_t size);

/* ---- Enlarging it, with no lock held: grow.c ------------------------------------------------- */

/* One step towards what was lacking, within the ceiling unless `past_ceiling`. */
ration_status file_grow(struct table *table, const struct lack *lack, bool past_ceiling);

/* How many keys the file holds before it has to grow again. */
ration_status file_capacity(struct table *table, uint64_t *keys, ration_error *error);

/* Gives the file at least these sizes, whatever its ceiling. It never reads the table's clock, so
 * it can run before the caller's own is set. */
ration_status file_enlarge(struct table *table, uint64_t keys, uint64_t log_space,
                           ration_error *error);

#endif
