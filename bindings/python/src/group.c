/* A ration_group, through which every operation on keys goes. */
#include "core.h"

#define MAX_COSTS 64

struct group *group_new(struct store *store, PyObject *config_capsule)
{
    struct group *group = (struct group *)PyType_GenericAlloc(group_type, 0);
    if (group == NULL)
        return NULL;
    group->store = (struct store *)new_reference(&store->ob_base);
    group->config_capsule = new_reference(config_capsule);
    group->keeper = store_keep_open(store);
    return (struct group *)unless_raised(&group->ob_base);
}

PyObject *group_of_requests(struct store *store, const ration_request *requests, size_t count)
{
    struct group *group = group_new(store, store->config_capsule);
    ration_error error;
    if (group != NULL)
        succeeded(ration_group_new(store->handle, requests, count, &group->handle, &error), &error);
    return unless_raised((PyObject *)group);
}

/* Group(store) has no limits, and Group(store, key) stands for all that the key has. */
static PyObject *group_of_key(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    struct store *store;
    struct text key = {0};
    if (!PyArg_ParseTuple(arguments, "O!|O&", store_type, &store, read_text, &key))
        return NULL;
    ration_request request = {.key = key.bytes, .key_len = key.len};
    return group_of_requests(store, &request, key.bytes != NULL);
}

static ration_group *handle_of(PyObject *self)
{
    return ((struct group *)self)->handle;
}

static void dealloc(PyObject *self)
{
    struct group *group = (struct group *)self;
    ration_group_free(group->handle);
    Py_XDECREF(group->keeper);
    Py_DECREF(group->config_capsule);
    Py_DECREF(group->store);
    object_free(self);
}

/* ---- Operations ------------------------------------------------------------------------------ */

struct costs {
    ration_cost named[MAX_COSTS + 1];
    size_t count;
    PyObject *units; /* a dict of its own, so that no other thread can free their names */
};

static int read_cost(PyObject *integer_or_none, void *costs)
{
    struct costs *read = costs;
    read->named->unit = NULL;
    return integer_or_none == Py_None ||
           read_count(integer_or_none, &read->named[read->count++].cost);
}

static int read_units(PyObject *mapping_or_none, void *costs)
{
    struct costs *read = costs;
    if (mapping_or_none == Py_None)
        return 1;
    read->units = PyObject_CallFunctionObjArgs((PyObject *)&PyDict_Type, mapping_or_none, NULL);
    if (read->units == NULL)
        return 0;
    if (PyDict_Size(read->units) > MAX_COSTS)
        return PyErr_Format(PyExc_ValueError, "costs has more than %d units", MAX_COSTS) != NULL;
    PyObject *unit;
    PyObject *cost;
    for (Py_ssize_t position = 0; PyDict_Next(read->units, &position, &unit, &cost); read->count++)
        if (!PyArg_Parse(unit, "s;a unit is a str", &read->named[read->count].unit) ||
            !read_count(cost, &read->named[read->count].cost))
            return 0;
    return 1;
}

static int read_wait(PyObject *seconds_or_none, void *action)
{
    ration_action *read = action;
    if (seconds_or_none == Py_None)
        return 1;
    read->flags |= RATION_OWN_WAIT;
    return read_duration(seconds_or_none, &read->wait_us);
}

static int read_receipt(PyObject *text, void *receipt)
{
    return PyArg_Parse(text, "s;a receipt is the str that a Result has", receipt);
}

bool group_run_at_once(ration_group *group, ration_action action)
{
    int64_t wait_us = action.wait_us;
    for (size_t i = 0; i < group->count && !(action.flags & RATION_OWN_WAIT); i++)
        wait_us |= group->members[i]->wait_us;
    action.flags |= RATION_AT_ONCE;
    return (action.operation != RATION_TAKE || wait_us == 0) &&
           ration_group_run(group, &action) != RATION_BUSY;
}

static bool signal_has_raised(void *thread)
{
    PyEval_RestoreThread(thread);
    bool has_raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    PyEval_SaveThread();
    return has_raised;
}

/* What can be done at once keeps the GIL, since giving it up would cost more. */
static void run_here(ration_group *group, ration_action *action)
{
    if (group_run_at_once(group, *action))
        return;
    action->interrupted = signal_has_raised;
    action->context = PyEval_SaveThread();
    (void)!ration_group_run(group, action);
    PyEval_RestoreThread(action->context);
}

/* Raises the failure of the last operation, if that is over. */
static PyObject *check(PyObject *self, PyObject *unused)
{
    const struct group *group = (struct group *)self;
    bool is_good = group->is_queued || succeeded(group->handle->status, &group->handle->error);
    return is_good ? new_reference(self) : NULL;
}

