#include "groups.h"

#include <stdlib.h>

#include "store.h"
#include "terms.h"

ration_group *read_group(napi_env env, napi_value store, napi_value slot)
{
    const struct store *own = read_external(env, store);
    size_t index = (size_t)read_integer(env, slot);
    return own != NULL && index < own->slot_count ? own->groups[index] : NULL;
}

void keep_group(napi_env env, const struct arguments *arguments, ration_group *group)
{
    struct store *store = read_external(env, arguments->at[0]);
    size_t slot = (size_t)read_integer(env, arguments->at[1]);
    if (slot >= store->slot_count) {
        ration_group **groups = reallocarray(store->groups, 2 * slot + 1, sizeof(ration_group *));
        if (groups == NULL) {
            ration_group_free(group);
            napi_throw(env, new_error(env, &OUT_OF_MEMORY));
            return;
        }
        for (store->groups = groups; store->slot_count <= 2 * slot; store->slot_count++)
            groups[store->slot_count] = NULL;
    }
    group->context = (void *)slot; // NOLINT(performance-no-int-to-ptr): it is only read back
    store->groups[slot] = group;
}

/* newGroup(store, slot, [{terms, key, client}]) */
static napi_value new_group(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    size_t count = length_of(env, arguments.at[2]);
    ration_request requests[RATION_MAX_REQUESTS];
    ration_limit limits[RATION_MAX_REQUESTS][RATION_MAX_LIMITS];
    char keys[RATION_MAX_REQUESTS][KEY_SIZE];
    /* The library refuses more than these before it reads any. */
    for (size_t i = 0; i < count && i < RATION_MAX_REQUESTS; i++) {
        napi_value part = element(env, arguments.at[2], i);
        const struct terms *terms = read_terms(env, property(env, part, "terms"));
        if (terms == NULL)
            return NULL;
        size_t len = read_key(env, property(env, part, "key"), keys[i]);
        requests[i] = terms_request(terms, keys[i], len, limits[i]);
        requests[i].client = (const void *)read_bytes(env, property(env, part, "client"), NULL);
    }
    ration_group *group;
    ration_error error;
    ration_store *store = read_store(env, arguments.at[0]);
    if (succeeded(env, ration_group_new(store, requests, count, &group, &error), &error))
        keep_group(env, &arguments, group);
    return NULL;
}

/* freeGroup(store, slot) */
static napi_value free_group(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    ration_group *group = read_group(env, arguments.at[0], arguments.at[1]);
    if (group != NULL) {
        struct store *store = read_external(env, arguments.at[0]);
        store->groups[(size_t)group->context] = NULL;
        ration_group_free(group);
    }
    return NULL;
}

/* partsOf(store, slot): of a match, as newGroup() takes them. */
static napi_value parts_of(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    const ration_group *group = read_group(env, arguments.at[0], arguments.at[1]);
    napi_value parts = new_array(env);
    for (size_t i = 0; group != NULL && i < group->count; i++) {
        const ration_member *member = group->members[i];
        napi_value part = new_object(env);
        set_property(env, part, "terms", new_policy_terms(env, member->policy));
        set_property(env, part, "key", new_bytes(env, member->key, member->key_len));
        set_property(env, part, "client", new_bytes(env, group->client, sizeof *group->client));
        append(env, parts, part);
    }
    return parts;
}

/* outcome(store, slot): throws the last operation's failure. Otherwise it writes the figures, and
 * returns what is not false, 0 or missing of the rest. Times are milliseconds. */
static napi_value outcome(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    ration_group *group = read_group(env, arguments.at[0], arguments.at[1]);
    if (group == NULL || (!group->cancelled && !succeeded(env, group->status, &group->error)))
        return NULL;
    figures_write_group(arguments.data, group);
    napi_value all = new_object(env);
    const struct {
        const char *name;
        double value;
    } numbers[] = {
        {"done", group->done},
        {"cancelled", group->cancelled},
        {"needsFinish", group->needs_finish},
        {"lease", (double)group->lease_us / RATION_MILLISECOND},
        {"sleep", (double)group->sleep_us / RATION_MILLISECOND},
        {"endsIn", (double)ration_milliseconds(group->ends_in_us)},
    };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (numbers[i].value > 0)
            set_number(env, all, numbers[i].name, numbers[i].value);
    const char *receipt = ration_group_receipt(group);
    if (receipt != NULL)
        set_property(env, all, "receipt", new_text(env, receipt));
    if (group->result.degraded)
        set_property(env, all, "message", new_text(env, group->error.message));
    return all;
}

/* isLost(store, slot) */
static napi_value is_lost(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    const ration_group *group = read_group(env, arguments.at[0], arguments.at[1]);
    return new_bool(env, group == NULL || ration_group_lost(group));
}

void groups_export(napi_env env, napi_value exports, struct figures *figures)
{
    export_function(env, exports, "newGroup", new_group, NULL);
    export_function(env, exports, "freeGroup", free_group, NULL);
    export_function(env, exports, "partsOf", parts_of, NULL);
    export_function(env, exports, "outcome", outcome, figures);
    export_function(env, exports, "isLost", is_lost, NULL);
}
