#include "group.h"

#include "config.h"
#include "result.h"

PyTypeObject *group_type;

struct group *group_new(struct store *store, PyObject *config_capsule)
{
    if (!store_use(store))
        return NULL;
    struct group *group = (struct group *)PyType_GenericAlloc(group_type, 0);
    if (group == NULL) {
        store_let_go(store);
        return NULL;
    }
    group->store = (struct store *)new_reference(&store->ob_base);
    group->config_capsule = new_reference(config_capsule);
    return group;
}

static void dealloc(PyObject *self)
{
    struct group *group = (struct group *)self;
    ration_group_free(group->handle);
    store_let_go(group->store);
    Py_DECREF(group->store);
    Py_DECREF(group->config_capsule);
    object_free(self);
}

static ration_group *handle_of(PyObject *self)
{
    return ((struct group *)self)->handle;
}

/* ---- Operations ------------------------------------------------------------------------------ */

static int read_costs(PyObject *pairs, void *action)
{
    struct action *read = action;
    Py_ssize_t count = PyTuple_Size(pairs);
    if (count > MAX_COSTS)
        return PyErr_Format(PyExc_ValueError, "costs has more than %d units", MAX_COSTS) != NULL;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "sO&;a unit is a str",
                              &read->costs[i].unit, read_count, &read->costs[i].cost))
            return 0;
    read->action.costs = read->costs;
    read->action.cost_count = (size_t)count;
    return count >= 0;
}

bool group_prepare(struct group *group, PyObject *action, struct action *read)
{
    ration_action *own = &read->action;
    *own = (ration_action){0};
    read->headers = (struct headers){0};
    if (group->is_queued)
        return PyErr_Format(PyExc_RuntimeError, "an earlier operation is under way") != NULL;
    if (!PyArg_ParseTuple(action, "IIO&O&O&ziO&", &own->operation, &own->flags, read_costs, read,
                          read_duration, &own->wait_us, read_duration, &own->duration_us,
                          &own->receipt, &own->http_status, read_headers, &read->headers))
        return false;
    own->headers = read->headers.fields;
    own->header_count = read->headers.count;
    return store_read_clock(group->store);
}

static bool may_sleep(const ration_group *group, const ration_action *action)
{
    bool waits = false;
    for (size_t i = 0; i < group->count; i++)
        waits |= group->members[i]->wait_us > 0;
    return action->operation == RATION_TAKE &&
           (action->flags & RATION_OWN_WAIT ? action->wait_us > 0 : waits);
}

static bool signal_has_raised(void *thread)
{
    PyEval_RestoreThread(thread);
    bool has_raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    PyEval_SaveThread();
    return has_raised;
}

/* What can be done at once keeps the GIL, since giving it up would cost more. */
static void run_action(ration_group *group, ration_action *action)
{
    action->flags |= RATION_AT_ONCE;
    if (!may_sleep(group, action) && ration_group_run(group, action) != RATION_BUSY)
        return;
    action->flags &= ~RATION_AT_ONCE;
    action->interrupted = signal_has_raised;
    action->context = PyEval_SaveThread();
    (void)!ration_group_run(group, action);
    PyEval_RestoreThread(action->context);
}

static PyObject *check(PyObject *self, PyObject *unused)
{
    const ration_group *group = handle_of(self);
    return succeeded(group->status, &group->error) ? new_reference(self) : NULL;
}

static PyObject *run(PyObject *self, PyObject *action)
{
    struct action read;
    if (group_prepare((struct group *)self, action, &read))
        run_action(handle_of(self), &read.action);
    PyMem_Free(read.headers.fields);
    return PyErr_Occurred() ? NULL : check(self, NULL);
}

/* Each pair is a group of this store and its cost. */
PyObject *group_run_batch(PyObject *self, PyObject *pairs)
{
    struct store *store = (struct store *)self;
    size_t count = (size_t)Py_MAX(PyTuple_Size(pairs), 0);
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
    struct errand errand = {.store = store};
    if (!PyErr_Occurred() && store_enter(&errand)) {
        ration_group_run_batch(handles, actions, count);
        store_leave(&errand, RATION_OK);
    }
    PyMem_Free(actions);
    return PyErr_Occurred() ? NULL : new_reference(Py_None);
}

/* ---- What they came to ----------------------------------------------------------------------- */

static PyObject *get_result(PyObject *self, void *unused)
{
    struct result *result = result_of_group(handle_of(self));
    const char *receipt = ration_group_receipt(handle_of(self));
    if (result != NULL && receipt != NULL && (result->receipt = message_new(receipt)) == NULL)
        Py_CLEAR(result);
    return (PyObject *)result;
}

PyObject *group_take_at_once(struct group *group, int64_t cost)
{
    ration_action take = {RATION_TAKE, RATION_AT_ONCE, &(ration_cost){NULL, cost}, .cost_count = 1};
    if (may_sleep(group->handle, &take) || ration_group_run(group->handle, &take) != RATION_OK)
        Py_RETURN_NONE;
    return get_result(&group->ob_base, NULL);
}

static PyObject *get_done(PyObject *self, void *unused)
{
    return PyBool_FromLong(handle_of(self)->done);
}

static PyObject *get_needs_finish(PyObject *self, void *unused)
{
    return PyBool_FromLong(handle_of(self)->needs_finish);
}

static PyObject *get_lost(PyObject *self, void *unused)
{
    return PyBool_FromLong(!((struct group *)self)->is_queued &&
                           ration_group_lost(handle_of(self)));
}

static PyObject *get_ends_in(PyObject *self, void *unused)
{
    return seconds_new(handle_of(self)->ends_in_us);
}

static PyObject *get_sleep(PyObject *self, void *unused)
{
    return seconds_new(handle_of(self)->sleep_us);
}

static PyObject *get_lease(PyObject *self, void *unused)
{
    return seconds_new(handle_of(self)->lease_us);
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
    if (fields != NULL)
        ration_group_headers(groups, count, header_style(config), add_header, fields);
    if (PyErr_Occurred())
        Py_CLEAR(fields);
    return fields;
}

static PyMethodDef methods[] = {
    {"run", run, METH_O, NULL},
    {"check", check, METH_NOARGS, NULL},
    {"headers", headers, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef properties[] = {
    {.name = "result", .get = get_result},
    {.name = "done", .get = get_done},
    {.name = "needs_finish", .get = get_needs_finish},
    {.name = "lost", .get = get_lost},
    {.name = "ends_in", .get = get_ends_in},
    {.name = "sleep", .get = get_sleep},
    {.name = "lease", .get = get_lease},
    {.name = "may_lease", .get = get_may_lease},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, type_refuse_new},
    {Py_tp_dealloc, dealloc},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

bool group_add_to(PyObject *module)
{
#define ADD(name) (PyModule_AddIntConstant(module, #name, RATION_##name) == 0)
    static PyType_Spec spec = {"ration._core.Group", sizeof(struct group), 0, Py_TPFLAGS_DEFAULT,
                               slots};
    return ADD(TAKE) && ADD(BOOK) && ADD(PEEK) && ADD(GIVE_BACK) && ADD(SETTLE) && ADD(CHARGE) &&
           ADD(RELEASE) && ADD(EXTEND) && ADD(FINISH) && ADD(CLEAR) && ADD(BLOCK) && ADD(UNBLOCK) &&
           ADD(OBSERVE) && ADD(RESUME) && ADD(CANCEL) && ADD(FORCE) && ADD(RECEIPT) && ADD(HOLD) &&
           ADD(OWN_WAIT) && ADD(IN_STEPS) && (group_type = type_add_to(module, &spec)) != NULL;
}
