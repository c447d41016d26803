#include "handlers.h"
#include "members.h"
#include "json/json.h"

#define MAX_LISTED 10000
#define MAX_VISIT_HEADERS 100

/* ---- Blocks and tiers ------------------------------------------------------------------------ */

static void list(struct exchange *exchange,
                 ration_status (*ask)(ration_store *, const ration_policy *, size_t, json_t **,
                                      ration_error *))
{
    const ration_policy *policy = member_policy(exchange, exchange->members);
    json_t *json;
    if (!has_reply(exchange) &&
        succeeds(exchange, ask(service.store, policy, MAX_LISTED, &json, &exchange->error)))
        reply_json(exchange, 200, json);
}

void admin_blocks(struct exchange *exchange)
{
    list(exchange, json_ask_blocks);
}

void admin_tiers(struct exchange *exchange)
{
    list(exchange, json_ask_overrides);
}

void admin_tier(struct exchange *exchange)
{
    ration_address client;
    ration_request request = member_request(exchange, exchange->members, &client);
    if (json_object_get(exchange->members, "tier") == NULL)
        reply_error(exchange, 400,
                    "\"tier\" is missing; name one, or send null to end an override");
    const char *tier = member_text(exchange, exchange->members, "tier");
    int64_t duration_us = tier != NULL ? member_duration(exchange) : 0;
    /* The group only makes a client's key. */
    if (has_reply(exchange) ||
        !succeeds(exchange,
                  ration_group_new(NULL, &request, 1, &exchange->group, &exchange->error)))
        return;
    const ration_member *made = exchange->group->members[0];
    bool existed;
    if (succeeds(exchange,
                 ration_override_tier(service.store, request.policy, made->key, made->key_len, tier,
                                      duration_us, &existed, &exchange->error)))
        reply_json(exchange, 200, json_of_override(tier, duration_us, existed));
}

/* ---- The store ------------------------------------------------------------------------------- */

void admin_stats(struct exchange *exchange)
{
    json_t *json;
    if (succeeds(exchange,
                 json_ask_stats(service.store, exchange->loaded->config, &json, &exchange->error)))
        reply_json(exchange, 200, json);
}

void admin_resize(struct exchange *exchange)
{
    int64_t keys = member_count(exchange, exchange->members, "keys", 1);
    const json_t *size = member(exchange->members, "log_space");
    uint64_t log_space = 0;
    if (whole_text(size) != NULL)
        succeeds(exchange, ration_size_parse(whole_text(size), &log_space, &exchange->error));
    else if (whole_number(size) > 0)
        log_space = (uint64_t)whole_number(size);
    else if (size != NULL)
        reply_error(exchange, 400,
                    "\"log_space\" must be text such as \"64M\", or a number of bytes");
    if (keys < 0 && log_space == 0)
        reply_error(exchange, 400, "give the new size in \"keys\" or \"log_space\"");
    if (!has_reply(exchange) &&
        succeeds(exchange, ration_resize(service.store, keys > 0 ? (uint64_t)keys : 0, log_space,
                                         &exchange->error)))
        admin_stats(exchange);
}

/* ---- One visitor ----------------------------------------------------------------------------- */

static ration_http_request read_visit(struct exchange *exchange,
                                      ration_header headers[MAX_VISIT_HEADERS])
{
    const char *method = member_text(exchange, exchange->members, "method");
    /* 192.0.2.1 is kept for examples, so a file is unlikely to exempt or trust it. */
    ration_http_request visit = {.method = method != NULL ? method : "GET",
                                 .target = member_text(exchange, exchange->members, "url"),
                                 .peer = {{[10] = 0xff, 0xff, 192, 0, 2, 1}},
                                 .headers = headers};
    member_client(exchange, exchange->members, &visit.peer);
    json_t *given = member(exchange->members, "headers");
    bool sound =
        given == NULL || (json_is_object(given) && json_object_size(given) <= MAX_VISIT_HEADERS);
    for (void *each = json_object_iter(given); each != NULL && sound;
         each = json_object_iter_next(given, each)) {
        const char *name = json_object_iter_key(each);
        const char *value = whole_text(json_object_iter_value(each));
        sound = value != NULL;
        if (sound)
            headers[visit.header_count++] =
                (ration_header){name, strlen(name), value, strlen(value)};
    }
    if (!sound)
        reply_error(exchange, 400, "\"headers\" must be an object of up to %d strings",
                    MAX_VISIT_HEADERS);
    return visit;
}

void admin_status(struct exchange *exchange)
{
    const ration_policy *policy = member_policy(exchange, exchange->members);
    ration_header headers[MAX_VISIT_HEADERS];
    ration_http_request visit = read_visit(exchange, headers);
    if (member(exchange->members, "client") == NULL && visit.header_count == 0)
        reply_error(exchange, 400, "say whose status: send \"client\", \"headers\" or both");
    json_t *json;
    if (!has_reply(exchange) &&
        succeeds(exchange, json_ask_status(service.store, exchange->loaded->config, policy, &visit,
                                           &json, &exchange->error)))
        reply_json(exchange, 200, json);
}

void admin_explain(struct exchange *exchange)
{
    const ration_policy *policy = member_policy(exchange, exchange->members);
    ration_header headers[MAX_VISIT_HEADERS];
    ration_http_request visit = read_visit(exchange, headers);
    if (visit.target == NULL)
        reply_error(exchange, 400, "\"url\" is missing; give a path or a whole URL");
    if (!has_reply(exchange) &&
        succeeds(exchange, ration_group_match(service.store, exchange->loaded->config, policy,
                                              &visit, &exchange->group, &exchange->error)))
        reply_json(exchange, 200, json_of_explanation(exchange->group));
}
