/* A Limiter's policies. Whatever returns NULL or false here has thrown. */
#ifndef PHP_RATION_POLICIES_H
#define PHP_RATION_POLICIES_H

#include "handle.h"

const ration_config *required_config(const struct handle *handle);

/* For a NULL `name`, `*policy` is NULL. */
bool find_policy(const struct handle *handle, const zend_string *name,
                 const ration_policy **policy);

#endif
