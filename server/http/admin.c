#include "admin.h"

#include "body.h"
#include "reply.h"
#include "server/core/log.h"
#include "json/json.h"

#include <inttypes.h>

#define MAX_LISTED 10000
#define MAX_VISIT_HEADERS 100

/* Consumes `json`. */
static struct reply reply_after(ration_status status, json_t *json, const ration_error *error)
{
    if (status == RATION_OK)
        return reply_json(HTTP_STATUS_OK, json);
    json_decref(json);
    if (!is_mistake(status))
        log_line(LOG_TROUBLE, "%s", error->message);
    return reply_failure(error);
}

/* ---- Blocks and tiers ------------------------------------------------------------------------ */

static struct reply list(const struct exchange *exchange,
                         ration_status (*ask)(ration_store *, const ration_policy *, size_t,
                                              json_t **, ration_error *))
{
    const ration_policy *policy = NULL;
    struct reply reply;
    if (!body_policy(exchange, exchange->json, &policy, &reply))
        return reply;
    json_t *json;
    ration_error error;
    ration_status status = ask(exchange->service->store, policy, MAX_LISTED, &json, &error);
    return reply_after(status, json, &error);
}

struct reply admin_blocks(struct exchange *exchange)
{
    return list(exchange, json_ask_blocks);
}

struct reply admin_tiers(struct exchange *exchange)
{
    return list(exchange, json_ask_overrides);
}

void admin_log_block(const char *policy, const void *key, size_t key_len, int64_t ends_in_us)
{
    log_line(LOG_NOTICE, "blocked client=- policy=%s key=\"%s\" retry_after=%" PRId64, policy,
             PRINTABLE_BYTES(key, key_len), ration_seconds(ends_in_us));
}

struct reply admin_block_network(struct exchange *exchange)
{
    const json_t *key = body_member(exchange->json, "key");
    const json_t *client = body_member(exchange->json, "client");
    const char *network = whole_text(key != NULL ? key : client);
    if (network == NULL || (key != NULL && client != NULL))
        return reply_error(HTTP_STATUS_BAD_REQUEST, "invalid",
                           "without a \"policy\", send a network as \"key\" or an address as "
                           "\"client\"");
    ration_store *store = exchange->service->store;
    ration_error error;
    char client_key[RATION_TEXT_SIZE];
    ration_address address;
    if (client != NULL &&
        ration_address_parse(network, strlen(network), &address, NULL) == RATION_OK) {
        ration_address_key(&address, 0, client_key);
        network = client_key;
    }
    if (exchange->action.operation == RATION_UNBLOCK) {
        json_t *json;
        ration_status status = json_ask_unblock(store, exchange->loaded->config, NULL, network,
                                                strlen(network), &json, &error);
        return reply_after(status, json, &error);
    }
    int64_t ends_in_us = 0;
    ration_status status = ration_block(store, NULL, network, strlen(network),
                                        exchange->action.duration_us, &ends_in_us, &error);
    if (status == RATION_OK)
        admin_log_block("*", network, strlen(network), ends_in_us);
    return reply_after(status, json_of_block(ends_in_us), &error);
}

static bool read_tier(const json_t *body, const char **tier, int64_t *duration_us,
                      struct reply *reply)
{
    if (json_object_get(body, "tier") == NULL)
        return reply_reject(reply,
                            "\"tier\" is missing; name one, or send null to end an override");
    return body_text(body, "tier", tier, reply) &&
           (*tier == NULL || body_duration(body, duration_us, reply));
}

struct reply admin_tier(struct exchange *exchange)
{
    ration_request request;
    ration_address client;
    const char *tier = NULL;
    int64_t duration_us = 0;
    struct reply reply;
    ration_error error;
    ration_group *group; /* which makes a client's key */
    if (!body_request(exchange, exchange->json, &request, &client, &reply) ||
        !read_tier(exchange->json, &tier, &duration_us, &reply) ||
        !reply_unless_ok(&reply, ration_group_new(NULL, &request, 1, &group, &error), &error))
        return reply;
    bool existed = false;
    ration_status status =
        ration_override_tier(exchange->service->store, request.policy, group->members[0]->key,
                             group->members[0]->key_len, tier, duration_us, &existed, &error);
    ration_group_free(group);
    return reply_after(status, json_of_override(tier, duration_us, existed), &error);
}

/* ---- The store ------------------------------------------------------------------------------- */

struct reply admin_clear_policy(struct exchange *exchange)
{
    const ration_policy *policy = NULL;
    struct reply reply;
    if (!body_policy(exchange, exchange->json, &policy, &reply))
        return reply;
    if (policy == NULL)
        return reply_error(HTTP_STATUS_BAD_REQUEST, "invalid", "name the \"policy\" to clear");
    uint64_t keys = 0;
    ration_error error;
    ration_status status = ration_clear_policy(exchange->service->store, policy, &keys, &error);
    return reply_after(status, json_of_clear_policy(keys), &error);
}

