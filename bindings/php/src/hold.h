/* Hold: a group that lives from its take until its work is over. */
#ifndef PHP_RATION_HOLD_H
#define PHP_RATION_HOLD_H

#include "action.h"

void hold_serve_class(zend_class_entry *class);

/* Takes over the group of an HTTP request, and takes from it. A refusal is a Hold too. */
void return_request_hold(zval *return_value, struct handle *limiter, ration_group *group,
                         const struct terms *terms);

#endif
