#include "api.h"

#include "body.h"
#include "reply.h"
#include "json/json.h"

/* ---- Members --------------------------------------------------------------------------------- */

bool api_find_policy(const struct connection *connection, const char *name,
                     const ration_policy **policy, struct reply *reply)
{
    ration_error error;
    if (ration_config_policy(connection->loaded->config, name, policy, &error) == RATION_OK)
        return true;
    *reply = reply_error(MHD_HTTP_NOT_FOUND, "not_found", "%s", error.message);
    return false;
}

static bool read_policy(const struct connection *connection, const ration_policy **policy,
                        struct reply *reply)
{
    const char *name = whole_text(body_member(connection, "policy"));
    if (name == NULL)
        return reply_reject(reply, "\"policy\" must be the name of a policy, as a string");
    const char *tier = NULL;
    if (!api_find_policy(connection, name, policy, reply) ||
        !body_text(connection, "tier", &tier, reply))
        return false;
    ration_error error;
    return tier == NULL ||
           reply_unless_ok(reply, ration_policy_tier(*policy, tier, policy, &error), &error);
}

static bool read_key(const struct connection *connection, const ration_policy *policy,
                     ration_request *request, struct reply *reply)
{
    const json_t *key = body_member(connection, "key");
    size_t key_len = json_string_length(key);
    if (key_len == 0 || key_len > RATION_MAX_KEY_LEN)
        return reply_reject(reply, "\"key\" must be a string of 1 to %d bytes", RATION_MAX_KEY_LEN);
    *request = ration_policy_request(policy, json_string_value(key), key_len);
    return true;
}

/* The key, and unless one is named the tier, that /auth would give a request with only an address.
 */
static bool read_client(struct connection *connection, const ration_policy *policy,
                        const char *client, ration_request *request, struct reply *reply)
{
    if (body_member(connection, "key") != NULL)
        return reply_reject(reply, "send \"key\" or \"client\", not both");
    const char *recipe = ration_policy_key(policy);
    bool falls_back_on_address = strchr(recipe, ':') != NULL && strchr(recipe, '+') == NULL;
    if (strcmp(recipe, "ip") != 0 && !falls_back_on_address)
        return reply_reject(reply,
                            "this policy has key = %s, which \"client\" alone does not make; "
                            "send the key that /v1/explain shows",
                            recipe);
    ration_http_request visit = {.target = "/"};
    ration_error error;
    ration_status status = ration_address_parse(client, strlen(client), &visit.peer, &error);
    if (status == RATION_OK)
        status = ration_config_match(connection->loaded->config, policy, &visit, &connection->match,
                                     &error);
    if (!reply_unless_ok(reply, status, &error))
        return false;
    if (connection->match->count > 0 && ration_policy_tier_name(policy) == NULL)
        policy = connection->match->requests->policy;
    char *key = connection->arguments.client_key;
    *request = ration_policy_request(
        policy, key, ration_address_key(&visit.peer, ration_policy_ipv6_prefix(policy), key));
    return true;
}

bool api_read_key(struct connection *connection, struct reply *reply)
{
    const ration_policy *policy;
    const char *client = NULL;
    ration_request *request = &connection->arguments.request;
    if (!read_policy(connection, &policy, reply) ||
        !body_text(connection, "client", &client, reply))
        return false;
    if (client != NULL ? !read_client(connection, policy, client, request, reply)
                       : !read_key(connection, policy, request, reply))
        return false;
    request->each = connection->arguments.each;
    connection->task.requests = request;
    connection->task.count = 1;
    return true;
}

static bool read_unit_costs(json_t *costs, ration_cost named[RATION_MAX_LIMITS], size_t *count)
{
    if (!json_is_object(costs) || json_object_size(costs) > RATION_MAX_LIMITS)
        return false;
    for (void *member = json_object_iter(costs); member != NULL;
         member = json_object_iter_next(costs, member)) {
        int64_t cost = whole_number(json_object_iter_value(member));
        if (cost < 0)
            return false;
        named[(*count)++] = (ration_cost){json_object_iter_key(member), cost};
    }
    return true;
}

static bool read_costs(struct connection *connection, int64_t least, struct reply *reply)
{
    struct arguments *arguments = &connection->arguments;
    if (!body_count(connection, "cost", least, &arguments->request.cost, reply))
        return false;
    json_t *costs = body_member(connection, "costs");
    ration_cost named[RATION_MAX_LIMITS];
    size_t count = 0;
    if (costs != NULL && !read_unit_costs(costs, named, &count))
        return reply_reject(reply,
                            "\"costs\" must have a whole number, from 0 to 10^15, for each of "
                            "the policy's units: {\"tokens\": 1200}");
    ration_error error;
    return reply_unless_ok(
        reply,
        ration_request_set_costs(&arguments->request, named, count, arguments->costs, &error),
        &error);
}

static bool has_costs(const struct connection *connection)
{
    return body_member(connection, "cost") != NULL || body_member(connection, "costs") != NULL;
}

static bool read_receipt(struct connection *connection, struct reply *reply)
{
    const char *text = whole_text(body_member(connection, "receipt"));
    if (text == NULL)
        return reply_reject(reply, "\"receipt\" must be the text that a take returned");
    struct arguments *arguments = &connection->arguments;
    arguments->request.receipt = &arguments->receipt;
    ration_error error;
    return reply_unless_ok(reply, ration_receipt_parse(text, &arguments->receipt, &error), &error);
}

