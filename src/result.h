/* From a store's answer to the caller's result. */
#ifndef RATION_RESULT_H
#define RATION_RESULT_H

#include "plan.h"

/* What one limit says. `booked` means that its wait is over by the time that the caller acts. */
static inline void result_of_limit(const struct verdict *verdict, const ration_rule *rule,
                                   int64_t cost, bool booked, ration_result *result)
{
    int64_t retry_after_us = booked ? 0 : verdict->wait_us;
    int64_t remaining = most(rule_capacity(rule) - verdict->used, 0);
    /* Room behind a queue of waiters is not on offer. */
    if (retry_after_us != 0 && remaining >= cost)
        remaining = 0;
    *result = (ration_result){
        .accepted = retry_after_us == 0,
        .limit = rule_capacity(rule),
        .used = verdict->used,
        .remaining = remaining,
        .reset_in_us = verdict->reset_in_us,
        .retry_after_us = retry_after_us,
    };
}

/* Ends a take or a peek for which the store returned `status`: applies the failure policy, and
 * writes the result, and the request's `each` and receipt. */
ration_status result_settle(ration_store *store, const struct plan *plan,
                            const ration_request *request, ration_status status,
                            struct answer *answer, ration_result *result, ration_error *error);

/* Zeroes whatever a take would write. Either may be NULL, and the request may be invalid. */
void result_void(const ration_request *request, enum purpose purpose, ration_result *result);

#endif
