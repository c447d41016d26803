/* An open store: how long it lives, its clock, and the way to use it without the GIL. */
#pragma once

#include "support.h"

struct store {
    PyObject ob_base;
    ration_store *_Atomic handle;
    _Atomic bool is_open;
    SHARED size_t users; /* the Limiter until it is closed, and its calls, groups and queues */
    PyObject *config_capsule;
    const ration_config *config; /* NULL if it has no policies */
    PyObject *clock;             /* NULL for the system's */
    /* The clock's latest reading. Python's code is not run from inside the library, where it could
     * neither raise an exception nor safely wait for the GIL. */
    _Atomic int64_t now_us;
    PyObject *requests_type; /* the class of what limit(), policy() and match() return */
};

int store_init(PyObject *self, PyObject *arguments, PyObject *keywords);
int store_traverse(PyObject *self, visitproc visit, void *arg);
void store_dealloc(PyObject *self);
PyObject *store_close(PyObject *self, PyObject *unused);

/* These raise an exception when they return false or NULL. */
bool store_is_open(const struct store *store);
/* Comes before each operation. */
bool store_read_clock(struct store *store);
/* Keeps the handle from being closed until store_let_go(). */
bool store_use(struct store *store);
void store_let_go(struct store *store);

/* Reads the clock, uses the store and releases the GIL, until store_leave(), which then returns as
 * succeeded() does. */
struct errand {
    struct store *store;
    PyThreadState *thread;
    ration_error error;
};
bool store_enter(struct errand *errand);
bool store_leave(struct errand *errand, ration_status status);
