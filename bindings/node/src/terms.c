/* Terms, from rule text or a policy, and the request that they make with a key. */
#include "addon.h"

/* They are `isPlain` without a unit, a lease, a wait or a choice of tiers: a take needs no group.
 */
static napi_value new_terms(napi_env env, ration_request request, const ration_rule *rules,
                            size_t count, bool is_plain)
{
    void *data;
    napi_value memory;
    if (napi_create_arraybuffer(env, sizeof(struct terms), &data, &memory) != napi_ok)
        return NULL;
    struct terms *terms = data;
    terms->request = request;
    terms->rule_count = count;
    for (size_t i = 0; i < count; i++) {
        terms->rules[i] = rules[i];
        is_plain &= rules[i].unit[0] == '\0' && rules[i].algorithm != RATION_CONCURRENT;
    }
    napi_set_named_property(env, memory, "isPlain", new_bool(env, is_plain));
    return memory;
}

napi_value new_policy_terms(napi_env env, const ration_policy *policy)
{
    const ration_policy_info *info = ration_policy_describe(policy);
    ration_request request = ration_policy_request(policy, NULL, 0);
    bool is_plain = request.wait_us == 0 && (info->tier != NULL || info->tier_count == 0) &&
                    (info->needs & (RATION_NEEDS_END | RATION_NEEDS_COSTS)) == 0;
    napi_value terms = new_terms(env, request, info->rules, info->rule_count, is_plain);
    napi_set_named_property(env, terms, "countsResponses", new_bool(env, info->count != NULL));
    return terms;
}

const ration_policy *read_policy(napi_env env, napi_value terms)
{
    const struct terms *found = read_memory(env, terms);
    return found != NULL ? found->request.policy : NULL;
}

ration_request read_request(napi_env env, const struct terms *terms, napi_value key,
                            struct request_room *room)
{
    size_t len = 0;
    const char *bytes = room->key;
    if (napi_get_value_string_utf8(env, key, room->key, sizeof room->key, &len) != napi_ok)
        bytes = read_bytes(env, key, &len);
    ration_request request = terms->request;
    if (request.policy != NULL) {
        request.key = bytes;
        request.key_len = len;
    } else {
        request.limits = room->limits;
        for (size_t i = 0; i < request.limit_count; i++)
            room->limits[i] = (ration_limit){bytes, len, terms->rules[i]};
    }
    return request;
}

/* parseRules(text): terms */
static napi_value parse_rules(napi_env env, const napi_value *args, ration_error *error)
{
    ration_rule rules[RATION_MAX_LIMITS];
    size_t count;
    if (ration_rules_parse(read_bytes(env, args[0], NULL), rules, &count, error) != RATION_OK)
        return NULL;
    return new_terms(env, (ration_request){.limit_count = count}, rules, count, true);
}

/* findPolicy(config, name, tier): terms */
static napi_value find_policy(napi_env env, const napi_value *args, ration_error *error)
{
    const char *name = read_bytes(env, args[1], NULL);
    const char *tier = read_bytes(env, args[2], NULL);
    const ration_policy *policy;
    if (ration_config_policy(read_external(env, args[0]), name, &policy, error) != RATION_OK ||
        (tier != NULL && ration_policy_tier(policy, tier, &policy, error) != RATION_OK))
        return NULL;
    return new_policy_terms(env, policy);
}

/* parseDuration(text): microseconds */
static napi_value parse_duration(napi_env env, const napi_value *args, ration_error *error)
{
    int64_t duration_us;
    if (ration_duration_parse(read_bytes(env, args[0], NULL), &duration_us, error) != RATION_OK)
        return NULL;
    return new_number(env, (double)duration_us);
}

const struct function terms_functions[] = {
    {"parseRules", parse_rules},
    {"findPolicy", find_policy},
    {"parseDuration", parse_duration},
    {0},
};
