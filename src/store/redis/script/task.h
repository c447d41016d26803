/* A job, or the part of one that is on one server, on its way to scripts/jobs.lua and back. */
#ifndef RATION_REDIS_TASK_H
#define RATION_REDIS_TASK_H

#include "base/siphash.h"
#include "rule/lanes.h"
#include "store/redis/script/names.h"

/* One more verb, for walks. The call has a key. Done if that is live; sets `blocked_us`. */
#define VERB_INSPECT ((enum verb)(VERB_UNBLOCK + 1))

/* What lies under the second name of a limit, read beforehand by an eval of its own: a window's
 * former count, or for a counter, a count of 1 if its key has a hash. */
struct second_name {
    int64_t count, closes_at_us;
};

enum progress {
    TASK_WAITING,
    TASK_SENT,
    TASK_ASKING, /* formers.c has to see to it before it is sent again */
    TASK_DONE
};

struct task {
    /* The parts of a job share its answers. A clear has a key, and in the plain scope one limit: a
     * counter if the bare name is to be deleted, and otherwise one without a rule. */
    struct job job;
    int64_t unix_us;       /* about what the server's clock says */
    bool is_full;          /* the server is out of memory, so only keys that it holds are written */
    bool as_peek;          /* the server takes no writes */
    bool by_bare_name;     /* a proxy is to send it where the key's counter is */
    bool asks_for_counts;  /* it leaves former counts unnamed, and asks if it needs one */
    uint32_t asking_calls; /* a bit for each call whose former key may still hold something */
    struct second_name (*second_names)[RATION_MAX_LIMITS]; /* NULL, or those of each call */

    /* The rest is not sent. */
    struct task *next;
    enum progress progress;
    unsigned slot;
    bool is_alone; /* it gets an eval to itself */
    int calendar_misses;
    struct digest refusal_id;
    struct call call; /* with `limit`, what a part's job points to */
    struct limit limit;
    struct eval *eval;    /* that has it in this round, if it can go */
    bool is_first;        /* in that eval */
    ration_error setback; /* why it is full, or a peek */
};

/* Whether the state of the call's limit is the number under its key's bare name. */
static inline bool is_counter(const struct call *call, size_t index)
{
    return call->limits[index].rule != NULL && call->limits[index].lane == COUNTER_LANE &&
           call->scope->name == NULL;
}

/* Whether formats 1 and 2 may have left the limit's count under its key's bare name. */
bool may_have_former_count(const struct prefix *prefix, const struct call *call, size_t index);

/* Adds the task to its eval. The server runs them in order, and answers each with a record. */
void request_write(const struct prefix *prefix, const struct task *task);
/* Writes an answer for each call of a take; one whose keys had no room gets RATION_FULL. The parts
 * of any other job add to one answer. Fails for a record that is neither. */
ration_status record_read(const char *record, const struct task *task, ration_error *error);

/* Fails every call of a job. */
static inline void job_fail(const struct job *job, const ration_error *error)
{
    /* That a bucket needs its rule matters less than the failure of another part. */
    if (job->verb != VERB_TAKE && job->answers->status != RATION_OK &&
        error->status == RATION_INVALID)
        return;
    for (size_t i = 0; i < job->count; i++)
        job->answers[i].status = error->status;
    *job->error = *error;
}

static inline void task_fail(struct task *task, const ration_error *error)
{
    task->progress = TASK_DONE;
    job_fail(&task->job, error);
}

#endif
