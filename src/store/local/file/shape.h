/* The sizes of a store file's parts: choosing them, and reading them from a file. */
#ifndef RATION_SHAPE_H
#define RATION_SHAPE_H

#include "store/local/table/view.h"

/* The log space that a file gets if this much is wanted: a power of two, or 0. */
uint64_t shape_log_space(uint64_t wanted);

/* The shape of a new file. */
struct file_shape shape_for(uint64_t keys, uint64_t log_space, const uint64_t secret[2]);

/* Where the parts are in a file that has not grown. */
struct extension shape_parts(const struct file_shape *shape);

/* Where the extension after `parts` starts, and the parts once it has given them at least these
 * sizes. */
uint64_t shape_next_offset(const struct extension *parts);
struct extension shape_extend(const struct extension *parts, uint64_t keys, uint64_t log_space);

/* What a file says of itself before it is mapped. */
struct description {
    uint64_t secret[2];
    uint64_t extension; /* the header's word */
    struct extension parts;
};

/* Explains a file that is foreign, truncated or too new. It writes nothing. */
ration_status shape_read(int fd, struct description *description, ration_error *error);

#endif
