#include "api/result.h"

#include "api/failure.h"
#include "api/receipt.h"

/* How often a waiter looks whether a lease has been released. */
#define LEASE_POLL_US (25 * RATION_MILLISECOND)

/* A denied key has no true retry-after, and one of 0 would invite a loop. */
#define DENIED_US RATION_DAY

static void combine(const struct plan *plan, const struct answer *answer, ration_status cause,
                    ration_result *result)
{
    const struct call *call = &plan->call;
    int64_t wait_us = answer_wait_us(call, answer);
    bool accepted = answer_accepts(call, answer);
    if (call->count == 0)
        *result = (ration_result){.accepted = true};
    for (size_t i = 0; i < call->count; i++) {
        const struct limit *limit = &call->limits[i];
        ration_result own;
        result_of_limit(&answer->verdicts[i], limit->rule, limit->cost, accepted, &own);
        own.binding = (uint8_t)i;
        own.degraded = cause != RATION_OK;
        own.cause = cause;
        result_add_block(answer, &own);
        if (i == 0 || result_binds_tighter(&own, result))
            *result = own;
        if (plan->request->each != NULL)
            plan->request->each[i] = own;
    }
    result->degraded = cause != RATION_OK;
    result->cause = cause;
    result_add_block(answer, result);
    if (accepted)
        result->delay_us = wait_us;
}

ration_status result_build(ration_store *store, struct plan *plan, ration_status status,
                           struct answer *answer, ration_result *result, ration_error *error)
{
    struct call *call = &plan->call;
    ration_status cause = plan->denied ? RATION_OK : status;
    bool counted = !plan->denied;
    if (must_refuse(cause)) {
        cause = error_mark(error, cause_of(cause));
        plan->on_failure = RATION_ON_FAILURE_REFUSE;
    }
    if (cause != RATION_OK) {
        store_blame(store, cause, error);
        counted = plan->on_failure == RATION_ON_FAILURE_LOCAL;
        status = failure_answer(store, plan->on_failure, cause, call, answer, error);
        if (status != RATION_OK) {
            result_void(plan->request, call->peek, result);
            return status;
        }
    }

    if (plan->denied)
        *result =
            (ration_result){.denied = true, .retry_after_us = DENIED_US, .reset_in_us = DENIED_US};
    else
        combine(plan, answer, cause, result);
    if (call->receipt != NULL && !(result->accepted && counted))
        *call->receipt = (struct receipt){0};
    if (call->receipt != NULL && plan->request->receipt != NULL)
        *plan->request->receipt = receipt_seal(*call->receipt);
    if (plan->shadow) {
        result->shadow_refused = !result->accepted;
        result->accepted = true;
        result->retry_after_us = 0;
        result->delay_us = 0;
    }
    return RATION_OK;
}

ration_status result_fetch(ration_store *store, struct plan *plan, struct answer *answer,
                           ration_result *result, ration_error *error)
{
    ration_status status =
        plan->denied ? RATION_OK : store->methods->take(store, &plan->call, 1, answer, error);
    return result_build(store, plan, status, answer, result, error);
}

int64_t result_ask_again_us(const struct plan *plan, const struct answer *answer)
{
    const struct call *call = &plan->call;
    if (plan->denied || answer->blocked_us > call->patience_us || answer_is_hopeless(call, answer))
        return 0;
    int64_t sleep_us = answer->blocked_us;
    for (size_t i = 0; i < call->count; i++) {
        int64_t wait_us = answer->verdicts[i].wait_us;
        if (rule_kind(call->limits[i].rule) == KIND_LEASE)
            wait_us = least(wait_us, least(LEASE_POLL_US, call->patience_us));
        sleep_us = most(sleep_us, wait_us);
    }
    return sleep_us;
}

void result_void(const ration_request *request, bool peek, ration_result *result)
{
    if (result != NULL)
        *result = (ration_result){0};
    if (request == NULL)
        return;
    if (request->receipt != NULL && !peek)
        *request->receipt = (ration_receipt){0};
    size_t count = request->policy != NULL ? request->policy->rule_count : request->limit_count;
    if (request->each != NULL && count <= RATION_MAX_LIMITS)
        memset(request->each, 0, count * sizeof *request->each);
}
