/* From calls to the command that runs them. Each function returns an eval to free(), or NULL if
 * there is no memory. */
#ifndef RATION_REQUEST_H
#define RATION_REQUEST_H

#include "store/redis/script/names.h"
#include "store/redis/script/scripts.h"

/* Takes and peeks, which the server runs in order. A counter's side hash is named only if there is
 * a receipt, or `with_side` is set. */
struct eval *request_takes(struct prefix prefix, const struct call *const *calls, size_t count,
                           bool with_side);
struct eval *request_give_back(struct prefix prefix, const struct call *call);
struct eval *request_clear(struct prefix prefix, const struct scope *scope,
                           const struct limit *limit);

#endif
