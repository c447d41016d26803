/* A step on its way to being answered. */
#ifndef RATION_REDIS_TASK_H
#define RATION_REDIS_TASK_H

#include "store/redis/refusals.h"
#include "store/redis/script/request.h"

enum progress {
    TASK_WAITING,
    TASK_SENT,
    TASK_ASKING, /* formers.c has to see to it before it is sent again */
    TASK_DONE
};

struct task {
    const struct job *job;
    struct step step;
    enum progress progress;
    unsigned slot;
    bool is_alone; /* it gets an eval to itself */
    size_t eval;   /* which of the round's it is in */
    int calendar_misses;
    struct inquiry inquiry;
    struct second_name *second_names; /* the step's, for free() */
    /* Of a step that is only a part of its job. */
    struct call call;
    struct limit limit;
};

/* Ends the task, and fails every call of its job. */
static inline void task_fail(struct task *task, const ration_error *error)
{
    const struct job *job = task->job;
    task->progress = TASK_DONE;
    /* That a bucket needs its rule matters less than the failure of another part. */
    if (job->verb != VERB_TAKE && job->answers->status != RATION_OK &&
        error->status == RATION_INVALID)
        return;
    for (size_t i = 0; i < job->count; i++)
        job->answers[i].status = error->status;
    *job->error = *error;
}

static inline void task_fail_no_memory(struct task *task)
{
    ration_error error;
    (void)fail_no_memory(&error);
    task_fail(task, &error);
}

#endif
