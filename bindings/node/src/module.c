/* The addon's exports. */
#include "addon.h"

static napi_value dispatch(napi_env env, napi_callback_info info)
{
    napi_value args[4];
    void *function;
    napi_get_cb_info(env, info, &(size_t){4}, args, NULL, &function);
    ration_error error;
    error.status = RATION_OK;
    napi_value answer = ((const struct function *)function)->call(env, args, &error);
    if (answer == NULL)
        napi_throw(env, new_error(env, &error));
    return answer;
}

NAPI_MODULE_INIT()
{
    const struct function *tables[] = {
        action_functions, chore_functions, config_functions, group_functions,
        http_functions,   store_functions, terms_functions,  NULL};
    for (const struct function **table = tables; *table != NULL; table++) {
        for (const struct function *row = *table; row->name != NULL; row++) {
            napi_value value = NULL;
            napi_create_function(env, row->name, NAPI_AUTO_LENGTH, dispatch, (void *)row, &value);
            napi_set_named_property(env, exports, row->name, value);
        }
    }
    napi_set_named_property(env, exports, "version", new_text(env, ration_version()));
    napi_set_named_property(env, exports, "figures", new_figures(env));
    return exports;
}
