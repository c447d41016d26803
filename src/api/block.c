/* Blocking a key under a policy. */
#include "api/failure.h"
#include "api/plan.h"

static ration_status plan_block(struct plan *plan, const ration_store *store,
                                const ration_policy *policy, const void *key, size_t key_len,
                                ration_error *error)
{
    if (policy == NULL)
        return fail(error, RATION_INVALID, "a block belongs to a policy; name one");
    TRY(plan_key(plan, store, policy, key, key_len, error));
    plan->call.count = 0;
    return RATION_OK;
}

/* Whether the plan has a fallback, which then has to keep the same keys out during an outage. */
static bool has_detour(ration_store *store, const struct plan *plan, struct detour *detour)
{
    ration_error unused;
    return plan->on_failure == RATION_ON_FAILURE_LOCAL &&
           detour_start(store, &plan->call, detour, &unused) == RATION_OK;
}

ration_status ration_block(ration_store *store, const ration_policy *policy, const void *key,
                           size_t key_len, int64_t duration_us, int64_t *ends_in_us,
                           ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    int64_t unwanted_us;
    if (ends_in_us == NULL)
        ends_in_us = &unwanted_us;
    *ends_in_us = 0;
    struct plan plan;
    TRY(plan_block(&plan, store, policy, key, key_len, error));
    if (duration_us < RATION_MILLISECOND || duration_us > RATION_MAX_DURATION)
        return fail(error, RATION_INVALID, "a block must last 1 ms to 2147483647 s");
    struct detour detour;
    if (has_detour(store, &plan, &detour))
        (void)detour.store->methods->block(detour.store, &detour.call, duration_us, &(int64_t){0},
                                           error);
    return store_blame(
        store, store->methods->block(store, &plan.call, duration_us, ends_in_us, error), error);
}

ration_status ration_unblock(ration_store *store, const ration_policy *policy, const void *key,
                             size_t key_len, bool *was_blocked, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    bool unwanted;
    if (was_blocked == NULL)
        was_blocked = &unwanted;
    *was_blocked = false;
    struct plan plan;
    TRY(plan_block(&plan, store, policy, key, key_len, error));
    struct detour detour;
    if (has_detour(store, &plan, &detour))
        (void)detour.store->methods->unblock(detour.store, &detour.call, &(bool){false}, error);
    return store_blame(store, store->methods->unblock(store, &plan.call, was_blocked, error),
                       error);
}

ration_status ration_list_blocks(ration_store *store, const ration_policy *policy,
                                 ration_block_visitor *visit, void *context, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    TRY(store_check(store, error));
    if (visit == NULL)
        return fail(error, RATION_INVALID, "the function to call for each block is NULL");
    const struct scope *scope = policy != NULL ? &policy->scope : NULL;
    return store_blame(store, store->methods->list_blocks(store, scope, visit, context, error),
                       error);
}
