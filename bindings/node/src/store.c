#include "store.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "queue.h"

/* What the garbage collector is told that a store weighs, so that those that are dropped unclosed
 * do not pile up with their descriptors and mappings. */
#define STORE_WEIGHT (INT64_C(1) << 20)

ration_store *read_store(napi_env env, napi_value value)
{
    struct store *store = read_external(env, value);
    return store != NULL ? store->handle : NULL;
}

static int64_t last_reading_us(void *context)
{
    return atomic_load(&((struct store *)context)->now_us);
}

static void shut(struct store *store)
{
    queue_close(store->queue);
    while (store->slot_count > 0)
        ration_group_free(store->groups[--store->slot_count]);
    free(store->groups);
    ration_close(store->handle);
    *store = (struct store){0};
}

static void finalize(napi_env env, void *data, void *hint)
{
    shut(data);
    free(data);
    napi_adjust_external_memory(env, -STORE_WEIGHT, &(int64_t){0});
}

/* open(url, onFailure, fallback, create, nowUs, namespace, config) */
static napi_value open_store(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    struct store *store = allocate(env, 1, sizeof *store);
    if (store == NULL)
        return NULL;
    atomic_init(&store->now_us, read_integer(env, arguments.at[4]));
    ration_options options = {
        .on_failure = (ration_on_failure)read_integer(env, arguments.at[1]),
        .fallback_url = read_bytes(env, arguments.at[2], NULL),
        .flags = read_bool(env, arguments.at[3]) ? 0 : RATION_OPEN_EXISTING,
        .now_us = is_given(env, arguments.at[4]) ? last_reading_us : NULL,
        .context = store,
        .name_space = read_bytes(env, arguments.at[5], NULL),
        .config = read_external(env, arguments.at[6]),
    };
    const char *url = read_bytes(env, arguments.at[0], NULL);
    ration_error error;
    if (!succeeded(env, ration_open(url, &options, &store->handle, &error), &error)) {
        free(store);
        return NULL;
    }
    napi_adjust_external_memory(env, STORE_WEIGHT, &(int64_t){0});
    return new_external(env, store, finalize);
}

/* close(store) */
static napi_value close_store(napi_env env, napi_callback_info info)
{
    shut(read_external(env, arguments_of(env, info).at[0]));
    return NULL;
}

/* setClock(store, nowUs) */
static napi_value set_clock(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    struct store *store = read_external(env, arguments.at[0]);
    atomic_store(&store->now_us, read_integer(env, arguments.at[1]));
    return NULL;
}

/* storeName(store) */
static napi_value store_name(napi_env env, napi_callback_info info)
{
    ration_store *store = read_store(env, arguments_of(env, info).at[0]);
    return new_text(env, ration_store_describe(store)->name);
}

void store_export(napi_env env, napi_value exports)
{
    export_function(env, exports, "open", open_store, NULL);
    export_function(env, exports, "close", close_store, NULL);
    export_function(env, exports, "setClock", set_clock, NULL);
    export_function(env, exports, "storeName", store_name, NULL);
}
