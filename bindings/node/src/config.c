/* Policies, from a file or from code. */
#include "addon.h"

static void finalize(napi_env env, void *config, void *hint)
{
    ration_config_free(config);
}

/* loadConfig(path) */
static napi_value load(napi_env env, const napi_value *args, ration_error *error)
{
    ration_config *config;
    ration_status status = ration_config_load(read_bytes(env, args[0], NULL), &config, error);
    return status == RATION_OK ? new_external(env, config, finalize) : NULL;
}

/* parseConfig(bytes, name) */
static napi_value parse(napi_env env, const napi_value *args, ration_error *error)
{
    size_t len = 0;
    const char *text = read_bytes(env, args[0], &len);
    const char *name = read_bytes(env, args[1], NULL);
    ration_config *config;
    ration_status status = ration_config_parse(text, len, name, &config, error);
    return status == RATION_OK ? new_external(env, config, finalize) : NULL;
}

/* makeConfig([section, name, value, ...]) */
static napi_value make(napi_env env, const napi_value *args, ration_error *error)
{
    size_t count = length_of(env, args[0]) / 3;
    ration_setting *settings = calloc(count + 1, sizeof *settings);
    if (settings == NULL)
        return NULL;
    for (size_t i = 0; i < count; i++)
        settings[i] = (ration_setting){read_bytes(env, element(env, args[0], 3 * i), NULL),
                                       read_bytes(env, element(env, args[0], 3 * i + 1), NULL),
                                       read_bytes(env, element(env, args[0], 3 * i + 2), NULL)};
    ration_config *config;
    ration_status status = ration_config_make(settings, count, &config, error);
    free(settings);
    return status == RATION_OK ? new_external(env, config, finalize) : NULL;
}

static void add_warning(void *context, const char *message)
{
    struct collector *warnings = context;
    append(warnings->env, warnings->value, new_text(warnings->env, message));
}

/* checkConfig(config): warnings */
static napi_value check(napi_env env, const napi_value *args, ration_error *error)
{
    const ration_config *config = read_external(env, args[0]);
    struct collector warnings = {env, new_array(env)};
    ration_status status = ration_config_check(config, add_warning, &warnings, error);
    return status == RATION_OK ? warnings.value : NULL;
}

/* formatConfig(config) */
static napi_value format(napi_env env, const napi_value *args, ration_error *error)
{
    const ration_config *config = read_external(env, args[0]);
    size_t size = ration_config_format(config, NULL, 0) + 1;
    char *text = malloc(size);
    if (text == NULL)
        return NULL;
    ration_config_format(config, text, size);
    napi_value value = new_text(env, text);
    free(text);
    return value;
}

/* isStale(config) */
static napi_value is_stale(napi_env env, const napi_value *args, ration_error *error)
{
    return new_bool(env, ration_config_is_stale(read_external(env, args[0])));
}

/* policies(config): their names */
static napi_value policies(napi_env env, const napi_value *args, ration_error *error)
{
    const ration_config_info *config = ration_config_describe(read_external(env, args[0]));
    napi_value names = new_array(env);
    for (size_t i = 0; i < config->policy_count; i++)
        append(env, names, new_text(env, ration_policy_describe(config->policies[i])->name));
    return names;
}

/* checkNeeds(config, terms, hasCosts): throws unless middleware can apply that policy, or else all
 * that have a match. Returns whether any has. */
static napi_value check_needs(napi_env env, const napi_value *args, ration_error *error)
{
    const ration_config *config = read_external(env, args[0]);
    uint32_t met =
        RATION_NEEDS_STATUS | RATION_NEEDS_END | (read_bool(env, args[2]) ? RATION_NEEDS_COSTS : 0);
    if (ration_config_check_needs(config, read_policy(env, args[1]), met, error) != RATION_OK)
        return NULL;
    return new_bool(env, ration_config_describe(config)->has_match);
}

/* namePolicy(rules, place) */
static napi_value name_policy(napi_env env, const napi_value *args, ration_error *error)
{
    char name[RATION_TEXT_SIZE];
    ration_name_policy(read_bytes(env, args[0], NULL), read_bytes(env, args[1], NULL), name);
    return new_text(env, name);
}

const struct function config_functions[] = {
    {"loadConfig", load},        {"parseConfig", parse},
    {"makeConfig", make},        {"checkConfig", check},
    {"formatConfig", format},    {"isStale", is_stale},
    {"policies", policies},      {"checkNeeds", check_needs},
    {"namePolicy", name_policy}, {0},
};
