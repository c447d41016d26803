#pragma once

#include "support.h"

/* Store._take_batch(): from a tuple of calls to a list, with a Result or an exception for each. */
PyObject *take_batch(PyObject *self, PyObject *calls);
