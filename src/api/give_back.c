/* Give back and clear. */
#include "api/failure.h"
#include "api/plan.h"

static ration_status give_back(ration_store *store, const struct plan *plan, bool *refunded,
                               ration_error *error)
{
    if (plan->call.receipt != NULL && plan->call.receipt->nonce == 0)
        return RATION_OK;
    bool lowered = false;
    ration_status status =
        store->methods->amend(store, &plan->call, AMEND_GIVE_BACK, &lowered, error);
    store_blame(store, status, error);
    if (plan->on_failure == RATION_ON_FAILURE_LOCAL)
        status = failure_give_back(store, status, &plan->call, &lowered);
    if (refunded != NULL)
        *refunded = lowered;
    return status;
}

ration_status ration_give_back(ration_store *store, const void *key, size_t key_len,
                               const ration_rule *rule, int64_t cost, bool *refunded,
                               ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    if (refunded != NULL)
        *refunded = false;
    TRY(store_check(store, error));
    TRY(key_check(key, key_len, error));
    if (rule != NULL)
        TRY(rule_check(rule, error));
    TRY(count_check("cost", cost, error));
    struct plan plan;
    plan_key(&plan, store, key, key_len, rule, cost);
    return give_back(store, &plan, refunded, error);
}

ration_status ration_request_give_back(ration_store *store, const ration_request *request,
                                       bool *refunded, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    if (refunded != NULL)
        *refunded = false;
    struct plan plan;
    TRY(plan_request(&plan, store, request, TO_GIVE_BACK, error));
    return give_back(store, &plan, refunded, error);
}

static ration_status clear(ration_store *store, const struct plan *plan, ration_error *error)
{
    if (plan->on_failure == RATION_ON_FAILURE_LOCAL)
        failure_clear(store, &plan->call);
    return store_blame(store, store->methods->clear(store, &plan->call, &(bool){0}, error), error);
}

ration_status ration_clear(ration_store *store, const void *key, size_t key_len,
                           ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    TRY(store_check(store, error));
    TRY(key_check(key, key_len, error));
    struct plan plan;
    plan_key(&plan, store, key, key_len, NULL, 1);
    return clear(store, &plan, error);
}

ration_status ration_request_clear(ration_store *store, const ration_request *request,
                                   ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    struct plan plan;
    TRY(plan_request(&plan, store, request, TO_CLEAR, error));
    return clear(store, &plan, error);
}
