#include "api.h"

#include "admin.h"
#include "body.h"
#include "reply.h"
#include "json/json.h"

/* ---- Members --------------------------------------------------------------------------------- */

static void add_cost(struct exchange *exchange, ration_cost cost, size_t member)
{
    bytes_add(&exchange->costs, &cost, sizeof cost);
    bytes_add(&exchange->cost_members, &member, sizeof member);
    exchange->action.cost_members = (const void *)exchange->cost_members.at;
    exchange->action.costs = (const void *)exchange->costs.at;
    exchange->action.cost_count = exchange->costs.len / sizeof cost;
}

/* `member` counts from 1, and 0 stands for all. */
static bool read_costs(struct exchange *exchange, const json_t *object, size_t member,
                       struct reply *reply)
{
    ration_operation operation = exchange->action.operation;
    int64_t cost = -1;
    if (!body_count(object, "cost", operation == RATION_SETTLE ? 0 : 1, &cost, reply))
        return false;
    if (cost >= 0 && operation != RATION_CLEAR)
        add_cost(exchange, (ration_cost){NULL, cost}, member);
    json_t *costs = body_member(object, "costs");
    bool sound = costs == NULL || json_is_object(costs);
    for (void *each = json_object_iter(costs); each != NULL && sound;
         each = json_object_iter_next(costs, each)) {
        cost = whole_number(json_object_iter_value(each));
        sound = cost >= 0 && *json_object_iter_key(each) != '\0';
        add_cost(exchange, (ration_cost){json_object_iter_key(each), cost}, member);
    }
    if (!sound)
        return reply_reject(reply,
                            "\"costs\" must have a whole number, from 0 to 10^15, for each of "
                            "the policy's units: {\"tokens\": 1200}");
    if (!exchange->costs.failed && !exchange->cost_members.failed)
        return true;
    *reply = reply_error(HTTP_STATUS_SERVICE_UNAVAILABLE, "no_memory", "out of memory");
    return false;
}

static bool read_request(const struct exchange *exchange, const json_t *object,
                         ration_request *request, ration_address *client, struct reply *reply)
{
    const char *tier = NULL;
    ration_error error;
    return body_request(exchange, object, request, client, reply) &&
           body_text(object, "tier", &tier, reply) &&
           (tier == NULL ||
            reply_unless_ok(reply,
                            ration_policy_tier(request->policy, tier, &request->policy, &error),
                            &error));
}

static bool read_all(struct exchange *exchange, const json_t *all, ration_request *requests,
                     ration_address *clients, struct reply *reply)
{
    static const char *const singular[] = {"policy", "key", "client", "tier"};
    if (json_array_size(all) == 0 || json_array_size(all) > RATION_MAX_REQUESTS)
        return reply_reject(reply,
                            "\"all\" must be a list of 1 to %d objects, each with a "
                            "\"policy\" and a \"key\"",
                            RATION_MAX_REQUESTS);
    for (size_t i = 0; i < sizeof singular / sizeof *singular; i++)
        if (body_member(exchange->json, singular[i]) != NULL)
            return reply_reject(reply, "with \"all\", \"%s\" belongs in its objects", singular[i]);
    const char *members = strstr(exchange->route->members, "costs") != NULL
                              ? "policy, key, client, tier, cost, costs"
                              : "policy, key, client, tier";
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *item = json_array_get(all, i);
        if (!body_check_names(item, "\"all\"", members, reply) ||
            !read_request(exchange, item, &requests[i], &clients[i], reply) ||
            !read_costs(exchange, item, i + 1, reply))
            return false;
    }
    return true;
}

/* Only a take waits. The other routes let it through, for clients that send the same members. */
static bool read_wait(struct exchange *exchange, struct reply *reply)
{
    const json_t *wait = body_member(exchange->json, "wait");
    int64_t *wait_us = &exchange->action.wait_us;
    if (wait == NULL)
        return true;
    if (exchange->action.operation == RATION_TAKE)
        exchange->action.flags |= RATION_OWN_WAIT;
    ration_error error;
    if (whole_text(wait) != NULL)
        return ration_duration_parse(whole_text(wait), wait_us, &error) == RATION_OK ||
               reply_reject(reply, "\"wait\": %s", error.message);
    double microseconds = json_is_number(wait) ? json_number_value(wait) * RATION_SECOND : -1;
    if (microseconds < 0 || microseconds > (double)RATION_MAX_DURATION)
        return reply_reject(reply, "\"wait\" must be text such as \"5s\", or seconds from 0 to "
                                   "2147483647");
    *wait_us = (int64_t)microseconds;
    return true;
}

