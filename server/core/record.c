#include "record.h"

#include "clock.h"
#include "failure.h"
#include "log.h"
#include "monitor.h"
#include "secret.h"
#include "top.h"

#include <inttypes.h>
#include <stdio.h>

static struct tally *tally_of(const struct task *task, const ration_policy *policy, size_t worker)
{
    return &task->loaded->meters[ration_policy_index(policy)]->tallies[worker];
}

void record_call(struct service *service, size_t worker, const struct task *task)
{
    if (task->count == 0 || is_mistake(task->status))
        return;
    monitor_note_take(service->monitor, task_cause(task));
    int64_t latency_us = monotonic_us() - task->called_at_us;
    for (size_t i = 0; i < task->count; i++)
        tally_latency(tally_of(task, task->requests[i].policy, worker), latency_us);
}

/* deploy/fail2ban.conf reads this form. The client comes before anything that a client wrote. */
static void log_key(enum log_kind kind, const char *event, const struct task *task,
                    const ration_request *request, int64_t retry_after_us)
{
    char client[RATION_TEXT_SIZE] = "-";
    if (task->match != NULL)
        ration_address_key(&task->match->client, 128, client);
    char key[SHORTENED_KEY_SIZE];
    log_line(kind, "%s client=%s policy=%s key=\"%s\" retry_after=%" PRId64, event, client,
             ration_policy_name(request->policy),
             secret_shorten(request->key, request->key_len, key), ration_seconds(retry_after_us));
}

static void record_refusal(struct service *service, const struct task *task,
                           const ration_request *request, const ration_result *result)
{
    if (!top_add(service->top, request, result, monotonic_us()))
        return;
    if (result->shadow_refused)
        log_key(LOG_REFUSAL, "shadow_refused", task, request, result->retry_after_us);
    else if (result->blocked)
        log_key(LOG_BLOCK, "blocked", task, request, result->retry_after_us);
    else
        log_key(LOG_REFUSAL, "refused", task, request, result->retry_after_us);
}

/* A take that found no room to wait was cancelled: then only the binding request was refused. */
static const ration_result *result_of(const struct task *task, size_t index)
{
    bool cancelled = task->operation == OP_CANCEL && index == task->result.binding_request;
    return cancelled ? &task->result : &task->results[index];
}

static enum counter outcome(const struct task *task, const ration_result *result)
{
    if (task->abandoned)
        return COUNT_ABANDONED;
    if (task->status != RATION_OK)
        return COUNT_FAILED;
    if (result->shadow_refused)
        return COUNT_SHADOW_REFUSED;
    if (!result->accepted)
        return COUNT_REFUSED;
    return task->result.accepted ? COUNT_ACCEPTED : COUNT_UNCHARGED;
}

static void record_take(struct service *service, size_t worker, const struct task *task)
{
    for (size_t i = 0; task->match != NULL && i < task->match->exempt_count; i++)
        tally_add(tally_of(task, task->match->exempt[i], worker), COUNT_EXEMPT, 1);
    for (size_t i = 0; i < task->count; i++) {
        const ration_result *result = result_of(task, i);
        struct tally *tally = tally_of(task, task->requests[i].policy, worker);
        enum counter ending = outcome(task, result);
        tally_add(tally, ending, 1);
        tally_add(tally, COUNT_DEGRADED, result->degraded);
        tally_add(tally, COUNT_PENALTIES, result->penalized);
        /* Nobody is to be banned for a failure of the store. */
        if ((ending == COUNT_REFUSED || ending == COUNT_SHADOW_REFUSED) && !result->degraded)
            record_refusal(service, task, &task->requests[i], result);
    }
}

void record_outcome(struct service *service, size_t worker, const struct task *task)
{
    if (is_mistake(task->status))
        return;
    /* Beside other policies, a shadow is skipped rather than waited for. That is no trouble. */
    if (task_cause(task) != RATION_OK && task_cause(task) != RATION_BUSY)
        log_line(LOG_TROUBLE, "%s", task->error.message);
    if (task->operation == OP_TAKE || task->operation == OP_CANCEL)
        record_take(service, worker, task);
    else if (task->operation == OP_BLOCK && task->status == RATION_OK)
        log_key(LOG_BLOCK, "blocked", task, task->requests, task->ends_in_us);
}
