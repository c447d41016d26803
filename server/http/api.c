#include "handlers.h"
#include "members.h"
#include "server/core/log.h"
#include "json/json.h"

#include <inttypes.h>

/* ---- From the body to a group and its action ------------------------------------------------- */

static void add_cost(struct exchange *exchange, ration_cost cost, size_t whose)
{
    bytes_add(&exchange->costs, &cost, sizeof cost);
    bytes_add(&exchange->cost_members, &whose, sizeof whose);
    exchange->action.costs = (const void *)exchange->costs.at;
    exchange->action.cost_members = (const void *)exchange->cost_members.at;
    exchange->action.cost_count++;
    if (exchange->costs.failed || exchange->cost_members.failed)
        reply_error(exchange, 503, "out of memory");
}

/* `whose` counts the group's members from 1, and 0 stands for all. */
static void read_costs(struct exchange *exchange, const json_t *object, size_t whose)
{
    ration_operation operation = exchange->action.operation;
    int64_t cost = member_count(exchange, object, "cost", operation == RATION_SETTLE ? 0 : 1);
    if (cost >= 0 && operation != RATION_CLEAR)
        add_cost(exchange, (ration_cost){NULL, cost}, whose);
    json_t *costs = member(object, "costs");
    bool sound = costs == NULL || json_is_object(costs);
    for (void *each = json_object_iter(costs); each != NULL && sound;
         each = json_object_iter_next(costs, each)) {
        cost = whole_number(json_object_iter_value(each));
        sound = cost >= 0 && *json_object_iter_key(each) != '\0';
        add_cost(exchange, (ration_cost){json_object_iter_key(each), cost}, whose);
    }
    if (!sound)
        reply_error(exchange, 400,
                    "\"costs\" must have a whole number, from 0 to 10^15, for each of the "
                    "policy's units: {\"tokens\": 1200}");
}

static ration_request read_request(struct exchange *exchange, const json_t *object,
                                   ration_address *client)
{
    ration_request request = member_request(exchange, object, client);
    const char *tier = member_text(exchange, object, "tier");
    if (tier != NULL && !has_reply(exchange))
        succeeds(exchange,
                 ration_policy_tier(request.policy, tier, &request.policy, &exchange->error));
    return request;
}

/* Returns how many there are: those in "all", or the one that the body itself names. */
static size_t read_requests(struct exchange *exchange, ration_request *requests,
                            ration_address *clients)
{
    static const char *const singular[] = {"policy", "key", "client", "tier"};
    const json_t *all = member(exchange->members, "all");
    if (all == NULL || json_is_false(all)) {
        requests[0] = read_request(exchange, exchange->members, clients);
        return 1;
    }
    size_t count = json_array_size(all);
    if (count == 0 || count > RATION_MAX_REQUESTS)
        reply_error(
            exchange, 400,
            "\"all\" must be a list of 1 to %d objects, each with a \"policy\" and a \"key\"",
            RATION_MAX_REQUESTS);
    for (size_t i = 0; i < sizeof singular / sizeof *singular; i++)
        if (member(exchange->members, singular[i]) != NULL)
            reply_error(exchange, 400, "with \"all\", \"%s\" belongs in its objects", singular[i]);
    const char *names = strstr(exchange->route->members, "costs") != NULL
                            ? "policy, key, client, tier, cost, costs"
                            : "policy, key, client, tier";
    for (size_t i = 0; i < count && !has_reply(exchange); i++) {
        json_t *item = json_array_get(all, i);
        members_check(exchange, item, "\"all\"", names);
        requests[i] = read_request(exchange, item, &clients[i]);
        read_costs(exchange, item, i + 1);
    }
    return count;
}

static void read_flag(struct exchange *exchange, const char *name, uint32_t flag)
{
    const json_t *value = member(exchange->members, name);
    if (json_is_true(value))
        exchange->action.flags |= flag;
    else if (value != NULL && !json_is_false(value))
        reply_error(exchange, 400, "\"%s\" must be true or false", name);
}

/* Only a take waits. The other routes let it through, for clients that send the same members. */
static void read_wait(struct exchange *exchange, const json_t *wait)
{
    ration_action *action = &exchange->action;
    if (action->operation == RATION_TAKE)
        action->flags |= RATION_OWN_WAIT;
    double microseconds = json_is_number(wait) ? json_number_value(wait) * RATION_SECOND : -1;
    if (microseconds >= 0 && microseconds <= (double)RATION_MAX_DURATION)
        action->wait_us = (int64_t)microseconds;
    else if (whole_text(wait) == NULL)
        reply_error(exchange, 400,
                    "\"wait\" must be text such as \"5s\", or seconds from 0 to 2147483647");
    else if (ration_duration_parse(whole_text(wait), &action->wait_us, &exchange->error) !=
             RATION_OK)
        reply_error(exchange, 400, "\"wait\": %s", exchange->error.message);
}