/* ---- Routes ---------------------------------------------------------------------------------- */

/* Callers of a policy with a lease release every take, even in a tier that has none. */
static bool needs_receipt(const struct connection *connection, const ration_request *request)
{
    ration_request base = {.policy =
                               connection->loaded->policies[ration_policy_index(request->policy)]};
    return ration_request_lease_us(request) != 0 || ration_request_lease_us(&base) != 0;
}

bool api_read_take(struct connection *connection, struct reply *reply)
{
    bool force = false;
    bool wants_receipt = false;
    if (!api_read_key(connection, reply) || !read_costs(connection, 1, reply) ||
        !body_flag(connection, "force", &force, reply) ||
        !body_flag(connection, "receipt", &wants_receipt, reply))
        return false;
    ration_request *request = &connection->arguments.request;
    if (force)
        request->flags |= RATION_FORCE;
    connection->arguments.receipt = (ration_receipt){0};
    if (wants_receipt || needs_receipt(connection, request))
        request->receipt = &connection->arguments.receipt;
    return true;
}

bool api_read_peek(struct connection *connection, struct reply *reply)
{
    if (!api_read_key(connection, reply))
        return false;
    connection->arguments.request.wait_us = 0;
    return read_costs(connection, 1, reply);
}

bool api_read_give_back(struct connection *connection, struct reply *reply)
{
    if (!api_read_key(connection, reply))
        return false;
    /* A null is a receipt that got lost, and refunding by key in its place is not safe. */
    if (json_object_get(connection->json, "receipt") == NULL)
        return read_costs(connection, 1, reply);
    if (has_costs(connection))
        return reply_reject(reply, "a receipt refunds all that its take paid, so a cost has no "
                                   "place beside it; to change what was paid, use /v1/settle");
    return read_receipt(connection, reply);
}

bool api_read_settle(struct connection *connection, struct reply *reply)
{
    if (!api_read_key(connection, reply) || !read_receipt(connection, reply))
        return false;
    if (!has_costs(connection))
        return reply_reject(reply, "give the real figure in \"cost\" or \"costs\"");
    connection->arguments.request.cost = RATION_UNCHANGED;
    return read_costs(connection, 0, reply);
}

bool api_read_lease(struct connection *connection, struct reply *reply)
{
    return api_read_key(connection, reply) && read_receipt(connection, reply);
}

bool api_read_clear(struct connection *connection, struct reply *reply)
{
    bool all = false;
    if (!body_flag(connection, "all", &all, reply))
        return false;
    if (!all)
        return api_read_key(connection, reply);
    if (json_object_get(connection->json, "key") != NULL ||
        json_object_get(connection->json, "client") != NULL)
        return reply_reject(
            reply, "\"all\" clears every key of the policy; send it, or one \"key\" or \"client\"");
    connection->task.operation = OP_CLEAR_POLICY;
    return read_policy(connection, &connection->task.policy, reply);
}

bool api_read_block(struct connection *connection, struct reply *reply)
{
    if (!api_read_key(connection, reply))
        return false;
    const json_t *duration = body_member(connection, "duration");
    const char *text = whole_text(duration);
    ration_error error;
    if (text != NULL)
        return reply_unless_ok(
            reply, ration_duration_parse(text, &connection->task.duration_us, &error), &error);
    int64_t seconds = whole_number(duration);
    if (seconds < 1 || seconds > RATION_MAX_DURATION / RATION_SECOND)
        return reply_reject(reply, "\"duration\" must be text such as \"10m\", or whole seconds "
                                   "from 1 to 2147483647");
    connection->task.duration_us = seconds * RATION_SECOND;
    return true;
}

static struct reply answer_result(const struct connection *connection)
{
    const struct task *task = &connection->task;
    bool refused = task->operation != OP_PEEK && !task->result.accepted;
    struct reply reply = reply_json(refused ? MHD_HTTP_TOO_MANY_REQUESTS : MHD_HTTP_OK,
                                    json_of_result(task->requests, &task->result, &task->error));
    reply_add_limit_headers(&reply, connection);
    return reply;
}

struct reply api_answer(struct connection *connection)
{
    const struct task *task = &connection->task;
    if (task->status != RATION_OK)
        return reply_failure(task->status, &task->error);
    switch (task->operation) {
    case OP_GIVE_BACK:
        return reply_json(MHD_HTTP_OK, json_of_give_back(task->found));
    case OP_SETTLE:
        return reply_json(MHD_HTTP_OK, json_of_settle(task->found));
    case OP_RELEASE:
        return reply_json(MHD_HTTP_OK, json_of_release(task->found));
    case OP_EXTEND:
        return reply_json(MHD_HTTP_OK, json_of_extend(task->found));
    case OP_CLEAR:
        return reply_json(MHD_HTTP_OK, json_of_forget(task->found));
    case OP_CLEAR_POLICY:
        return reply_json(MHD_HTTP_OK, json_of_clear_policy(task->keys_cleared));
    case OP_BLOCK:
        return reply_json(MHD_HTTP_OK, json_of_block(task->ends_in_us));
    case OP_UNBLOCK:
        return reply_json(MHD_HTTP_OK, json_of_unblock(task->found));
    default:
        return answer_result(connection);
    }
}
