#include "terms.h"

napi_value new_terms(napi_env env, const ration_request *request, napi_value owner)
{
    void *data;
    napi_value memory;
    if (napi_create_arraybuffer(env, sizeof(struct terms), &data, &memory) != napi_ok)
        return NULL;
    struct terms *terms = data;
    terms->request = *request;
    terms->request.limits = NULL;
    terms->request.key = NULL;
    int64_t lease_us = ration_request_lease_us(request);
    bool is_plain = lease_us == 0 && request->wait_us == 0;
    napi_value units = new_array(env);
    for (size_t i = 0; i < ration_request_rule_count(request); i++) {
        terms->rules[i] = *ration_request_rule(request, i);
        append(env, units, new_text(env, terms->rules[i].unit));
        is_plain = is_plain && terms->rules[i].unit[0] == '\0';
    }
    napi_value object = new_object(env);
    set_property(env, object, "memory", memory);
    set_property(env, object, "units", units);
    set_property(env, object, "leaseUs", new_number(env, (double)lease_us));
    set_property(env, object, "isPlain", new_bool(env, is_plain));
    set_property(env, object, "owner", owner != NULL ? owner : new_text(env, NULL));
    return object;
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
    ration_limit limits[RATION_MAX_LIMITS];
    ration_request request = {.limits = limits};
    ration_error error;
    if (!succeeded(env, ration_rules_parse(text, rules, &request.limit_count, &error), &error))
        return NULL;
    for (size_t i = 0; i < request.limit_count; i++)
        limits[i] = (ration_limit){.rule = rules[i]};
    return new_terms(env, &request, NULL);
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
