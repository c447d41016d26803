/* Opening and closing a store. */
#include "store/open.h"
#include "api/crew.h"
#include "api/orders.h"
#include "api/routes.h"
#include "api/secrets.h"
#include "base/siphash.h"
#include "config/config.h"
#include "rule/rule.h"
#include "store/openers.h"
#include "store/policy_users.h"

#include <stdlib.h>

const char *ration_version(void)
{
    return RATION_VERSION;
}

/* Checks what both ways of opening are given, and clears the place for the store. */
static ration_status begin(const ration_options *given, ration_options *options,
                           ration_store **store, ration_error *error)
{
    if (store == NULL)
        return fail(error, RATION_INVALID, "the place for the store is NULL");
    *store = NULL;
    *options = given != NULL ? *given : (ration_options){0};
    options->flags &= ~(RATION_OPEN_OPERATOR | RATION_OPEN_DIGEST_KEYS);
    if ((options->flags & ~(RATION_OPEN_EXISTING | RATION_OPEN_NO_CREATE)) != 0)
        return fail(error, RATION_INVALID, "ration_options has an unknown flag");
    if (options->user_id >= UINT32_MAX)
        return fail(error, RATION_INVALID, "the user_id of ration_options is no user's");
    return failure_policy_check(options->on_failure, error);
}

/* A fallback that is sure to be wanted is opened now: a mistake should not wait for an outage. */
static ration_status finish(ration_store **store, ration_error *error)
{
    ration_store *own = *store;
    own->info = (ration_store_info){own->name, store_is_local(own)};
    struct digest salt = siphash((const uint64_t[2]){own->identity}, own->name, strlen(own->name));
    memcpy(own->fallback_salt, salt.word, sizeof salt.word);
    bool falls_back = own->fallback_url != NULL || own->on_failure == RATION_ON_FAILURE_LOCAL;
    ration_store *fallback;
    ration_status status =
        falls_back && own->open_flags == 0 ? fallback_open(own, &fallback, error) : RATION_OK;
    if (status != RATION_OK) {
        error_prepend(error, "fallback: ");
        store_close(*store);
        *store = NULL;
    }
    return status;
}

/* Unasked, a failure is left for the first operation to meet, where a failure policy can answer. */
static ration_status digest_keys(const ration_options *given, ration_store **store,
                                 ration_error *error)
{
    bool is_asked = (given->flags & RATION_OPEN_DIGEST_KEYS) != 0;
    if (!is_asked && !store_is_local(*store))
        return RATION_OK;
    ration_status status =
        secrets_digest_all(*store, given->config, is_asked ? error : &(ration_error){0});
    if (!is_asked || status == RATION_OK)
        return RATION_OK;
    ration_close(*store);
    *store = NULL;
    return status;
}

ration_status ration_open(const char *url, const ration_options *given, ration_store **store,
                          ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    ration_options options;
    TRY(begin(given, &options, store, error));
    const char *source = "store URL";
    bool is_operator = given != NULL && (given->flags & RATION_OPEN_OPERATOR) != 0;
    const char *file = options.config != NULL ? options.config->path : NULL;
    if (is_operator && url != NULL)
        file = NULL; /* Who names a store gets that store. */
    if (url == NULL && options.config != NULL)
        url = options.config->store_url;
    if (url == NULL) {
        source = "$RATION_STORE";
        url = secure_getenv("RATION_STORE");
        if (url == NULL || *url == '\0')
            url = "file:";
    }
    ration_status status = file == NULL  ? store_open(url, &options, store, error)
                           : is_operator ? store_open_to_operate(file, url, &options, store, error)
                                         : store_open_to_enforce(file, url, &options, store, error);
    if (status == RATION_OK)
        status = finish(store, error);
    if (status == RATION_INVALID)
        error_prepend(error, "%s: ", source);
    return status == RATION_OK && given != NULL && given->config != NULL
               ? digest_keys(given, store, error)
               : status;
}

ration_status ration_open_redis(ration_redis_send *send, void *connection, const void *prefix,
                                size_t prefix_len, const ration_options *given,
                                ration_store **store, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    ration_options options;
    TRY(begin(given, &options, store, error));
    if (send == NULL || (prefix == NULL && prefix_len != 0))
        return fail(error, RATION_INVALID, "the send function or the prefix is NULL");
#ifdef RATION_REDIS
    ration_store *opened = NULL;
    TRY(redis_open_borrowed(send, connection, prefix, prefix_len, &opened, error));
    TRY(store_adopt(opened, &options, store, error));
    return finish(store, error);
#else
    (void)connection;
    return fail(error, RATION_INVALID, "this library was built without Redis (RATION_REDIS=OFF)");
#endif
}

void ration_close(ration_store *store)
{
    if (store != NULL && store->lobby != NULL) {
        crew_stop(store->lobby);
        lobby_free(store->lobby);
    }
    if (store != NULL && store->orders != NULL)
        orders_free(store->orders);
    store_close(store);
}

const ration_store_info *ration_store_describe(const ration_store *store)
{
    return store != NULL ? &store->info : NULL;
}
