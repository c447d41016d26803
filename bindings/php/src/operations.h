#ifndef PHP_RATION_OPERATIONS_H
#define PHP_RATION_OPERATIONS_H

#include "action.h"
#include "limits_object.h"

/* Returns the LimiterResult of a take, a booking or a peek, or throws. */
void return_take(zval *return_value, struct limits *limits, ration_operation operation,
                 const struct terms *terms);

/* The same for a group of these limits that has run. */
zend_object *limits_result_new(const struct limits *limits, ration_group *group,
                               const struct terms *terms, bool is_take);

#endif
