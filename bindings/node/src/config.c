/* Policies, from a file or from code. */
#include <stdlib.h>

#include "exports.h"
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
    ration_status status = ration_config_parse(text, len, name, &config, &error);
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

/* policies(config): their names */
static napi_value policies(napi_env env, napi_callback_info info)
{
    const ration_config_info *config = ration_config_describe(only_config(env, info));
    napi_value all = new_array(env);
    for (size_t i = 0; i < config->policy_count; i++)
        append(env, all, new_text(env, ration_policy_describe(config->policies[i])->name));
    return all;
}

/* checkNeeds(config, terms, hasCosts): throws unless middleware can apply that policy, or else all
 * that have a match. Returns whether any has. */
static napi_value check_needs(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    const ration_config *config = read_external(env, arguments.at[0]);
    uint32_t met = RATION_NEEDS_STATUS | RATION_NEEDS_END |
                   (read_bool(env, arguments.at[2]) ? RATION_NEEDS_COSTS : 0);
    ration_error error;
    ration_status status =
        ration_config_check_needs(config, read_policy(env, arguments.at[1]), met, &error);
    return succeeded(env, status, &error) ? new_bool(env, ration_config_describe(config)->has_match)
                                          : NULL;
}

/* namePolicy(rules, place) */
static napi_value name_policy(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    char name[RATION_TEXT_SIZE];
    return new_text(env, ration_name_policy(read_bytes(env, arguments.at[0], NULL),
                                            read_bytes(env, arguments.at[1], NULL), name));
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
    return succeeded(env, status, &error) ? new_policy_terms(env, policy) : NULL;
}

void config_export(napi_env env, napi_value exports)
{
    export_function(env, exports, "loadConfig", load, NULL);
    export_function(env, exports, "parseConfig", parse, NULL);
    export_function(env, exports, "makeConfig", make, NULL);
    export_function(env, exports, "checkConfig", check, NULL);
    export_function(env, exports, "formatConfig", format, NULL);
    export_function(env, exports, "isStale", is_stale, NULL);
    export_function(env, exports, "checkNeeds", check_needs, NULL);
    export_function(env, exports, "namePolicy", name_policy, NULL);
    export_function(env, exports, "policies", policies, NULL);
    export_function(env, exports, "findPolicy", find_policy, NULL);
}
