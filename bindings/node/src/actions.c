/* Running a group's operations: on this thread, through the queue, or as a batch. */
#include <stdlib.h>

#include "exports.h"
#include "groups.h"
#include "job.h"
#include "queue.h"
#include "store.h"
#include "terms.h"

/* takeAtOnce(store, terms.memory, key, cost): the usual take, which needs no group. Returns true or
 * a degraded result's message once the figures are written, and undefined if the store is busy. */
static napi_value take_at_once(napi_env env, napi_callback_info info)
{
    napi_value at[4];
    void *figures;
    napi_get_cb_info(env, info, &(size_t){4}, at, NULL, &figures);
    const struct terms *terms = read_memory(env, at[1]);
    char key[KEY_SIZE];
    ration_limit limits[RATION_MAX_LIMITS];
    ration_result each[RATION_MAX_LIMITS];
    ration_request request = terms_request(terms, key, read_key(env, at[2], key), limits);
    request.cost = read_integer(env, at[3]);
    request.flags = RATION_AT_ONCE;
    request.each = terms->rule_count > 1 ? each : NULL;

    ration_result result;
    ration_error error;
    ration_status status = ration_request_book(read_store(env, at[0]), &request, &result, &error);
    if (status == RATION_BUSY || !succeeded(env, status, &error))
        return NULL;
    figures_write(figures, &result, each, terms->rule_count);
    return result.degraded ? new_text(env, error.message) : new_bool(env, true);
}

/* An override may yet put a key in a tier that has a lease. */
static bool may_have_lease(const ration_group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        const ration_policy *policy = group->members[i]->policy;
        if (policy != NULL && ration_policy_describe(policy)->needs & RATION_NEEDS_END)
            return true;
    }
    return group->lease_us != 0;
}

static void action_clear(const ration_action *action)
{
    free((void *)action->costs);
    free((void *)action->headers);
}

/* Reads what lib/actions.js makes. It throws if it fails. Either way, clear the action. */
static bool read_action(napi_env env, napi_value given, const ration_group *group,
                        ration_action *action)
{
    napi_value named = property(env, given, "costs");
    size_t count = length_of(env, named) / 2;
    ration_cost *costs = allocate(env, count, sizeof *costs);
    for (size_t i = 0; costs != NULL && i < count; i++)
        costs[i] = (ration_cost){read_bytes(env, element(env, named, 2 * i), NULL),
                                 read_integer(env, element(env, named, 2 * i + 1))};
    *action = (ration_action){
        .operation = (ration_operation)read_integer(env, property(env, given, "operation")),
        .flags = (uint32_t)read_integer(env, property(env, given, "flags")),
        .costs = costs,
        .cost_count = count,
    };
    if (group == NULL || costs == NULL)
        return false;
    int64_t duration_us = read_integer(env, property(env, given, "durationUs"));
    if (action->operation <= RATION_PEEK) {
        action->wait_us = duration_us;
        if (read_bool(env, property(env, given, "holdsLeases")) && may_have_lease(group))
            action->flags |= RATION_HOLD;
        return true;
    }
    action->duration_us = duration_us;
    action->receipt = read_bytes(env, property(env, given, "receipt"), NULL);
    action->http_status = (int)read_integer(env, property(env, given, "status"));
    action->headers = read_headers(env, property(env, given, "headers"), &action->header_count);
    return action->headers != NULL;
}

/* Node-API refuses most calls once a worker is being terminated. */
static bool is_terminating(void *env)
{
    napi_value global = NULL;
    napi_get_global(env, &global);
    return napi_strict_equals(env, global, global, &(bool){0}) != napi_ok;
}

/* run(store, slot, action): blocks for as long as it takes. */
static napi_value run(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    ration_group *group = read_group(env, arguments.at[0], arguments.at[1]);
    ration_action action;
    if (read_action(env, arguments.at[2], group, &action)) {
        action.interrupted = is_terminating;
        action.context = env;
        group->status = ration_group_run(group, &action);
    }
    action_clear(&action);
    return NULL;
}

/* submit(store, slot, action, wake): whether it is over. If not, next() will give its slot, and
 * the loop stays alive until rest(). */
static napi_value submit(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    struct store *store = read_external(env, arguments.at[0]);
    if (store->queue == NULL)
        store->queue = queue_open(env, store->handle, arguments.at[3]);
    if (store->queue == NULL)
        return NULL;
    ration_group *group = read_group(env, arguments.at[0], arguments.at[1]);
    ration_action action;
    bool is_over = !read_action(env, arguments.at[2], group, &action) ||
                   ration_queue_submit(store->queue->handle, group, &action);
    action_clear(&action);
    if (!is_over)
        napi_ref_threadsafe_function(env, store->queue->wake);
    return new_bool(env, is_over);
}

static struct queue *queue_of(napi_env env, napi_value store)
{
    return ((struct store *)read_external(env, store))->queue;
}

/* next(store): the slot of a group that has come back, or undefined. */
static napi_value next(napi_env env, napi_callback_info info)
{
    ration_group *group = ration_queue_next(queue_of(env, arguments_of(env, info).at[0])->handle);
    return group != NULL ? new_number(env, (double)(size_t)group->context) : NULL;
}

/* rest(store) */
static napi_value rest(napi_env env, napi_callback_info info)
{
    napi_unref_threadsafe_function(env, queue_of(env, arguments_of(env, info).at[0])->wake);
    return NULL;
}

/* cancel(store, slot): of a group that was submitted and has not come back. */
static napi_value cancel(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    ration_queue_cancel(queue_of(env, arguments.at[0])->handle,
                        read_group(env, arguments.at[0], arguments.at[1]), 0);
    return NULL;
}

struct batch {
    struct job job;
    size_t count;
    ration_group **groups;
    ration_action actions[];
};

static ration_status run_batch(struct job *job)
{
    struct batch *self = (struct batch *)job;
    ration_group_run_batch(self->groups, self->actions, self->count);
    return RATION_OK;
}

static napi_value answer_batch(napi_env env, struct job *job)
{
    return new_bool(env, true);
}

static void clear_batch(struct job *job)
{
    struct batch *self = (struct batch *)job;
    for (size_t i = 0; i < self->count; i++)
        action_clear(&self->actions[i]);
}

/* batch(store, slots, actions): a promise. The queue would not keep their order. */
static napi_value batch(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    size_t count = length_of(env, arguments.at[1]);
    struct batch *self =
        allocate(env, 1, sizeof *self + count * (sizeof(ration_action) + sizeof(void *)));
    if (self == NULL)
        return NULL;
    self->job = (struct job){.run = run_batch, .answer = answer_batch, .clear = clear_batch};
    self->count = count;
    self->groups = (ration_group **)(self->actions + count);
    for (size_t i = 0; i < count; i++) {
        self->groups[i] = read_group(env, arguments.at[0], element(env, arguments.at[1], i));
        if (!read_action(env, element(env, arguments.at[2], i), self->groups[i],
                         &self->actions[i])) {
            clear_batch(&self->job);
            free(self);
            return NULL;
        }
    }
    return job_start(env, &self->job, &arguments);
}

void actions_export(napi_env env, napi_value exports, struct figures *figures)
{
    export_function(env, exports, "takeAtOnce", take_at_once, figures);
    export_function(env, exports, "run", run, NULL);
    export_function(env, exports, "submit", submit, NULL);
    export_function(env, exports, "next", next, NULL);
    export_function(env, exports, "rest", rest, NULL);
    export_function(env, exports, "cancel", cancel, NULL);
    export_function(env, exports, "batch", batch, NULL);
}
