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
    PyObject *each;
};

extern PyTypeObject *result_type;
extern PyMethodDef result_functions[];

bool result_add_to(PyObject *module);
/* `error` is read only if the result is degraded. */
struct result *result_new(const ration_result *figures, const ration_error *error);
