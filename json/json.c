#include "json.h"

#include <string.h>

/* Consumes both references, so that one failure makes the whole NULL. */
static json_t *with(json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new_nocheck(object, name, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *json_with_item(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *with_figures(json_t *object, const ration_result *result)
{
    object = with(object, "accepted", json_boolean(result->accepted));
    object = with(object, "limit", json_integer(result->limit));
    object = with(object, "used", json_integer(result->used));
    object = with(object, "remaining", json_integer(result->remaining));
    object = with(object, "reset_in", json_integer(ration_seconds(result->reset_in_us)));
    object = with(object, "retry_after", json_integer(ration_seconds(result->retry_after_us)));
    object = with(object, "reset_in_ms", json_integer(ration_milliseconds(result->reset_in_us)));
    return with(object, "retry_after_ms",
                json_integer(ration_milliseconds(result->retry_after_us)));
}

static json_t *json_of_rule(const ration_request *request, size_t index)
{
    char text[RATION_TEXT_SIZE];
    return json_string(ration_rule_format(ration_request_rule(request, index), text));
}

static json_t *json_of_limits(const ration_request *request)
{
    json_t *limits = json_array();
    for (size_t i = 0; i < ration_request_rule_count(request); i++) {
        json_t *limit = with(json_object(), "rule", json_of_rule(request, i));
        limits = json_with_item(limits, with_figures(limit, &request->each[i]));
    }
    return limits;
}

static bool is_unlimited(const ration_request *request)
{
    return request->policy != NULL && ration_request_rule_count(request) == 0 &&
           !ration_policy_denies(request->policy);
}

json_t *json_of_result(const ration_request *request, const ration_result *result,
                       const ration_error *error)
{
    json_t *json = with_figures(json_object(), result);
    json = with(json, "blocked", json_boolean(result->blocked));
    if (result->penalized)
        json = with(json, "penalized", json_true());
    if (result->denied)
        json = with(json, "denied", json_true());
    if (is_unlimited(request))
        json = with(json, "unlimited", json_true());
    json = with(json, "degraded", json_boolean(result->degraded));
    if (result->degraded) {
        json = with(json, "cause", json_string(ration_status_name(result->cause)));
        json = with(json, "error", json_of_message(error->message));
    }
    if (request->policy != NULL && ration_policy_is_shadow(request->policy))
        json = with(json, "shadow_refused", json_boolean(result->shadow_refused));
    if (request->wait_us != 0)
        json = with(json, "waited_ms", json_integer(ration_milliseconds(result->waited_us)));
    if (request->receipt != NULL) {
        char text[RATION_TEXT_SIZE];
        ration_receipt_format(request->receipt, text);
        json = with(json, "receipt", result->accepted ? json_string(text) : json_null());
    }
    if (request->each != NULL && ration_request_rule_count(request) > 1) {
        json = with(json, "binding", json_integer(result->binding));
        json = with(json, "limits", json_of_limits(request));
    }
    return json;
}

json_t *json_of_give_back(bool refunded)
{
    return json_pack("{s:b}", "refunded", refunded);
}

json_t *json_of_settle(bool settled)
{
    return json_pack("{s:b}", "settled", settled);
}

json_t *json_of_release(bool released)
{
    return json_pack("{s:b}", "released", released);
}

json_t *json_of_extend(bool held)
{
    return json_pack("{s:b}", "extended", held);
}

json_t *json_of_unblock(bool was_blocked)
{
    return json_pack("{s:b}", "unblocked", was_blocked);
}

json_t *json_of_forget(bool found)
{
    return json_pack("{s:b, s:b}", "cleared", true, "found", found);
}

json_t *json_of_clear_policy(uint64_t keys)
{
    return with(json_of_forget(keys > 0), "keys", json_integer((json_int_t)keys));
}

static json_t *with_end(json_t *block, int64_t ends_in_us)
{
    block = with(block, "ends_in", json_integer(ration_seconds(ends_in_us)));
    return with(block, "ends_in_ms", json_integer(ration_milliseconds(ends_in_us)));
}

json_t *json_of_block(int64_t ends_in_us)
{
    return with_end(json_pack("{s:b}", "blocked", true), ends_in_us);
}

bool json_add_block(void *context, const ration_block_entry *entry)
{
    json_t **blocks = context;
    json_t *block = json_pack("{s:s?, s:o}", "policy", entry->policy, "key",
                              json_of_key(entry->key, entry->key_len));
    *blocks = json_with_item(*blocks, with_end(block, entry->ends_in_us));
    return *blocks != NULL;
}

json_t *json_of_blocks(json_t *blocks)
{
    return with(json_object(), "blocks", blocks);
}

static json_t *json_of_live_keys(const ration_config *config, const uint64_t *live_keys)
{
    json_t *rows = json_array();
    const ration_policy *policy;
    for (size_t i = 0; (policy = ration_config_policy_at(config, i)) != NULL; i++)
        rows = json_with_item(rows, json_pack("{s:s, s:I}", "policy", ration_policy_name(policy),
                                              "live_keys", (json_int_t)live_keys[i]));
    return rows;
}

json_t *json_of_stats(const ration_store *store, const ration_stats *stats,
                      const ration_config *config, const uint64_t *live_keys)
{
    json_t *json = with(json_object(), "store", json_of_message(ration_store_name(store)));
    if (stats != NULL) {
        json = with(json, "capacity", json_integer((json_int_t)stats->capacity));
        json = with(json, "live_keys", json_integer((json_int_t)stats->live_keys));
        json = with(json, "log_space", json_integer((json_int_t)stats->log_space));
        json = with(json, "log_space_used", json_integer((json_int_t)stats->log_space_used));
        json = with(json, "size", json_integer((json_int_t)stats->size));
        json = with(json, "format", json_integer((json_int_t)stats->format));
    }
    if (stats != NULL && config != NULL)
        json = with(json, "unattributed_keys", json_integer((json_int_t)stats->unattributed_keys));
    return config != NULL ? with(json, "policies", json_of_live_keys(config, live_keys)) : json;
}

static json_t *json_of_matched(const ration_request *request)
{
    const ration_policy *policy = request->policy;
    json_t *rules = json_array();
    for (size_t i = 0; i < ration_request_rule_count(request); i++)
        rules = json_with_item(rules, json_of_rule(request, i));
    return json_pack("{s:s, s:s?, s:o, s:o, s:b, s:b}", "policy", ration_policy_name(policy),
                     "tier", ration_policy_tier_name(policy), "key",
                     json_of_key(request->key, request->key_len), "rules", rules, "denied",
                     ration_policy_denies(policy), "shadow", ration_policy_is_shadow(policy));
}

json_t *json_of_match(const ration_match *match)
{
    json_t *policies = json_array();
    for (size_t i = 0; i < match->count; i++)
        policies = json_with_item(policies, json_of_matched(&match->requests[i]));
    json_t *exempt = json_array();
    for (size_t i = 0; i < match->exempt_count; i++)
        exempt = json_with_item(exempt, json_string(ration_policy_name(match->exempt[i])));
    char client[RATION_TEXT_SIZE];
    ration_address_key(&match->client, 128, client);
    return json_pack("{s:s, s:o, s:o}", "client", client, "policies", policies, "exempt", exempt);
}

json_t *json_of_key(const void *key, size_t key_len)
{
    if (key == NULL)
        return json_null();
    json_t *text = json_stringn(key, key_len);
    char escaped[sizeof "\\xNN" * RATION_MAX_KEY_LEN];
    return text != NULL ? text : json_string(ration_escape(key, key_len, escaped, sizeof escaped));
}

json_t *json_of_message(const char *message)
{
    size_t len = strlen(message);
    json_t *text = json_stringn(message, len);
    while (text == NULL && len > 0)
        text = json_stringn(message, --len);
    return text;
}
