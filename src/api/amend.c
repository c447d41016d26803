#include "api/amend.h"

#include "api/failure.h"
#include "api/receipt.h"

/* Follows an amendment under RATION_ON_FAILURE_LOCAL, whether or not it failed. A receipt is good
 * in one store at most, so one from an outage can be tried after the outage too. */
static ration_status amend_fallback(ration_store *store, ration_status status,
                                    const struct call *call, enum amendment amendment, bool *done)
{
    bool stray_receipt = call->receipt != NULL && status == RATION_OK && !*done;
    if (!is_store_failure(status) && !stray_receipt)
        return status;
    struct detour detour;
    ration_error unused;
    bool asked = detour_start(store, call, &detour, &unused) == RATION_OK &&
                 detour.store->methods->amend(detour.store, &detour.call, amendment, done,
                                              &unused) == RATION_OK;
    return asked && *done ? RATION_OK : status;
}

/* `done` may be NULL, and has been cleared if it is not. */
static ration_status amend(ration_store *store, const struct plan *plan, enum amendment amendment,
                           bool *done, ration_error *error)
{
    const struct call *call = &plan->call;
    if (call->count == 0 || (call->receipt != NULL && call->receipt->nonce == 0))
        return RATION_OK;
    bool changed = false;
    ration_status status = store->methods->amend(store, call, amendment, &changed, error);
    store_blame(store, status, error);
    if (plan->on_failure == RATION_ON_FAILURE_LOCAL)
        status = amend_fallback(store, status, call, amendment, &changed);
    if (done != NULL)
        *done = changed;
    return status;
}

static ration_status begin(struct plan *plan, const ration_store *store,
                           const ration_request *request, bool *done, ration_error *error)
{
    if (done != NULL)
        *done = false;
    TRY(plan_limits(plan, store, request, error));
    if (request->receipt == NULL)
        return RATION_OK;
    plan->call.receipt = &plan->receipt;
    return receipt_open(request->receipt, &plan->receipt, error);
}

static ration_status receipt_needed(const struct plan *plan, const char *verb, ration_error *error)
{
    if (plan->call.receipt == NULL)
        return fail(error, RATION_INVALID, "to %s a take, give its receipt", verb);
    return RATION_OK;
}

/* Drops the limits for which `wanted` is false. The others keep their lanes. */
static void keep_limits(struct plan *plan, bool (*wanted)(const struct limit *limit))
{
    size_t kept = 0;
    for (size_t i = 0; i < plan->call.count; i++)
        if (wanted(&plan->limits[i]))
            plan->limits[kept++] = plan->limits[i];
    plan->call.count = kept;
}

static bool is_lease(const struct limit *limit)
{
    return rule_kind(limit->rule) == KIND_LEASE;
}

static bool has_cost(const struct limit *limit)
{
    return !is_lease(limit) && limit->cost != RATION_UNCHANGED;
}

ration_status ration_give_back(ration_store *store, const void *key, size_t key_len,
                               const ration_rule *rule, int64_t cost, bool *refunded,
                               ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    struct lone_request lone;
    if (lone_request_make(&lone, key, key_len, rule, cost, NULL) == RATION_OK)
        return ration_request_give_back(store, &lone.request, refunded, error);
    if (refunded != NULL)
        *refunded = false;
    struct plan plan;
    TRY(plan_key(&plan, store, NULL, key, key_len, error));
    TRY(count_check("cost", cost, 1, RATION_MAX_COUNT, error));
    plan.limits[0].cost = cost;
    return amend(store, &plan, AMEND_GIVE_BACK, refunded, error);
}

ration_status ration_request_give_back(ration_store *store, const ration_request *request,
                                       bool *refunded, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    struct plan plan;
    TRY(begin(&plan, store, request, refunded, error));
    if (request->receipt == NULL) {
        TRY(plan_costs(&plan, 1, 0, error));
        keep_limits(&plan, has_cost);
    }
    return amend(store, &plan, AMEND_GIVE_BACK, refunded, error);
}

ration_status amend_undo(ration_store *store, const ration_request *request, struct receipt receipt,
                         ration_error *error)
{
    struct plan plan;
    TRY(plan_limits(&plan, store, request, error));
    plan.call.receipt = &receipt;
    return amend(store, &plan, AMEND_GIVE_BACK, NULL, error);
}

void amend_confirm(ration_store *store, const struct plan *take)
{
    struct plan plan = *take;
    plan.call.limits = plan.limits;
    keep_limits(&plan, has_cost);
    (void)amend(store, &plan, AMEND_SETTLE, NULL, &(ration_error){0});
}

static ration_status amend_leases(ration_store *store, const ration_request *request,
                                  enum amendment amendment, bool *done, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    const char *verb = amendment == AMEND_RELEASE ? "release" : "extend";
    struct plan plan;
    TRY(begin(&plan, store, request, done, error));
    TRY(receipt_needed(&plan, verb, error));
    keep_limits(&plan, is_lease);
    /* A tier may do without its policy's lease. It cannot lose one then either. */
    bool is_tier = request->policy != NULL && request->policy->tier_name != NULL;
    if (plan.call.count == 0 && is_tier && done != NULL)
        *done = amendment == AMEND_EXTEND && !plan.denied;
    if (plan.call.count == 0 && !is_tier)
        return fail(error, RATION_INVALID,
                    "there is no lease to %s; name the take's rule, such as 3 concurrent", verb);
    return amend(store, &plan, amendment, done, error);
}

ration_status ration_request_release(ration_store *store, const ration_request *request,
                                     bool *released, ration_error *error)
{
    return amend_leases(store, request, AMEND_RELEASE, released, error);
}

ration_status ration_request_extend(ration_store *store, const ration_request *request, bool *held,
                                    ration_error *error)
{
    return amend_leases(store, request, AMEND_EXTEND, held, error);
}

ration_status ration_request_settle(ration_store *store, const ration_request *request,
                                    bool *settled, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    struct plan plan;
    TRY(begin(&plan, store, request, settled, error));
    TRY(receipt_needed(&plan, "settle", error));
    TRY(plan_costs(&plan, RATION_UNCHANGED, RATION_UNCHANGED, error));
    keep_limits(&plan, has_cost);
    return amend(store, &plan, AMEND_SETTLE, settled, error);
}
