/* The short way for the usual take on a local store, which needs no plan. Each function returns
 * false, with nothing changed, for any take that is invalid or needs more: a wait, a penalty, a
 * receipt, a failure policy. That one then goes the general way, and gets the same answer. */
#ifndef RATION_SHORTCUT_H
#define RATION_SHORTCUT_H

#include "store/store.h"

bool shortcut_key(ration_store *store, const void *key, size_t key_len, const ration_rule *rule,
                  int64_t cost, ration_result *result);
bool shortcut_request(ration_store *store, const ration_request *request, ration_result *result);

/* Does up to STORE_BATCH requests, as far as they can go this way, and returns how many. */
size_t shortcut_batch(ration_store *store, const ration_request *requests, size_t count,
                      ration_result *results);

#endif
