#include "api/result.h"

#include "api/failure.h"
#include "api/receipt.h"

static bool binds_tighter(const ration_result *a, const ration_result *b)
{
    if (a->retry_after_us != b->retry_after_us)
        return a->retry_after_us > b->retry_after_us;
    if (a->remaining != b->remaining)
        return a->remaining < b->remaining;
    return a->reset_in_us > b->reset_in_us;
}

static void combine(const struct call *call, const struct answer *answer, ration_status cause,
                    int64_t horizon_us, ration_result *each, ration_result *result)
{
    int64_t wait_us = 0;
    for (size_t i = 0; i < call->count; i++)
        wait_us = most(wait_us, answer->verdicts[i].wait_us);
    bool accepted = wait_us <= horizon_us;

    for (size_t i = 0; i < call->count; i++) {
        ration_result own;
        result_of_limit(&answer->verdicts[i], call->limits[i].rule, call->limits->cost, accepted,
                        &own);
        own.binding = (uint8_t)i;
        own.degraded = cause != RATION_OK;
        own.cause = cause;
        if (i == 0 || binds_tighter(&own, result))
            *result = own;
        if (each != NULL)
            each[i] = own;
    }
    if (accepted)
        result->delay_us = wait_us;
}

ration_status result_build_any(ration_store *store, const struct plan *plan,
                               const ration_request *request, ration_status status,
                               struct answer *answer, ration_result *result, ration_error *error)
{
    const struct call *call = &plan->call;
    ration_status cause = status;
    bool counted = true;
    if (cause != RATION_OK) {
        store_blame(store, cause, error);
        status = failure_answer(store, plan->on_failure, cause, call, answer, error);
        counted = plan->on_failure == RATION_ON_FAILURE_LOCAL;
    }
    if (status != RATION_OK) {
        result_void(request, call->peek ? TO_PEEK : TO_TAKE, result);
        return status;
    }

    combine(call, answer, cause, counted ? call->horizon_us : 0, request->each, result);
    if (call->receipt != NULL)
        *request->receipt =
            receipt_of(result->accepted && counted ? *call->receipt : (struct receipt){0});
    if (plan->shadow) {
        result->shadow_refused = !result->accepted;
        result->accepted = true;
        result->retry_after_us = 0;
        result->delay_us = 0;
    }
    return RATION_OK;
}

void result_void(const ration_request *request, enum purpose purpose, ration_result *result)
{
    if (result != NULL)
        *result = (ration_result){0};
    if (request == NULL)
        return;
    if (request->receipt != NULL && purpose == TO_TAKE)
        *request->receipt = (ration_receipt){0};
    size_t count = request->policy != NULL ? request->policy->rule_count : request->limit_count;
    if (request->each != NULL && count <= RATION_MAX_LIMITS)
        memset(request->each, 0, count * sizeof *request->each);
}
