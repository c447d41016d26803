/* The methods of _core.Store that say what is limited. None of them reaches the store. */
#pragma once

#include "support.h"

PyObject *lookup_limit(PyObject *self, PyObject *arguments);
PyObject *lookup_policy(PyObject *self, PyObject *arguments, PyObject *keywords);
PyObject *lookup_match(PyObject *self, PyObject *arguments);
PyObject *lookup_client_key(PyObject *self, PyObject *arguments, PyObject *keywords);
