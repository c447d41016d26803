/* What is done with a call, as the methods of _core.Call. */
#pragma once

#include "call.h"

bool operations_add_to(PyObject *module);

/* Takes, sleeping with the store's `sleep`, and returns the Result. */
PyObject *call_take(struct call *call);