struct reply admin_stats(struct exchange *exchange)
{
    json_t *json;
    ration_error error;
    ration_status status =
        json_ask_stats(exchange->service->store, exchange->loaded->config, &json, &error);
    return reply_after(status, json, &error);
}

static bool read_log_space(const json_t *body, uint64_t *size, struct reply *reply)
{
    const json_t *value = body_member(body, "log_space");
    ration_error error;
    if (value == NULL)
        return true;
    if (whole_text(value) != NULL)
        return reply_unless_ok(reply, ration_size_parse(whole_text(value), size, &error), &error);
    *size = (uint64_t)whole_number(value);
    return whole_number(value) > 0 ||
           reply_reject(reply, "\"log_space\" must be text such as \"64M\", or a number of bytes");
}

struct reply admin_resize(struct exchange *exchange)
{
    int64_t keys = 0;
    uint64_t log_space = 0;
    struct reply reply;
    if (!body_count(exchange->json, "keys", 1, &keys, &reply) ||
        !read_log_space(exchange->json, &log_space, &reply))
        return reply;
    if (keys == 0 && log_space == 0)
        return reply_error(HTTP_STATUS_BAD_REQUEST, "invalid",
                           "give the new size in \"keys\" or \"log_space\"");
    ration_error error;
    ration_status status =
        ration_resize(exchange->service->store, (uint64_t)keys, log_space, &error);
    return status == RATION_OK ? admin_stats(exchange) : reply_after(status, NULL, &error);
}

/* ---- One visitor ----------------------------------------------------------------------------- */

struct visit {
    const ration_policy *policy;
    ration_http_request request;
    ration_header headers[MAX_VISIT_HEADERS];
};

static bool read_headers(json_t *object, struct visit *visit)
{
    if (!json_is_object(object) || json_object_size(object) > MAX_VISIT_HEADERS)
        return false;
    for (void *member = json_object_iter(object); member != NULL;
         member = json_object_iter_next(object, member)) {
        const char *name = json_object_iter_key(member);
        const char *value = whole_text(json_object_iter_value(member));
        if (value == NULL)
            return false;
        visit->headers[visit->request.header_count++] =
            (ration_header){name, strlen(name), value, strlen(value)};
    }
    return true;
}

static bool read_visit(const struct exchange *exchange, struct visit *visit, struct reply *reply)
{
    const json_t *body = exchange->json;
    ration_http_request *request = &visit->request;
    visit->policy = NULL;
    /* 192.0.2.1 is kept for examples, so a file is unlikely to exempt or trust it. */
    *request = (ration_http_request){
        .method = "GET", .peer = {{[10] = 0xff, 0xff, 192, 0, 2, 1}}, .headers = visit->headers};
    json_t *headers = body_member(body, "headers");
    return body_text(body, "method", &request->method, reply) &&
           body_text(body, "url", &request->target, reply) &&
           body_policy(exchange, body, &visit->policy, reply) &&
           body_client(body, &request->peer, reply) &&
           (headers == NULL || read_headers(headers, visit) ||
            reply_reject(reply, "\"headers\" must be an object of up to %d strings",
                         MAX_VISIT_HEADERS));
}

struct reply admin_status(struct exchange *exchange)
{
    struct visit visit;
    struct reply reply;
    if (!read_visit(exchange, &visit, &reply))
        return reply;
    if (body_member(exchange->json, "client") == NULL && visit.request.header_count == 0)
        return reply_error(HTTP_STATUS_BAD_REQUEST, "invalid",
                           "say whose status: send \"client\", \"headers\" or both");
    json_t *json;
    ration_error error;
    ration_status status = json_ask_status(exchange->service->store, exchange->loaded->config,
                                           visit.policy, &visit.request, &json, &error);
    return reply_after(status, json, &error);
}

struct reply admin_explain(struct exchange *exchange)
{
    struct visit visit;
    struct reply reply;
    if (!read_visit(exchange, &visit, &reply))
        return reply;
    if (visit.request.target == NULL)
        return reply_error(HTTP_STATUS_BAD_REQUEST, "invalid",
                           "\"url\" is missing; give a path or a whole URL");
    ration_group *group;
    ration_error error;
    if (ration_group_match(exchange->service->store, exchange->loaded->config, visit.policy,
                           &visit.request, &group, &error) != RATION_OK)
        return reply_failure(&error);
    reply = reply_json(HTTP_STATUS_OK, json_of_explanation(group));
    ration_group_free(group);
    return reply;
}
