/* A part is what one request is made from: a key under rules, or under a policy. It is a tuple of
 * the key, the bytes of its ration_rule array, and the bytes of its policy's ration_request. One of
 * the last two is None. */
#pragma once

#include "support.h"

/* `text` has one rule, or several with commas between them. */
PyObject *part_under_rules(PyObject *key, PyObject *text);
/* `key` takes the place of the request's own. `owner` holds the policy, unless the store's config
 * does, and is kept alive as a fourth item. */
PyObject *part_under_policy(PyObject *key, const ration_request *request, PyObject *owner);

/* Makes a request with a cost of 1, which points into `limits` and into the part. */
bool part_request(PyObject *part, ration_limit limits[RATION_MAX_LIMITS], ration_request *request);
