/* The addon. It has no global state, so every worker thread can load it. */
#include "exports.h"
#include "groups.h"
#include "store.h"
#include "terms.h"

/* statusName(status) */
static napi_value status_name(napi_env env, napi_callback_info info)
{
    int64_t status = read_integer(env, arguments_of(env, info).at[0]);
    return new_text(env, ration_status_name((ration_status)status));
}

NAPI_MODULE_INIT()
{
    struct figures *figures = figures_export(env, exports);
    if (figures == NULL)
        return NULL;
    set_property(env, exports, "version", new_text(env, ration_version()));
    export_function(env, exports, "statusName", status_name, NULL);
    actions_export(env, exports, figures);
    chores_export(env, exports);
    config_export(env, exports);
    groups_export(env, exports, figures);
    http_export(env, exports, figures);
    store_export(env, exports);
    terms_export(env, exports);
    return exports;
}