static void read_receipt(struct exchange *exchange)
{
    ration_action *action = &exchange->action;
    const json_t *receipt = json_object_get(exchange->members, "receipt");
    /* A null is a receipt that got lost, and refunding by key in its place is not safe. */
    if (action->operation == RATION_GIVE_BACK && receipt == NULL)
        return;
    if (action->operation == RATION_GIVE_BACK && action->cost_count > 0)
        reply_error(exchange, 400,
                    "a receipt refunds all that its take paid, so a cost has no place beside it; "
                    "to change what was paid, use /v1/settle");
    action->receipt = whole_text(receipt);
    if (action->receipt == NULL)
        reply_error(exchange, 400, "\"receipt\" must be the text that a take returned");
    if (action->operation == RATION_SETTLE && action->cost_count == 0)
        reply_error(exchange, 400, "give the real figure in \"cost\" or \"costs\"");
}

/* Leaves no group if the request is for all keys of a policy, or for a network under all policies.
 * A null "policy" is a name that got lost, and must not widen a block. */
void api_read(struct exchange *exchange)
{
    const json_t *body = exchange->members;
    ration_operation operation = exchange->action.operation;
    if (operation == RATION_BLOCK)
        exchange->action.duration_us = member_duration(exchange);
    if (operation == RATION_CLEAR && json_is_true(member(body, "all")))
        return;
    if ((operation == RATION_BLOCK || operation == RATION_UNBLOCK) &&
        json_object_get(body, "policy") == NULL && member(body, "all") == NULL)
        return;
    if (operation == RATION_TAKE) {
        read_flag(exchange, "force", RATION_FORCE);
        read_flag(exchange, "receipt", RATION_RECEIPT);
    }
    ration_request requests[RATION_MAX_REQUESTS];
    ration_address clients[RATION_MAX_REQUESTS];
    size_t count = read_requests(exchange, requests, clients);
    read_costs(exchange, body, 0);
    if (member(body, "wait") != NULL)
        read_wait(exchange, member(body, "wait"));
    if (operation != RATION_TAKE && strstr(exchange->route->members, "receipt") != NULL)
        read_receipt(exchange);
    if (!has_reply(exchange))
        succeeds(exchange, ration_group_new(service.store, requests, count, &exchange->group,
                                            &exchange->error));
}

/* ---- Answers --------------------------------------------------------------------------------- */

static void log_block(const char *policy, const void *key, size_t key_len, int64_t ends_in_us)
{
    log_line(LOG_NOTICE, "blocked client=- policy=%s key=\"%s\" retry_after=%" PRId64, policy,
             PRINTABLE_BYTES(key, key_len), ration_seconds(ends_in_us));
}

static void clear_policy(struct exchange *exchange)
{
    const json_t *body = exchange->members;
    if (json_object_get(body, "key") != NULL || json_object_get(body, "client") != NULL)
        reply_error(exchange, 400,
                    "\"all\": true clears every key of the policy; send it, or one \"key\" or "
                    "\"client\"");
    const ration_policy *policy = member_policy(exchange, body);
    if (policy == NULL)
        reply_error(exchange, 400, "name the \"policy\" to clear");
    uint64_t keys;
    if (!has_reply(exchange) &&
        succeeds(exchange, ration_clear_policy(service.store, policy, &keys, &exchange->error)))
        reply_json(exchange, 200, json_of_clear_policy(keys));
}

static void block_or_unblock_network(struct exchange *exchange)
{
    const json_t *key = member(exchange->members, "key");
    const json_t *client = member(exchange->members, "client");
    const char *network = whole_text(key != NULL ? key : client);
    if (network == NULL || (key != NULL && client != NULL)) {
        reply_error(exchange, 400,
                    "without a \"policy\", send a network as \"key\" or an address as \"client\"");
        return;
    }
    size_t len = strlen(network);
    char client_key[RATION_TEXT_SIZE];
    ration_address address;
    if (client != NULL && ration_address_parse(network, len, &address, NULL) == RATION_OK) {
        len = ration_address_key(&address, 0, client_key);
        network = client_key;
    }
    json_t *json;
    int64_t ends_in_us;
    if (exchange->action.operation == RATION_UNBLOCK) {
        if (succeeds(exchange, json_ask_unblock(service.store, exchange->loaded->config, NULL,
                                                network, len, &json, &exchange->error)))
            reply_json(exchange, 200, json);
    } else if (succeeds(exchange, ration_block(service.store, NULL, network, len,
                                               exchange->action.duration_us, &ends_in_us,
                                               &exchange->error))) {
        log_block("*", network, len, ends_in_us);
        reply_json(exchange, 200, json_of_block(ends_in_us));
    }
}

void api_answer(struct exchange *exchange)
{
    ration_group *group = exchange->group;
    ration_operation operation = exchange->action.operation;
    if (group == NULL && operation == RATION_CLEAR) {
        clear_policy(exchange);
    } else if (group == NULL) {
        block_or_unblock_network(exchange);
    } else if (group->status != RATION_OK) {
        reply_failure(exchange, group->status, group->error.message);
    } else {
        for (size_t i = 0; operation == RATION_BLOCK && i < group->count; i++)
            log_block(ration_policy_describe(group->members[i]->policy)->name,
                      group->members[i]->key, group->members[i]->key_len, group->ends_in_us);
        bool refused = operation == RATION_TAKE && !group->result.accepted;
        reply_json(exchange, refused ? 429 : 200, json_of_group(group, &exchange->action));
        exchange->reply.has_limit_fields = operation == RATION_TAKE || operation == RATION_PEEK;
    }
}