static bool read_receipt(struct exchange *exchange, struct reply *reply)
{
    exchange->action.receipt = whole_text(body_member(exchange->json, "receipt"));
    return exchange->action.receipt != NULL ||
           reply_reject(reply, "\"receipt\" must be the text that a take returned");
}

/* ---- Routes ---------------------------------------------------------------------------------- */

bool api_read_keys(struct exchange *exchange, struct reply *reply)
{
    ration_request requests[RATION_MAX_REQUESTS];
    ration_address clients[RATION_MAX_REQUESTS];
    const json_t *all = body_member(exchange->json, "all");
    if (json_is_false(all))
        all = NULL;
    if (all != NULL ? !read_all(exchange, all, requests, clients, reply)
                    : !read_request(exchange, exchange->json, requests, clients, reply))
        return false;
    ration_error error;
    return read_costs(exchange, exchange->json, 0, reply) && read_wait(exchange, reply) &&
           reply_unless_ok(reply,
                           ration_group_new(exchange->service->store, requests,
                                            all != NULL ? json_array_size(all) : 1,
                                            &exchange->group, &error),
                           &error);
}

bool api_read_take(struct exchange *exchange, struct reply *reply)
{
    bool force = false;
    bool wants_receipt = false;
    if (!body_flag(exchange->json, "force", &force, reply) ||
        !body_flag(exchange->json, "receipt", &wants_receipt, reply))
        return false;
    exchange->action.flags = (force ? RATION_FORCE : 0) | (wants_receipt ? RATION_RECEIPT : 0);
    return api_read_keys(exchange, reply);
}

bool api_read_give_back(struct exchange *exchange, struct reply *reply)
{
    if (!api_read_keys(exchange, reply))
        return false;
    /* A null is a receipt that got lost, and refunding by key in its place is not safe. */
    if (json_object_get(exchange->json, "receipt") == NULL)
        return true;
    if (exchange->action.cost_count > 0)
        return reply_reject(reply, "a receipt refunds all that its take paid, so a cost has no "
                                   "place beside it; to change what was paid, use /v1/settle");
    return read_receipt(exchange, reply);
}

bool api_read_settle(struct exchange *exchange, struct reply *reply)
{
    return api_read_lease(exchange, reply) &&
           (exchange->action.cost_count > 0 ||
            reply_reject(reply, "give the real figure in \"cost\" or \"costs\""));
}

bool api_read_lease(struct exchange *exchange, struct reply *reply)
{
    return api_read_keys(exchange, reply) && read_receipt(exchange, reply);
}

bool api_read_clear(struct exchange *exchange, struct reply *reply)
{
    const json_t *body = exchange->json;
    if (!json_is_true(json_object_get(body, "all")))
        return api_read_keys(exchange, reply);
    return (json_object_get(body, "key") == NULL && json_object_get(body, "client") == NULL) ||
           reply_reject(reply, "\"all\": true clears every key of the policy; send it, or one "
                               "\"key\" or \"client\"");
}

bool api_read_block(struct exchange *exchange, struct reply *reply)
{
    const json_t *body = exchange->json;
    if (exchange->action.operation == RATION_BLOCK &&
        !body_duration(body, &exchange->action.duration_us, reply))
        return false;
    /* A null is a name that got lost, and must not widen the block. */
    return (json_object_get(body, "policy") == NULL && body_member(body, "all") == NULL) ||
           api_read_keys(exchange, reply);
}

struct reply api_answer(struct exchange *exchange)
{
    ration_group *group = exchange->group;
    ration_operation operation = exchange->action.operation;
    if (group == NULL)
        return operation == RATION_CLEAR ? admin_clear_policy(exchange)
                                         : admin_block_network(exchange);
    if (group->status != RATION_OK)
        return reply_failure(&group->error);
    for (size_t i = 0; operation == RATION_BLOCK && i < group->count; i++)
        admin_log_block(ration_policy_describe(group->members[i]->policy)->name,
                        group->members[i]->key, group->members[i]->key_len, group->ends_in_us);
    bool refused = operation == RATION_TAKE && !group->result.accepted;
    struct reply reply = reply_json(refused ? HTTP_STATUS_TOO_MANY_REQUESTS : HTTP_STATUS_OK,
                                    json_of_group(group, &exchange->action));
    reply.has_limit_fields = operation == RATION_TAKE || operation == RATION_PEEK;
    return reply;
}
