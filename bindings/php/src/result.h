/* RateLimitResult and LimiterResult. */
#ifndef PHP_RATION_RESULT_H
#define PHP_RATION_RESULT_H

#include <php.h>
#include <ration.h>

void results_start(void);

zend_object *rate_limit_result_new(const ration_result *result);

/* The others make a LimiterResult. They read `error` only if the result is degraded. */
zend_object *limiter_result_new(const ration_result *result, const ration_error *error);

/* With the receipt and the result of each limit, which were written where `request` says. */
zend_object *request_result_new(const ration_request *request, const ration_result *result,
                                const ration_error *error);

/* Of ration_take_all(). Takes over `member_results`. */
zend_object *group_result_new(const ration_result *result, const ration_error *error,
                              HashTable *member_results);

/* Fills in a new LimiterResult's $headers, in the style of `config`, which may be NULL. */
void result_add_headers(zend_object *object, const ration_config *config,
                        const ration_request *requests, size_t count, const ration_result *result);

#endif
