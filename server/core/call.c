#include "call.h"

#include "failure.h"

#include <stdlib.h>

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool store_is_local(const ration_store *store)
{
    const char *name = ration_store_name(store);
    return starts_with(name, "file:") || starts_with(name, "memory:");
}

static ration_status take_stock(ration_store *store, struct task *task)
{
    const struct loaded_config *loaded = task->loaded;
    task->has_stats = store_is_local(store);
    if (task->has_stats && ration_measure(store, &task->stats, &task->error) != RATION_OK)
        return task->error.status;
    task->live_keys = calloc(loaded->policy_count, sizeof *task->live_keys);
    if (task->live_keys == NULL)
        return failure(&task->error, RATION_NO_MEMORY, "out of memory");
    return ration_count_keys(store, loaded->policies, loaded->policy_count, task->live_keys,
                             &task->error);
}

static ration_status call(ration_store *store, struct task *task)
{
    const ration_request *request = task->requests;
    ration_error *error = &task->error;
    switch (task->operation) {
    case OP_TAKE:
        return ration_turn_step(store, task->requests, task->count, &task->turn, &task->result,
                                task->results, error);
    case OP_CANCEL:
        return ration_turn_cancel(store, task->requests, task->count, &task->turn, &task->result,
                                  error);
    case OP_PEEK:
        return ration_request_peek(store, request, &task->result, error);
    case OP_GIVE_BACK:
        return ration_request_give_back(store, request, &task->found, error);
    case OP_SETTLE:
        return ration_request_settle(store, request, &task->found, error);
    case OP_RELEASE:
        return ration_request_release(store, request, &task->found, error);
    case OP_EXTEND:
        return ration_request_extend(store, request, &task->found, error);
    case OP_CLEAR:
        return ration_request_forget(store, request, &task->found, error);
    case OP_BLOCK:
        return ration_block(store, request->policy, request->key, request->key_len,
                            task->duration_us, &task->ends_in_us, error);
    case OP_UNBLOCK:
        return ration_unblock(store, request->policy, request->key, request->key_len, &task->found,
                              error);
    case OP_CLEAR_POLICY:
        return ration_clear_policy(store, task->policy, &task->keys_cleared, error);
    case OP_LIST_BLOCKS:
        return ration_list_blocks(store, task->policy, task->visit_block, task->visit_context,
                                  error);
    case OP_STATS:
        return take_stock(store, task);
    case OP_RESIZE:
        if (ration_resize(store, task->new_keys, task->new_log_space, error) != RATION_OK)
            return error->status;
        return take_stock(store, task);
    case OP_AWAIT_PROBE:
    case OP_AWAIT_SURVEY:
        break;
    }
    return RATION_OK;
}

/* Only takes and peeks can decline to wait. For the rest, a peek finds out whether they would. */
static bool would_wait(ration_store *store, const struct task *task)
{
    static const int64_t ones[RATION_MAX_LIMITS] = {1, 1, 1, 1, 1, 1, 1, 1};
    for (size_t i = 0; i < task->count; i++) {
        const ration_request *request = &task->requests[i];
        ration_request peek =
            ration_policy_request(request->policy, request->key, request->key_len);
        peek.costs = ones;
        peek.flags = RATION_AT_ONCE;
        ration_result unused;
        if (ration_request_peek(store, &peek, &unused, NULL) == RATION_BUSY)
            return true;
    }
    return false;
}

enum attempt call_at_once(ration_store *store, struct task *task)
{
    bool has_nothing_to_cancel = task->operation == OP_CANCEL && !task->result.accepted;
    if (task->operation != OP_TAKE && task->operation != OP_PEEK && !has_nothing_to_cancel)
        return would_wait(store, task) ? ATTEMPT_BUSY : ATTEMPT_DEFERRED;
    for (size_t i = 0; i < task->count; i++)
        task->requests[i].flags |= RATION_AT_ONCE;
    task->status = call(store, task);
    for (size_t i = 0; i < task->count; i++)
        task->requests[i].flags &= ~RATION_AT_ONCE;
    return task->status == RATION_BUSY ? ATTEMPT_BUSY : ATTEMPT_ANSWERED;
}

bool call_is_batchable(const struct task *task)
{
    return task->operation == OP_TAKE && task->count == 1 && task->requests->wait_us == 0;
}

/* A batch explains only its first failure, which may be of another kind than this task's. */
static void explain(ration_store *store, struct task *task, const ration_error *first)
{
    ration_status cause = task_cause(task);
    if (is_mistake(cause)) /* It never reaches the store, so repeating it just fetches a message. */
        task->status = call(store, task);
    else if (cause == first->status)
        task->error = *first;
    else
        failure_describe(&task->error, cause, "%s: the take failed: %s", ration_store_name(store),
                         ration_status_name(cause));
}

static void call_batch(ration_store *store, struct task *const *tasks, size_t count)
{
    ration_request requests[CALL_MAX_BATCH] = {0};
    ration_result results[CALL_MAX_BATCH];
    ration_status statuses[CALL_MAX_BATCH];
    ration_error first = {.status = RATION_OK};
    for (size_t i = 0; i < count; i++)
        requests[i] = *tasks[i]->requests;
    bool all_answered =
        ration_take_batch(store, requests, count, results, statuses, &first) == RATION_OK;

    for (size_t i = 0; i < count; i++) {
        struct task *task = tasks[i];
        task->status = all_answered ? RATION_OK : statuses[i];
        task->result = task->results[0] = results[i];
        if (task_cause(task) != RATION_OK)
            explain(store, task, &first);
    }
}

void call_store(ration_store *store, struct task *const *tasks, size_t count)
{
    if (count > 1)
        call_batch(store, tasks, count);
    else
        tasks[0]->status = call(store, tasks[0]);
}

void call_skip(ration_store *store, struct task *task, ration_status status, const char *message)
{
    task->status = failure(&task->error, status, "%s", message);
    task->turn.sleep_us = 0;
    if (task->operation == OP_TAKE)
        task->status = ration_take_failed(store, task->requests, task->count, &task->result,
                                          task->results, &task->error);
}
