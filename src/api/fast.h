/* The fast path: a take that needs no group goes straight to a store that has `take_fast`. One that
 * is invalid, or needs a wait, a penalty, a receipt, an order or a failure policy, is left with
 * nothing changed, and goes the general way of requests.h. ration_take() and ration_request_book()
 * begin here. */
#ifndef RATION_FAST_H
#define RATION_FAST_H

#include "ration.h"

/* Does up to STORE_BATCH requests, as far as they can go this way, and returns how many. */
size_t fast_take_batch(ration_store *store, const ration_request *requests, size_t count,
                       ration_result *results);

#endif
