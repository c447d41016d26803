/* The general way of the takes that a fast path has left: a group for the length of the call. */
#ifndef RATION_REQUESTS_H
#define RATION_REQUESTS_H

#include "ration.h"

/* As ration_request_book() and ration_take(). */
ration_status take_generally(ration_store *store, const ration_request *request,
                             ration_result *result, ration_error *error);
ration_status take_key_generally(ration_store *store, const void *key, size_t key_len,
                                 const ration_rule *rule, int64_t cost, ration_result *result,
                                 ration_error *error);

/* Up to STORE_BATCH of a batch. `failure` is its first so far, and `error` has that, or else the
 * cause of its first degraded result. */
ration_status take_batch_generally(ration_store *store, const ration_request *requests,
                                   size_t count, ration_result *results, ration_status *statuses,
                                   ration_status failure, ration_error *error);

#endif
