/* Running an operation: on this thread, or through the queue. */
#include "addon.h"

/* takeAtOnce(store, terms, key, cost): the usual take, which needs no group. Returns false if the
 * store is busy. Otherwise it writes the result, and returns true or a degraded one's error. */
static napi_value take_at_once(napi_env env, const napi_value *args, ration_error *error)
{
    const struct store *store = read_external(env, args[0]);
    const struct terms *terms = read_memory(env, args[1]);
    struct request_room room;
    ration_result result, each[RATION_MAX_LIMITS];
    ration_request request = read_request(env, terms, args[2], &room);
    request.cost = read_integer(env, args[3]);
    request.flags = RATION_AT_ONCE;
    request.each = terms->rule_count > 1 ? each : NULL;
    ration_status status = ration_request_book(store->handle, &request, &result, error);
    if (status != RATION_OK)
        return status == RATION_BUSY ? new_bool(env, false) : NULL;
    write_result(first_row(env), &result, each, terms->rule_count);
    return result.degraded ? new_error(env, error) : new_bool(env, true);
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

/* `given` is what lib/actions.js makes. */
bool read_action(napi_env env, napi_value given, const ration_group *group, ration_action *action)
{
    napi_value named = property(env, given, "costs");
    size_t count = length_of(env, named) / 2;
    ration_cost *costs = calloc(count + 1, sizeof *costs);
    for (size_t i = 0; costs != NULL && i < count; i++)
        costs[i] = (ration_cost){read_bytes(env, element(env, named, 2 * i), NULL),
                                 read_integer(env, element(env, named, 2 * i + 1))};
    *action = (ration_action){
        .operation = (ration_operation)read_integer(env, property(env, given, "operation")),
        .flags = (uint32_t)read_integer(env, property(env, given, "flags")),
        .costs = costs,
        .cost_count = count,
    };
    if (action->operation <= RATION_PEEK) {
        action->wait_us = read_integer(env, property(env, given, "waitUs"));
        if (may_have_lease(group) && read_bool(env, property(env, given, "holdsLeases")))
            action->flags |= RATION_HOLD;
        return costs != NULL;
    }
    action->duration_us = read_integer(env, property(env, given, "durationUs"));
    action->receipt = read_bytes(env, property(env, given, "receipt"), NULL);
    action->http_status = (int)read_integer(env, property(env, given, "status"));
    action->headers = read_headers(env, property(env, given, "headers"), &action->header_count);
    return costs != NULL && action->headers != NULL;
}

void action_clear(const ration_action *action)
{
    free((void *)action->costs);
    free((void *)action->headers);
}

/* Node-API refuses most calls once a worker is being terminated. */
static bool is_terminating(void *env)
{
    napi_value global = NULL;
    napi_get_global(env, &global);
    return napi_strict_equals(env, global, global, &(bool){0}) != napi_ok;
}

/* run(group, action, isQueued): returns true once it is over. Without the queue it blocks for as
 * long as that takes. With it, it may return a promise instead. */
static napi_value run(napi_env env, const napi_value *args, ration_error *error)
{
    struct group *group = read_group(env, args[0]);
    ration_action action;
    napi_value over = NULL;
    bool is_read = read_action(env, args[1], group->handle, &action);
    if (is_read && read_bool(env, args[2])) {
        over = queue_submit(env, group, &action, error);
    } else if (is_read) {
        action.interrupted = is_terminating;
        action.context = env;
        group->handle->status = ration_group_run(group->handle, &action);
        over = new_bool(env, true);
    }
    action_clear(&action);
    return over;
}

/* cancel(group): cuts its wait short, if the queue still has it. */
static napi_value cancel(napi_env env, const napi_value *args, ration_error *error)
{
    struct group *group = read_group(env, args[0]);
    if (group->back != NULL)
        ration_queue_cancel(group->store->queue.handle, group->handle, 0);
    return args[0];
}

const struct function action_functions[] = {
    {"takeAtOnce", take_at_once},
    {"run", run},
    {"cancel", cancel},
    {0},
};
