/* _core.Requests, the base of ration.Limits: a store and some parts that pass together. */
#pragma once

#include "store.h"

bool requests_add_to(PyObject *module);

/* Takes the reference to `parts`, a tuple, which is NULL after an exception. */
PyObject *requests_new(struct store *store, PyObject *parts);
