/* Failure policies: what happens after a store's method has failed. */
#ifndef RATION_FAILURE_H
#define RATION_FAILURE_H

#include "store/store.h"

static inline ration_status failure_policy_check(ration_on_failure policy, ration_error *error)
{
    if ((unsigned)policy > RATION_ON_FAILURE_LOCAL)
        return fail(error, RATION_INVALID, "there is no failure policy %u", (unsigned)policy);
    return RATION_OK;
}

/* Opens the fallback now if it is clear already that it will be wanted: a mistake should not wait
 * for an outage to show. */
ration_status failure_prepare(ration_store *store, ration_error *error);

/* Answers a take that failed with `status`, as `policy` says. `error` keeps the cause. A refusal
 * takes the call's horizon away, so that it is not mistaken for a booking. */
ration_status failure_answer(ration_store *store, ration_on_failure policy, ration_status status,
                             struct call *call, struct answer *answer, ration_error *error);

/* A call, moved to a store's fallback. The fallback may serve other stores too, so the call gets a
 * scope of that store's own. `call` points into the struct. */
struct detour {
    ration_store *store;
    struct scope scope;
    struct call call;
};

ration_status detour_start(ration_store *store, const struct call *call, struct detour *detour,
                           ration_error *error);

#endif
