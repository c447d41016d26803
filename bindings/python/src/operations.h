/* What is done with a call, as the methods of _core.Call. */
#pragma once

#include "call.h"

struct call_object {
    PyObject ob_base;
    PyObject *owner; /* of the call's store and parts */
    struct call call;
};

bool operations_add_to(PyObject *module);

/* The caller goes on to call_init(). */
struct call_object *call_object_new(PyObject *owner);
bool is_call(PyObject *object);
struct call *call_of(PyObject *object);

/* Takes, sleeping with the store's `sleep`, and returns the Result. */
PyObject *call_take(struct call *call);
