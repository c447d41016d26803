/* What policies need to know of a request, and a log may lack. A set of needs has a bit for each.
 */
#ifndef CLI_REPLAY_NEEDS_H
#define CLI_REPLAY_NEEDS_H

#include "logs/http_request.h"

#define MAX_NEEDS 64
#define NEED_STATUS UINT64_C(1)
#define NEED_QUERY UINT64_C(2)
#define NEED_TEXT_SIZE 160

struct needs {
    ration_key_part parts[MAX_NEEDS]; /* the first stands for the status */
    size_t count;
    uint64_t ever_lacked; /* by some line so far */
    uint64_t ever_held;
};

struct needs needs_create(void);

/* Adds the part's bit to `*set`, and returns an exit status. */
int needs_add(struct needs *needs, ration_key_part part, uint64_t *set);

/* Those that the line does not show. */
uint64_t needs_find_lacking(struct needs *needs, const struct entry *entry,
                            const struct http_request *http);

bool needs_header(const struct needs *needs, const ration_header *header);

/* Of the first in the set, as in "the log has no X-Key header". Returns `text`. */
char *needs_describe(const struct needs *needs, uint64_t set, char text[NEED_TEXT_SIZE]);

#endif
