/* RateLimitResult and LimiterResult. */
#ifndef PHP_RATION_RESULT_H
#define PHP_RATION_RESULT_H

#include <php.h>
#include <ration.h>

void results_start(void);

zend_object *rate_limit_result_new(const ration_result *result);

/* The others make a LimiterResult. `error` explains a degraded one, and may be NULL. */
zend_object *limiter_result_new(const ration_result *result, const ration_error *error);

/* With the result of each of its `count` limits. */
zend_object *request_result_new(const ration_result *result, const ration_result *each,
                                size_t count, const ration_error *error);

/* Unless it `is_joined`, the group has one member, and the result lists that one's limits. */
zend_object *group_result_new(ration_group *group, bool is_joined, bool wants_receipt);

bool result_is_accepted(zend_object *object);

/* Lists a new joined result's members under the keys of `names`, if there are as many. */
void result_name_members(zend_object *object, HashTable *names);

/* These two write fields in the style of `config`, which may be NULL. */
void write_headers(zval *headers, const ration_config *config, const ration_group *const *groups,
                   size_t count);
void result_add_headers(zend_object *object, const ration_config *config,
                        const ration_group *group);

/* A typed property that is about to be set for the first time, as each must be after
 * zend_objects_new(), which leaves them as raw memory. */
static inline zval *fresh_property(zend_object *object, int number)
{
    zval *value = OBJ_PROP_NUM(object, number);
    Z_PROP_FLAG_P(value) = 0;
    return value;
}

#endif
