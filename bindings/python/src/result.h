/* ration.Result. It keeps the library's figures, and converts each when it is asked for. */
#pragma once

#include "support.h"

struct result {
    PyObject ob_base;
    ration_result figures;
    bool joined; /* it answers several requests, so `each` has one for each of those */
    /* Each of these is NULL if there is none. */
    PyObject *error;
    PyObject *receipt;
    PyObject *tier;
    PyObject *each;
};

extern PyTypeObject *result_type;

bool result_add_to(PyObject *module);
/* The Result of one request. `each` is read only if it has several rules, and `error` only if it is
 * degraded. */
struct result *result_new(const ration_result *figures, const ration_result *each,
                          size_t rule_count, const ration_error *error);
/* The Result of a group's last take, peek or charge. */
struct result *result_of_group(const ration_group *group);
