/* Visits that wait until no earlier one can turn up. */
#ifndef CLI_REPLAY_BACKLOG_H
#define CLI_REPLAY_BACKLOG_H

#include "replay/queue.h"

/* What is kept of one request. */
struct visit {
    int64_t time_us;
    uint64_t order; /* decides between equal times */
    struct client *client;
    ration_match *match; /* its own; NULL unless it has policies to pass */
};

/* Most visits come in order, and only the others pay for a heap. */
struct backlog {
    struct queue in_order;
    struct queue heap; /* its head stays at 0 */
};

struct backlog backlog_create(void);

/* False when memory runs out. */
bool backlog_add(struct backlog *backlog, struct visit visit);

/* Takes out the earliest visit, if it is before `time_us`. */
bool backlog_next_before(struct backlog *backlog, int64_t time_us, struct visit *visit);

/* Frees the matches of the visits that are left, too. */
void backlog_free(struct backlog *backlog);

#endif
