/* What one request asks of the store, and what came of it. A protocol fills in the first part,
 * gives the task to a runner, and reads the second part once it has finished. Whatever the task
 * points to has to last until then. */
#ifndef SERVER_CORE_TASK_H
#define SERVER_CORE_TASK_H

#include "loaded_config.h"

#include <sys/queue.h>

enum operation {
    /* On the requests' keys. Only a take may have several. */
    OP_TAKE,
    OP_CANCEL, /* what a take becomes when its wait is cut short */
    OP_PEEK,
    OP_GIVE_BACK,
    OP_SETTLE,
    OP_RELEASE,
    OP_EXTEND,
    OP_CLEAR,
    OP_BLOCK,
    OP_UNBLOCK,
    /* On the whole store, which may take long. */
    OP_CLEAR_POLICY,
    OP_LIST_BLOCKS,
    OP_STATS,
    OP_RESIZE,
    /* These wait a moment for the monitor to bring its news up to date, and never fail. */
    OP_AWAIT_PROBE,
    OP_AWAIT_SURVEY
};

static inline bool operation_is_on_keys(enum operation operation)
{
    return operation < OP_CLEAR_POLICY;
}

static inline bool operation_is_for_monitor(enum operation operation)
{
    return operation >= OP_AWAIT_PROBE;
}

struct inbox;

struct task {
    enum operation operation;
    const struct loaded_config *loaded;
    int client_fd; /* a wait ends when this socket's other side hangs up */
    ration_request *requests;
    size_t count;
    const ration_match *match;   /* that the requests came from, or NULL */
    const ration_policy *policy; /* that was named without a key, or NULL */
    int64_t duration_us;         /* of a block */
    uint64_t new_keys;           /* these two for a resize */
    uint64_t new_log_space;
    ration_block_visitor *visit_block; /* called on another thread */
    void *visit_context;

    ration_status status;
    ration_error error;
    ration_result result;
    ration_result results[RATION_MAX_REQUESTS];
    bool found;            /* there was something to refund, settle, clear and so on */
    int64_t ends_in_us;    /* of a block */
    uint64_t keys_cleared; /* of a policy */
    bool has_stats;        /* Redis has none */
    ration_stats stats;
    uint64_t *live_keys; /* by policy, for the protocol to free */

    /* The rest is the runner's. */
    ration_turn turn;
    int64_t called_at_us;    /* when it first tried the call that it is on */
    int64_t submitted_at_us; /* of a lock waiter: when it went to the pool */
    int64_t wakes_at_us;     /* these two while it is asleep */
    int timer_fd;
    bool abandoned; /* the client left, or the server has to stop */
    /* Which of the service's capacities it has entered. */
    bool is_waiter;
    bool is_pending;
    bool is_lock_waiter;
    struct inbox *inbox;       /* that a pool returns it to */
    TAILQ_ENTRY(task) in_list; /* whichever one it is in */
};

TAILQ_HEAD(task_list, task);

/* NULL if the list is empty. */
static inline struct task *task_list_pop(struct task_list *list)
{
    struct task *task = TAILQ_FIRST(list);
    if (task != NULL)
        TAILQ_REMOVE(list, task, in_list);
    return task;
}

/* Why the store did not answer, whether or not a failure policy did; else RATION_OK. */
static inline ration_status task_cause(const struct task *task)
{
    return task->status != RATION_OK ? task->status : task->result.cause;
}

#endif
