/* RateLimitResult and LimiterResult. */
#ifndef PHP_RATION_RESULT_H
#define PHP_RATION_RESULT_H

#include <php.h>
#include <ration.h>

void results_start(void);

zend_object *rate_limit_result_new(const ration_result *result);

/* `error` is read only if the result is degraded. `request`, which may be NULL, is where the
 * receipt and the result of each limit were written. */
zend_object *limiter_result_new(const ration_result *result, const ration_error *error,
                                const ration_request *request);

#endif
