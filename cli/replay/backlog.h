/* Visits that wait until no earlier one can turn up. */
#ifndef CLI_REPLAY_BACKLOG_H
#define CLI_REPLAY_BACKLOG_H

#include "replay/queue.h"
#include "replay/visit.h"

/* Most visits come in order, and only the others pay for a heap. */
struct backlog {
    struct queue in_order;
    struct queue heap; /* its head stays at 0 */
};

struct backlog backlog_create(void);

static inline size_t backlog_length(const struct backlog *backlog)
{
    return queue_length(&backlog->in_order) + queue_length(&backlog->heap);
}

/* False when memory runs out. */
bool backlog_add(struct backlog *backlog, struct visit visit);

/* Takes out the earliest visit, if it is before `time_us`. */
bool backlog_next_before(struct backlog *backlog, int64_t time_us, struct visit *visit);

/* Frees the details of the visits that are left, too. */
void backlog_free(struct backlog *backlog);

#endif
