/* From verdicts to the caller's result, for the general path and a store's fast one alike. */
#ifndef RATION_RESULTS_H
#define RATION_RESULTS_H

#include "store/store.h"

/* A lease may be released long before it ends, or extended, so its end says little of when to ask.
 */
#define LEASE_RETRY_US (5 * RATION_SECOND)

/* What one limit says. `booked` means that its wait is over by the time that the caller acts. */
HOT void result_of_limit(const struct verdict *verdict, const ration_rule *rule, int64_t cost,
                         bool booked, ration_result *result)
{
    int64_t retry_after_us = booked ? 0 : verdict->wait_us;
    if (retry_after_us > LEASE_RETRY_US && rule_kind(rule) == KIND_LEASE)
        retry_after_us = LEASE_RETRY_US;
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
    result->more_in_us = verdict->more_in_us;
}

/* Makes the result a refusal if the answer has a block. */
HOT void result_add_block(const struct answer *answer, ration_result *result)
{
    if (!UNLIKELY(answer->blocked_us != 0))
        return;
    result->accepted = false;
    result->blocked = true;
    result->penalized = answer->penalized;
    result->remaining = 0;
    result->retry_after_us = most(result->retry_after_us, answer->blocked_us);
    result->reset_in_us = most(result->reset_in_us, answer->blocked_us);
}

/* Whether `a` describes a take better than `b`: it waits longer, or else has less left. */
HOT bool result_binds_tighter(const ration_result *a, const ration_result *b)
{
    if (a->retry_after_us != b->retry_after_us)
        return a->retry_after_us > b->retry_after_us;
    if (a->remaining != b->remaining)
        return a->remaining < b->remaining;
    return a->reset_in_us > b->reset_in_us;
}

#endif
