/* Takes that may wait. They sleep here and not in the library, so that PHP code can run meanwhile:
 * the clock's sleep(), or a signal handler. If that throws or exits, the booking is given back.
 * Whatever returns false here has thrown. */
#ifndef PHP_RATION_WAIT_H
#define PHP_RATION_WAIT_H

#include "handle.h"

/* As ration_request_take(). */
bool take_one(struct handle *limiter, const ration_request *request, ration_result *result,
              ration_error *error);

/* As ration_take_all(). */
bool take_all(struct handle *limiter, const ration_request *requests, size_t count,
              ration_result *result, ration_result *results, ration_error *error);

#endif
