/* Follows an access log from its end, and gives each new request once. It has no thread and never
 * waits: poll it, say ten times a second. The log may be rotated by renaming or by copying and
 * truncating, and may be missing for a while. */
#ifndef LOGS_FOLLOWER_H
#define LOGS_FOLLOWER_H

#include "logs/entry.h"

struct follower;

/* The entry is good only during the call. http_request_build() makes a request of it. */
typedef void entry_visitor(void *context, const struct entry *entry);

/* `format` is an nginx log_format string, or NULL for any known format. `sample`, which may be
 * NULL, is shown some of the entries that are there already, so that the caller can tell what this
 * log holds. Returns NULL with `*fault` if the format is wrong or memory runs out. A log that
 * cannot be read is no such failure: see follower_health(). */
struct follower *follower_open(const char *path, const char *format, entry_visitor *sample,
                               void *context, const char **fault);

/* Visits the new entries in at most 128 KiB. True if there may be more: poll again at once. */
bool follower_poll(struct follower *follower, entry_visitor *visit, void *context);

/* During a visit: a number for its line, which is the same for all who follow this log. */
uint64_t follower_line_id(const struct follower *follower);

/* The counts include the lines that were sampled. */
struct follower_health {
    const char *failure; /* why the path could not be read at the last try, or NULL */
    bool is_missing;     /* that failure is only that there is no such file */
    uint64_t entries;
    uint64_t unreadable_lines;
    const char *line_fault; /* what was wrong with the last of those, or NULL */
};

const struct follower_health *follower_health(const struct follower *follower);

void follower_close(struct follower *follower);

#endif
