/* Making groups, and reading what they came to. lib/ holds a group as its address, and frees it:
 * finalizers would not run while a loop of takeSync() does. */
#include "addon.h"

napi_value new_group(napi_env env, struct store *store, ration_group *handle)
{
    struct group *group = malloc(sizeof *group);
    if (group == NULL) {
        ration_group_free(handle);
        return NULL;
    }
    *group = (struct group){.handle = handle, .store = store};
    handle->context = group;
    LIST_INSERT_HEAD(&store->groups, group, in_store);
    napi_value address = NULL;
    napi_create_bigint_uint64(env, (uintptr_t)group, &address);
    return address;
}

struct group *read_group(napi_env env, napi_value value)
{
    uint64_t address = 0;
    napi_get_value_bigint_uint64(env, value, &address, &(bool){0});
    return (struct group *)address; // NOLINT(performance-no-int-to-ptr): it is only read back
}

void group_free(struct group *group)
{
    LIST_REMOVE(group, in_store);
    ration_group_free(group->handle);
    free(group);
}

/* joinGroup(store, [{terms, key, client}]) */
static napi_value join_group(napi_env env, const napi_value *args, ration_error *error)
{
    struct store *store = read_external(env, args[0]);
    size_t count = length_of(env, args[1]);
    ration_request requests[RATION_MAX_REQUESTS];
    struct request_room rooms[RATION_MAX_REQUESTS];
    /* The library refuses more than these before it reads any. */
    for (size_t i = 0; i < count && i < RATION_MAX_REQUESTS; i++) {
        napi_value part = element(env, args[1], i);
        const struct terms *terms = read_memory(env, property(env, part, "terms"));
        if (terms == NULL)
            return NULL;
        requests[i] = read_request(env, terms, property(env, part, "key"), &rooms[i]);
        requests[i].client = (const void *)read_bytes(env, property(env, part, "client"), NULL);
    }
    ration_group *group;
    ration_status status = ration_group_new(store->handle, requests, count, &group, error);
    return status == RATION_OK ? new_group(env, store, group) : NULL;
}

/* freeGroup(group) */
static napi_value free_group(napi_env env, const napi_value *args, ration_error *error)
{
    group_free(read_group(env, args[0]));
    return args[0];
}

/* partsOf(group): of a match, as joinGroup() takes them. */
static napi_value parts_of(napi_env env, const napi_value *args, ration_error *error)
{
    const ration_group *group = read_group(env, args[0])->handle;
    napi_value client = new_bytes(env, group->client, sizeof *group->client);
    napi_value parts = new_array(env);
    for (size_t i = 0; i < group->count; i++) {
        const ration_member *member = group->members[i];
        napi_value part = new_object(env);
        napi_set_named_property(env, part, "terms", new_policy_terms(env, member->policy));
        napi_set_named_property(env, part, "key", new_bytes(env, member->key, member->key_len));
        napi_set_named_property(env, part, "client", client);
        append(env, parts, part);
    }
    return parts;
}

/* outcome(group): throws the last operation's failure. Otherwise it writes the result, and returns
 * what is not false, 0 or missing of the rest. Times are milliseconds. */
static napi_value outcome(napi_env env, const napi_value *args, ration_error *error)
{
    ration_group *group = read_group(env, args[0])->handle;
    if (group->status != RATION_OK && !group->cancelled) {
        *error = group->error;
        return NULL;
    }
    write_group_result(env, group);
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
    napi_value all = new_object(env);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (numbers[i].value > 0)
            napi_set_named_property(env, all, numbers[i].name, new_number(env, numbers[i].value));
    const char *receipt = ration_group_receipt(group);
    if (receipt != NULL)
        napi_set_named_property(env, all, "receipt", new_text(env, receipt));
    if (group->result.degraded)
        napi_set_named_property(env, all, "error", new_error(env, &group->error));
    return all;
}

/* isLost(group) */
static napi_value is_lost(napi_env env, const napi_value *args, ration_error *error)
{
    return new_bool(env, ration_group_lost(read_group(env, args[0])->handle));
}

const struct function group_functions[] = {
    {"joinGroup", join_group}, {"freeGroup", free_group}, {"partsOf", parts_of},
    {"outcome", outcome},      {"isLost", is_lost},       {0},
};
