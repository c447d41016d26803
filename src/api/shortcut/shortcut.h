/* The short way for the usual take on a local store, which needs no plan. ration_take() and
 * ration_request_book() begin here. A take that is invalid, or needs a wait, a penalty, a list of
 * receipts or a failure policy, is left with nothing changed, and goes the general way of take.h.
 */
#ifndef RATION_SHORTCUT_H
#define RATION_SHORTCUT_H

#include "store/store.h"

/* These two are false if the take has to go the general way. `results` may be NULL. */
bool shortcut_request(ration_store *store, const ration_request *request, ration_result *result);

/* Does up to STORE_BATCH requests, as far as they can go this way, and returns how many. */
size_t shortcut_batch(ration_store *store, const ration_request *requests, size_t count,
                      ration_result *results);

#endif
