/* Operations on a whole store. */
#include "api/order_list.h"
#include "api/orders.h"
#include "api/routes.h"

#include <stdlib.h>

ration_status ration_purge(ration_store *store, uint64_t *released, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    uint64_t unwanted;
    if (released == NULL)
        released = &unwanted;
    *released = 0;
    TRY(store_check(store, error));
    if (store->methods->purge == NULL)
        return RATION_OK;
    return store_blame(store, store->methods->purge(store, released, error), error);
}

static ration_status local_check(const ration_store *store, const char *done, ration_error *error)
{
    TRY(store_check(store, error));
    if (!store_is_local(store))
        return fail(error, RATION_INVALID, "%s: only memory: and file: stores can be %s",
                    store->name, done);
    return RATION_OK;
}

ration_status ration_measure(ration_store *store, ration_stats *stats, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    if (stats == NULL)
        return fail(error, RATION_INVALID, "the stats are NULL");
    *stats = (ration_stats){0};
    TRY(local_check(store, "measured and verified", error));
    return store_blame(store, store->methods->measure(store, stats, error), error);
}

ration_status ration_verify(ration_store *store, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    TRY(local_check(store, "measured and verified", error));
    return store_blame(store, store->methods->verify(store, error), error);
}

ration_status ration_resize(ration_store *store, uint64_t keys, uint64_t log_space,
                            ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    TRY(local_check(store, "resized", error));
    return store_blame(store, store->methods->resize(store, keys, log_space, error), error);
}

ration_status ration_count_keys(ration_store *store, const ration_policy *const *policies,
                                size_t count, uint64_t *live_keys, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    TRY(store_check(store, error));
    if (count == 0)
        return RATION_OK;
    bool given = policies != NULL && live_keys != NULL;
    for (size_t i = 0; given && i < count; i++) {
        given = policies[i] != NULL;
        live_keys[i] = 0;
    }
    if (!given)
        return fail(error, RATION_INVALID, "a policy or the place for its count is NULL");

    const struct scope **scopes = calloc(count, sizeof(const struct scope *));
    if (scopes == NULL)
        return fail_no_memory(error);
    for (size_t i = 0; i < count; i++)
        scopes[i] = &policies[i]->scope;
    ration_status status = store->methods->count_keys(store, scopes, count, live_keys, error);
    free(scopes);
    return store_blame(store, status, error);
}

static ration_status unblock_networks(ration_store *store, const ration_policy *policy,
                                      ration_error *error)
{
    struct order_list list = {0};
    ration_status status = order_list_read(store, &(uint64_t){0}, &list, error);
    for (size_t i = 0; i < list.network_count && status == RATION_OK; i++)
        if (list.orders[i].tier == NULL && strcmp(list.orders[i].policy, policy->scope.name) == 0)
            status = orders_block(store, policy, &list.orders[i].network, 0, &(int64_t){0}, error);
    order_list_free(&list);
    return status;
}

/* Only the store's own failure counts, since the keys are still counted there. */
static void clear_fallback(ration_store *store, const ration_policy *policy)
{
    ration_on_failure on_failure =
        policy->on_failure != RATION_ON_FAILURE_UNSET ? policy->on_failure : store->on_failure;
    ration_store *fallback;
    ration_error unused;
    struct scope scope = fallback_scope(store, &policy->scope);
    if (on_failure == RATION_ON_FAILURE_LOCAL &&
        fallback_open(store, &fallback, &unused) == RATION_OK)
        (void)fallback->methods->clear_scope(fallback, &scope, &(uint64_t){0}, &unused);
}

ration_status ration_clear_policy(ration_store *store, const ration_policy *policy,
                                  uint64_t *cleared, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    uint64_t unwanted;
    if (cleared == NULL)
        cleared = &unwanted;
    *cleared = 0;
    TRY(store_check(store, error));
    if (policy == NULL)
        return fail(error, RATION_INVALID, "the policy is NULL");
    clear_fallback(store, policy);
    TRY(store_blame(store, store->methods->clear_scope(store, &policy->scope, cleared, error),
                    error));
    return unblock_networks(store, policy, error);
}
