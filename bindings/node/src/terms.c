#include "terms.h"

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
    napi_value object = new_object(env);
    set_property(env, object, "memory", memory);
    set_property(env, object, "isPlain", new_bool(env, is_plain));
    return object;
}

napi_value new_policy_terms(napi_env env, const ration_policy *policy)
{
    const ration_policy_info *info = ration_policy_describe(policy);
    ration_request request = ration_policy_request(policy, NULL, 0);
    bool is_plain = request.wait_us == 0 && (info->tier != NULL || info->tier_count == 0) &&
                    (info->needs & (RATION_NEEDS_END | RATION_NEEDS_COSTS)) == 0;
    napi_value terms = new_terms(env, request, info->rules, info->rule_count, is_plain);
    set_property(env, terms, "counts", new_bool(env, info->count != NULL));
    return terms;
}

const struct terms *read_terms(napi_env env, napi_value value)
{
    return read_memory(env, property(env, value, "memory"));
}

const ration_policy *read_policy(napi_env env, napi_value terms)
{
    const struct terms *found = is_given(env, terms) ? read_terms(env, terms) : NULL;
    return found != NULL ? found->request.policy : NULL;
}

ration_request terms_request(const struct terms *terms, const char *key, size_t key_len,
                             ration_limit limits[RATION_MAX_LIMITS])
{
    ration_request request = terms->request;
    if (request.policy != NULL) {
        request.key = key;
        request.key_len = key_len;
    } else {
        request.limits = limits;
        for (size_t i = 0; i < request.limit_count; i++)
            limits[i] = (ration_limit){.key = key, .key_len = key_len, .rule = terms->rules[i]};
    }
    return request;
}

/* parseRules(text): terms */
static napi_value parse_rules(napi_env env, napi_callback_info info)
{
    const char *text = read_bytes(env, arguments_of(env, info).at[0], NULL);
    ration_rule rules[RATION_MAX_LIMITS];
    size_t count;
    ration_error error;
    if (!succeeded(env, ration_rules_parse(text, rules, &count, &error), &error))
        return NULL;
    return new_terms(env, (ration_request){.limit_count = count}, rules, count, true);
}

/* parseDuration(text): microseconds */
static napi_value parse_duration(napi_env env, napi_callback_info info)
{
    const char *text = read_bytes(env, arguments_of(env, info).at[0], NULL);
    int64_t duration_us;
    ration_error error;
    if (!succeeded(env, ration_duration_parse(text, &duration_us, &error), &error))
        return NULL;
    return new_number(env, (double)duration_us);
}

void terms_export(napi_env env, napi_value exports)
{
    export_function(env, exports, "parseRules", parse_rules, NULL);
    export_function(env, exports, "parseDuration", parse_duration, NULL);
}
