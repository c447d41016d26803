/* Failure policies: what happens after a store's method has failed. */
#ifndef RATION_FAILURE_H
#define RATION_FAILURE_H

#include "store/store.h"

/* A fallback's URL, which may be NULL, has to be that of a local store. */
ration_status fallback_check(const char *text, ration_error *error);

/* Keeps the fallback's URL. If it is clear already that the fallback will be wanted, opens it now:
 * a mistake should not wait for an outage to show. */
ration_status failure_prepare(ration_store *store, const ration_options *options,
                              ration_error *error);

/* Answers a take that failed with `status`, as `policy` says. `error` keeps the cause. */
ration_status failure_answer(ration_store *store, ration_on_failure policy, ration_status status,
                             const struct call *call, struct answer *answer, ration_error *error);

/* These follow a give-back or a clear under RATION_ON_FAILURE_LOCAL, whether or not it failed. */
ration_status failure_give_back(ration_store *store, ration_status status, const struct call *call,
                                bool *refunded);
void failure_clear(ration_store *store, const struct call *call);

#endif