static PyObject *run(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"operation", "flags", "cost",    "costs",    "wait", "status",
                                  "headers",   "queue", "receipt", "duration", NULL};
    struct group *group = (struct group *)self;
    if (group->is_queued)
        return PyErr_Format(PyExc_RuntimeError, "an earlier operation is under way");
    ration_action action = {0};
    struct costs costs;
    costs.count = 0;
    costs.units = NULL;
    struct headers headers = {0};
    PyObject *queue = NULL;
    if (PyArg_ParseTupleAndKeywords(arguments, keywords, "I|IO&O&O&iO&$O!O&O&", (char **)names,
                                    &action.operation, &action.flags, read_cost, &costs, read_units,
                                    &costs, read_wait, &action, &action.http_status, read_headers,
                                    &headers, queue_type, &queue, read_receipt, &action.receipt,
                                    read_duration, &action.duration_us) &&
        store_read_clock(group->store)) {
        action.costs = costs.named;
        action.cost_count = costs.count;
        action.headers = headers.fields;
        action.header_count = headers.count;
        if (queue != NULL)
            queue_submit(queue, group, &action);
        else
            run_here(group->handle, &action);
    }
    Py_XDECREF(costs.units);
    PyMem_Free(headers.fields);
    return PyErr_Occurred() ? NULL : check(self, NULL);
}

/* Each argument is a pair: a group of this store, and its cost. */
PyObject *group_run_batch(PyObject *self, PyObject *pairs)
{
    size_t count = (size_t)Py_SIZE(pairs);
    ration_action *actions =
        PyMem_Calloc(count, sizeof *actions + sizeof(ration_cost) + sizeof(ration_group *));
    if (actions == NULL)
        return PyErr_NoMemory();
    ration_cost *costs = (ration_cost *)(actions + count);
    ration_group **handles = (ration_group **)(costs + count);
    for (size_t i = 0; i < count; i++) {
        struct group *group;
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, (Py_ssize_t)i), "O!O&", group_type, &group,
                              read_count, &costs[i].cost))
            break;
        handles[i] = group->handle;
        actions[i] = (ration_action){.operation = RATION_BOOK, .costs = &costs[i], .cost_count = 1};
    }
    if (!PyErr_Occurred() && store_read_clock((struct store *)self)) {
        PyThreadState *thread = PyEval_SaveThread();
        ration_group_run_batch(handles, actions, count);
        PyEval_RestoreThread(thread);
    }
    PyMem_Free(actions);
    return unless_raised(new_reference(Py_None));
}

/* ---- What they came to ----------------------------------------------------------------------- */

static PyObject *get_result(PyObject *self, void *unused)
{
    return result_of_group(handle_of(self));
}

/* The closure of these two points at a member of `layout`, which tells where it is in any group. */
static ration_group layout;

static PyObject *get_flag(PyObject *self, void *which)
{
    return PyBool_FromLong(((bool *)handle_of(self))[(bool *)which - (bool *)&layout]);
}

static PyObject *get_seconds(PyObject *self, void *which)
{
    return seconds_new(((int64_t *)handle_of(self))[(int64_t *)which - (int64_t *)&layout]);
}

static PyObject *get_lost(PyObject *self, void *unused)
{
    const struct group *group = (struct group *)self;
    return PyBool_FromLong(!group->is_queued && ration_group_lost(group->handle));
}

/* An override may yet put a key in a tier that has a lease. */
static PyObject *get_may_lease(PyObject *self, void *unused)
{
    const ration_group *group = handle_of(self);
    bool may_lease = group->lease_us > 0;
    for (size_t i = 0; i < group->count; i++) {
        const ration_policy *policy = group->members[i]->policy;
        may_lease |= policy != NULL && ration_policy_describe(policy)->needs & RATION_NEEDS_END;
    }
    return PyBool_FromLong(may_lease);
}

/* One set of fields, in this group's style, for it and those that the request met before. */
static PyObject *headers(PyObject *self, PyObject *earlier)
{
    const ration_group *groups[RATION_MAX_REQUESTS];
    size_t count = 0;
    for (; count + 1 < RATION_MAX_REQUESTS && (Py_ssize_t)count < Py_SIZE(earlier); count++) {
        PyObject *group;
        if (!PyArg_Parse(PyTuple_GetItem(earlier, (Py_ssize_t)count), "O!", group_type, &group))
            return NULL;
        groups[count] = handle_of(group);
    }
    groups[count++] = handle_of(self);
    const ration_config *config;
    PyObject *fields =
        read_config(((struct group *)self)->config_capsule, &config) ? PyDict_New() : NULL;
    ration_group_headers(groups, count, header_style(config), add_header, fields);
    return unless_raised(fields);
}

static PyMethodDef methods[] = {
    {"run", WITH_KEYWORDS(run), NULL},
    {"check", check, METH_NOARGS, NULL},
    {"headers", headers, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef properties[] = {
    {.name = "result", .get = get_result},
    {.name = "lost", .get = get_lost},
    {.name = "may_lease", .get = get_may_lease},
    {.name = "done", .get = get_flag, .closure = &layout.done},
    {.name = "needs_finish", .get = get_flag, .closure = &layout.needs_finish},
    {.name = "ends_in", .get = get_seconds, .closure = &layout.ends_in_us},
    {.name = "sleep", .get = get_seconds, .closure = &layout.sleep_us},
    {.name = "lease", .get = get_seconds, .closure = &layout.lease_us},
    {0},
};

static PyMemberDef members[] = {
    {"is_queued", T_BOOL, offsetof(struct group, is_queued), READONLY, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, group_of_key},  {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods},
    {Py_tp_getset, properties}, {Py_tp_members, members}, {0},
};

PyType_Spec group_spec = {"ration._core.Group", sizeof(struct group), 0, Py_TPFLAGS_DEFAULT, slots};
