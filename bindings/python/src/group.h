/* A ration_group. The package sees to it that only one thread uses it at a time. */
#pragma once

#include "store.h"

#define MAX_COSTS 64

struct group {
    PyObject ob_base;
    ration_group *handle;
    struct store *store;
    PyObject *config_capsule; /* of its policies */
    bool is_queued;
};

/* What a ration._actions.Action says. It points into that. */
struct action {
    ration_action action;
    ration_cost costs[MAX_COSTS];
    struct headers headers;
};

extern PyTypeObject *group_type;

bool group_add_to(PyObject *module);
/* The caller gives it its handle. It keeps the store open. */
struct group *group_new(struct store *store, PyObject *config_capsule);
/* Comes before each operation. `read->headers` is the caller's to free, even if this fails. */
bool group_prepare(struct group *group, PyObject *action, struct action *read);
/* Its Result, or None if it would have to wait, or fails. */
PyObject *group_take_at_once(struct group *group, int64_t cost);

/* A method of Store. */
PyObject *group_run_batch(PyObject *self, PyObject *pairs);
