/* _core.Requests, the base of ration.Limits: a store and some parts that pass together. */
#pragma once

#include "part.h"
#include "store.h"

struct requests {
    PyVarObject ob_base;
    struct store *store;
    struct part parts[];
};

bool requests_add_to(PyObject *module);

/* The parts are zeroed, for the caller to fill in. */
struct requests *requests_new(struct store *store, size_t count);
