#include "config.h"

#include <stdlib.h>

#include "terms.h"

static void finalize(napi_env env, void *data, void *hint)
{
    ration_config_free(data);
}

/* loadConfig(path) */
static napi_value load(napi_env env, napi_callback_info info)
{
    const char *path = read_bytes(env, arguments_of(env, info).at[0], NULL);
    ration_config *config;
    ration_error error;
    ration_status status = ration_config_load(path, &config, &error);
    return succeeded(env, status, &error) ? new_external(env, config, finalize) : NULL;
}

/* parseConfig(bytes, name) */
static napi_value parse(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    size_t len = 0;
    const char *text = read_bytes(env, arguments.at[0], &len);
    const char *name = read_bytes(env, arguments.at[1], NULL);
    ration_config *config;
    ration_error error;
    ration_status status = ration_config_parse(len > 0 ? text : "", len, name, &config, &error);
    return succeeded(env, status, &error) ? new_external(env, config, finalize) : NULL;
}

/* makeConfig([[section, name, value]]) */
static napi_value make(napi_env env, napi_callback_info info)
{
    napi_value rows = arguments_of(env, info).at[0];
    size_t count = length_of(env, rows);
    ration_setting *settings = allocate(env, count, sizeof *settings);
    if (settings == NULL)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        napi_value row = element(env, rows, i);
        settings[i] = (ration_setting){read_bytes(env, element(env, row, 0), NULL),
                                       read_bytes(env, element(env, row, 1), NULL),
                                       read_bytes(env, element(env, row, 2), NULL)};
    }
    ration_config *config;
    ration_error error;
    ration_status status = ration_config_make(settings, count, &config, &error);
    free(settings);
    return succeeded(env, status, &error) ? new_external(env, config, finalize) : NULL;
}

static const ration_config *only_config(napi_env env, napi_callback_info info)
{
    return read_external(env, arguments_of(env, info).at[0]);
}

struct warnings {
    napi_env env;
    napi_value array;
};

static void add_warning(void *context, const char *message)
{
    struct warnings *warnings = context;
    append(warnings->env, warnings->array, new_text(warnings->env, message));
}

/* checkConfig(config): warnings */
static napi_value check(napi_env env, napi_callback_info info)
{
    struct warnings warnings = {env, new_array(env)};
    ration_error error;
    ration_status status =
        ration_config_check(only_config(env, info), add_warning, &warnings, &error);
    return succeeded(env, status, &error) ? warnings.array : NULL;
}

/* formatConfig(config) */
static napi_value format(napi_env env, napi_callback_info info)
{
    const ration_config *config = only_config(env, info);
    size_t size = ration_config_format(config, NULL, 0) + 1;
    char *text = allocate(env, size, 1);
    if (text == NULL)
        return NULL;
    ration_config_format(config, text, size);
    napi_value value = new_text(env, text);
    free(text);
    return value;
}

/* isStale(config) */
static napi_value is_stale(napi_env env, napi_callback_info info)
{
    return new_bool(env, ration_config_is_stale(only_config(env, info)));
}

/* storeUrl(config) */
static napi_value store_url(napi_env env, napi_callback_info info)
{
    return new_text(env, ration_config_store_url(only_config(env, info)));
}

/* policies(config): [{name, hasMatch}] */
static napi_value policies(napi_env env, napi_callback_info info)
{
    const ration_config *config = only_config(env, info);
    napi_value all = new_array(env);
    const ration_policy *policy;
    for (size_t i = 0; (policy = ration_config_policy_at(config, i)) != NULL; i++) {
        napi_value one = new_object(env);
        set_property(env, one, "name", new_text(env, ration_policy_name(policy)));
        set_property(env, one, "hasMatch", new_bool(env, ration_policy_has_match(policy)));
        append(env, all, one);
    }
    return all;
}

/* findPolicy(config, name, tier): terms */
static napi_value find_policy(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    const char *name = read_bytes(env, arguments.at[1], NULL);
    const char *tier = read_bytes(env, arguments.at[2], NULL);
    const ration_policy *policy;
    ration_error error;
    ration_status status =
        ration_config_policy(read_external(env, arguments.at[0]), name, &policy, &error);
    if (status == RATION_OK && tier != NULL)
        status = ration_policy_tier(policy, tier, &policy, &error);
    if (!succeeded(env, status, &error))
        return NULL;
    ration_request request = ration_policy_request(policy, NULL, 0);
    return new_terms(env, &request, arguments.at[0]);
}

void config_export(napi_env env, napi_value exports)
{
    export_function(env, exports, "loadConfig", load, NULL);
    export_function(env, exports, "parseConfig", parse, NULL);
    export_function(env, exports, "makeConfig", make, NULL);
    export_function(env, exports, "checkConfig", check, NULL);
    export_function(env, exports, "formatConfig", format, NULL);
    export_function(env, exports, "isStale", is_stale, NULL);
    export_function(env, exports, "storeUrl", store_url, NULL);
    export_function(env, exports, "policies", policies, NULL);
    export_function(env, exports, "findPolicy", find_policy, NULL);
}
