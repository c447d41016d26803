/* Opening and closing a store. */
#include "addon.h"

/* What the garbage collector is told that a store weighs, so that those that are dropped unclosed
 * do not pile up with their descriptors and mappings. */
#define STORE_WEIGHT (INT64_C(1) << 20)

static int64_t last_reading_us(void *store)
{
    return ((struct store *)store)->now_us;
}

static void shut(napi_env env, struct store *store)
{
    queue_close(env, &store->queue);
    while (!LIST_EMPTY(&store->groups))
        group_free(LIST_FIRST(&store->groups));
    ration_close(store->handle);
    store->handle = NULL;
}

static void finalize(napi_env env, void *store, void *hint)
{
    shut(env, store);
    free(store);
    napi_adjust_external_memory(env, -STORE_WEIGHT, &(int64_t){0});
}

/* open(url, config, {onFailure, fallback, namespace, create, hasClock, nowUs}) */
static napi_value open_store(napi_env env, const napi_value *args, ration_error *error)
{
    struct store *store = calloc(1, sizeof *store);
    if (store == NULL)
        return NULL;
    store->now_us = read_integer(env, property(env, args[2], "nowUs"));
    ration_options options = {
        .config = read_external(env, args[1]),
        .on_failure = (ration_on_failure)read_integer(env, property(env, args[2], "onFailure")),
        .fallback_url = read_bytes(env, property(env, args[2], "fallback"), NULL),
        .name_space = read_bytes(env, property(env, args[2], "namespace"), NULL),
        .flags = read_bool(env, property(env, args[2], "create")) ? 0 : RATION_OPEN_EXISTING,
        .now_us = read_bool(env, property(env, args[2], "hasClock")) ? last_reading_us : NULL,
        .context = store,
    };
    if (ration_open(read_bytes(env, args[0], NULL), &options, &store->handle, error) != RATION_OK) {
        free(store);
        return NULL;
    }
    napi_adjust_external_memory(env, STORE_WEIGHT, &(int64_t){0});
    return new_external(env, store, finalize);
}

/* close(store) */
static napi_value close_store(napi_env env, const napi_value *args, ration_error *error)
{
    shut(env, read_external(env, args[0]));
    return args[0];
}

/* setClock(store, nowUs) */
static napi_value set_clock(napi_env env, const napi_value *args, ration_error *error)
{
    struct store *store = read_external(env, args[0]);
    store->now_us = read_integer(env, args[1]);
    return args[0];
}

/* storeName(store) */
static napi_value store_name(napi_env env, const napi_value *args, ration_error *error)
{
    const struct store *store = read_external(env, args[0]);
    return new_text(env, ration_store_describe(store->handle)->name);
}

const struct function store_functions[] = {
    {"open", open_store},
    {"close", close_store},
    {"setClock", set_clock},
    {"storeName", store_name},
    {0},
};
