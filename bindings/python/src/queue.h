/* A ration_queue, for one event loop. */
#pragma once

#include "support.h"

bool queue_add_to(PyObject *module);

/* A method of Store. */
PyObject *queue_open(PyObject *self, PyObject *unused);
