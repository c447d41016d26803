/* An open store: how long it lives, its clock, and the way to use it without the GIL. */
#pragma once

#include "support.h"

#include <stdatomic.h>

struct store {
    PyObject ob_base;
    ration_store *handle;
    bool closed;
    size_t users; /* threads that are in the library without the GIL; the last one closes */
    PyObject *config_capsule;
    const ration_config *config; /* NULL if it has no policies */
    PyObject *clock;             /* NULL for the system's */
    /* The clock's latest reading. Python's code is not run from inside the library, where it could
     * neither raise an exception nor safely wait for the GIL. */
    _Atomic int64_t now_us;
    PyObject *sleep;
    PyObject *requests_type; /* the class of what limit(), policy() and match() return */
};

int store_init(PyObject *self, PyObject *arguments, PyObject *keywords);
int store_traverse(PyObject *self, visitproc visit, void *arg);
void store_dealloc(PyObject *self);
PyObject *store_close(PyObject *self, PyObject *unused);

/* These raise an exception when they return false or NULL. */
bool store_is_open(const struct store *store);
bool store_has_policies(const struct store *store);
const ration_policy *store_policy(const struct store *store, const char *name);
/* Comes before each use of the handle: reads the clock, and checks that the store is open. */
bool store_prepare(struct store *store);

/* The same, and then releases the GIL until store_leave(). */
PyThreadState *store_enter(struct store *store);
void store_leave(struct store *store, PyThreadState *thread);
/* store_leave(), then succeeded(). */
bool store_finish(struct store *store, PyThreadState *thread, ration_status status,
                  const ration_error *error);
