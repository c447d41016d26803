/* From a store's answer to the caller's result. */
#ifndef RATION_RESULT_H
#define RATION_RESULT_H

#include "api/plan.h"

/* What one limit says. `booked` means that its wait is over by the time that the caller acts. */
static inline void result_of_limit(const struct verdict *verdict, const ration_rule *rule,
                                   int64_t cost, bool booked, ration_result *result)
{
    int64_t retry_after_us = booked ? 0 : verdict->wait_us;
    int64_t remaining = most(rule_capacity(rule) - verdict->used, 0);
    /* Room behind a queue of waiters is not on offer. */
    if (retry_after_us != 0 && remaining >= cost)
        remaining = 0;
    /* Field by field: gcc zeroes a whole struct with `rep stos`, which costs a tenth of a take. */
    memset(result, 0, offsetof(ration_result, limit));
    result->accepted = retry_after_us == 0;
    result->limit = rule_capacity(rule);
    result->used = verdict->used;
    result->remaining = remaining;
    result->reset_in_us = verdict->reset_in_us;
    result->retry_after_us = retry_after_us;
    memset(&result->waited_us, 0, sizeof *result - offsetof(ration_result, waited_us));
}

ration_status result_build_any(ration_store *store, const struct plan *plan,
                               const ration_request *request, ration_status status,
                               struct answer *answer, ration_result *result, ration_error *error);

/* Ends a take or a peek for which the store returned `status`: applies the failure policy, and
 * writes the result, and the request's `each` and receipt. */
HOT ration_status result_build(ration_store *store, const struct plan *plan,
                               const ration_request *request, ration_status status,
                               struct answer *answer, ration_result *result, ration_error *error)
{
    const struct call *call = &plan->call;
    if (status != RATION_OK || call->count > 1 || call->horizon_us != 0 || call->receipt != NULL ||
        request->each != NULL || plan->shadow)
        return result_build_any(store, plan, request, status, answer, result, error);
    result_of_limit(answer->verdicts, call->limits->rule, call->limits->cost, false, result);
    return RATION_OK;
}

/* Zeroes whatever a take would write. Either may be NULL, and the request may be invalid. */
void result_void(const ration_request *request, enum purpose purpose, ration_result *result);

#endif
