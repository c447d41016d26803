/* Forgetting keys. */
#include "api/failure.h"
#include "api/plan.h"

static ration_status clear(ration_store *store, const struct plan *plan, bool *found,
                           ration_error *error)
{
    struct detour detour;
    ration_error unused;
    bool in_fallback = false;
    if (plan->on_failure == RATION_ON_FAILURE_LOCAL &&
        detour_start(store, &plan->call, &detour, &unused) == RATION_OK)
        (void)detour.store->methods->clear(detour.store, &detour.call, &in_fallback, &unused);
    bool in_store = false;
    TRY(store_blame(store, store->methods->clear(store, &plan->call, &in_store, error), error));
    if (found != NULL)
        *found = in_store || in_fallback;
    return RATION_OK;
}

ration_status ration_request_forget(ration_store *store, const ration_request *request, bool *found,
                                    ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    if (found != NULL)
        *found = false;
    struct plan plan;
    if (request != NULL && request->limits == NULL && request->key != NULL)
        TRY(plan_key(&plan, store, request->policy, request->key, request->key_len, error));
    else
        TRY(plan_limits(&plan, store, request, error));
    return clear(store, &plan, found, error);
}

ration_status ration_request_clear(ration_store *store, const ration_request *request,
                                   ration_error *error)
{
    return ration_request_forget(store, request, NULL, error);
}

ration_status ration_clear(ration_store *store, const void *key, size_t key_len,
                           ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    struct plan plan;
    TRY(plan_key(&plan, store, NULL, key, key_len, error));
    return clear(store, &plan, NULL, error);
}
