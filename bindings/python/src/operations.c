#include "operations.h"

static PyTypeObject *call_type;

struct call_object *call_object_new(PyObject *owner)
{
    struct call_object *object = (struct call_object *)PyType_GenericAlloc(call_type, 0);
    if (object != NULL)
        object->owner = new_reference(owner);
    return object;
}

bool is_call(PyObject *object)
{
    return Py_IS_TYPE(object, call_type);
}

struct call *call_of(PyObject *object)
{
    return &((struct call_object *)object)->call;
}

static void dealloc(PyObject *self)
{
    struct call_object *object = (struct call_object *)self;
    call_clear(&object->call);
    Py_DECREF(object->owner);
    object_free(self);
}

typedef ration_status question(struct call *call);

static ration_status step(struct call *call)
{
    return ration_turn_step(call->store->handle, call->requests, call->count, &call->turn,
                            &call->result, call->count > 1 ? call->results : NULL, &call->error);
}

/* As in a take: the longest retry-after binds, else the least remaining of a real limit. */
static bool binds_more(const ration_result *one, const ration_result *other)
{
    if (one->retry_after_us != other->retry_after_us)
        return one->retry_after_us > other->retry_after_us;
    return one->limit > 0 && (other->limit == 0 || one->remaining < other->remaining);
}

static ration_status peek(struct call *call)
{
    call->result = (ration_result){.accepted = true};
    for (size_t i = 0; i < call->count; i++) {
        ration_result *result = &call->results[i];
        ration_error error;
        ration_status status =
            ration_request_peek(call->store->handle, &call->requests[i], result, &error);
        if (status != RATION_OK || result->degraded)
            call->error = error;
        if (status != RATION_OK)
            return status;
        ration_result before = call->result;
        if (i == 0 || binds_more(result, &before)) {
            call->result = *result;
            call->result.binding_request = (uint8_t)i;
        }
        call->result.shadow_refused = before.shadow_refused || result->shadow_refused;
        call->result.degraded = before.degraded || result->degraded;
        call->result.cause = result->degraded ? result->cause : before.cause;
    }
    return RATION_OK;
}

static void set_at_once(struct call *call, bool at_once)
{
    for (size_t i = 0; i < call->count; i++) {
        uint32_t *flags = &call->requests[i].flags;
        *flags = at_once ? *flags | RATION_AT_ONCE : *flags & ~RATION_AT_ONCE;
    }
}

enum outcome { RAISED = -1, BUSY, ANSWERED };

/* Keeps the GIL, since giving it up would cost more than a local take does. */
static enum outcome ask_at_once(struct call *call, question *ask)
{
    if (!store_prepare(call->store))
        return RAISED;
    set_at_once(call, true);
    ration_status status = ask(call);
    set_at_once(call, false);
    if (status == RATION_BUSY)
        return BUSY;
    return succeeded(status, &call->error) ? ANSWERED : RAISED;
}

static enum outcome ask_without_gil(struct call *call, question *ask)
{
    PyThreadState *thread = store_enter(call->store);
    return thread != NULL && store_finish(call->store, thread, ask(call), &call->error) ? ANSWERED
                                                                                        : RAISED;
}

static enum outcome ask_either_way(struct call *call, question *ask)
{
    enum outcome outcome = ask_at_once(call, ask);
    return outcome == BUSY ? ask_without_gil(call, ask) : outcome;
}

typedef ration_status amendment(ration_store *store, const ration_request *request, bool *changed,
                                ration_error *error);

/* Goes on after a failure, so that one request's leases are freed even if another's cannot be. */
static ration_status amend_each(struct call *call, amendment *amend, size_t *changed_count)
{
    ration_status first_failure = RATION_OK;
    for (size_t i = 0; i < call->count; i++) {
        bool changed = false;
        ration_status status = amend(call->store->handle, &call->requests[i], &changed,
                                     first_failure == RATION_OK ? &call->error : NULL);
        if (first_failure == RATION_OK)
            first_failure = status;
        *changed_count += changed;
    }
    return first_failure;
}

static ration_status give_up(struct call *call)
{
    ration_status status = ration_turn_cancel(call->store->handle, call->requests, call->count,
                                              &call->turn, &call->result, &call->error);
    if (status == RATION_OK && call->result.accepted && call->has_receipts)
        status = amend_each(call, ration_request_give_back, &(size_t){0});
    return status;
}

/* For a caller who will never see the result: gives back its place in the queue, or the take if
 * that has passed and has a receipt. A failure must not hide the exception that is on its way, and
 * only leaves the count too high, so it is ignored. */
static void abandon(struct call *call)
{
    PyObject *type;
    PyObject *value;
    PyObject *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    ask_without_gil(call, give_up);
    PyErr_Restore(type, value, traceback);
}

static bool sleep_until_next_step(struct call *call)
{
    PyObject *slept =
        PyObject_CallFunction(call->store->sleep, "N", seconds_new(call->turn.sleep_us));
    Py_XDECREF(slept);
    return slept != NULL && PyErr_CheckSignals() == 0;
}

PyObject *call_take(struct call *call)
{
    while (ask_either_way(call, step) == ANSWERED) {
        if (call->turn.sleep_us == 0)
            return call_result(call);
        if (!sleep_until_next_step(call))
            break;
    }
    abandon(call);
    return NULL;
}

static PyObject *method_take(PyObject *self, PyObject *unused)
{
    return call_take(call_of(self));
}

/* Returns False if the question was to be answered at once, and could not be. */
static PyObject *method_ask(PyObject *self, PyObject *at_once, question *ask)
{
    struct call *call = call_of(self);
    enum outcome outcome = at_once == Py_True ? ask_at_once(call, ask) : ask_either_way(call, ask);
    return outcome != RAISED ? PyBool_FromLong(outcome == ANSWERED) : NULL;
}

static PyObject *method_step(PyObject *self, PyObject *at_once)
{
    return method_ask(self, at_once, step);
}

static PyObject *method_peek(PyObject *self, PyObject *at_once)
{
    return method_ask(self, at_once, peek);
}

static PyObject *method_result(PyObject *self, PyObject *unused)
{
    return call_result(call_of(self));
}

static PyObject *method_abandon(PyObject *self, PyObject *unused)
{
    abandon(call_of(self));
    Py_RETURN_NONE;
}

/* Returns whether at least `enough` of the requests were changed. */
static PyObject *method_amend(PyObject *self, amendment *amend, size_t enough)
{
    struct call *call = call_of(self);
    size_t changed_count = 0;
    PyThreadState *thread = store_enter(call->store);
    if (thread == NULL ||
        !store_finish(call->store, thread, amend_each(call, amend, &changed_count), &call->error))
        return NULL;
    return PyBool_FromLong(changed_count >= enough);
}

static PyObject *method_give_back(PyObject *self, PyObject *unused)
{
    return method_amend(self, ration_request_give_back, 1);
}

static PyObject *method_settle(PyObject *self, PyObject *unused)
{
    return method_amend(self, ration_request_settle, 1);
}

static PyObject *method_forget(PyObject *self, PyObject *unused)
{
    return method_amend(self, ration_request_forget, 1);
}

/* Joined requests need not all have leases. If none has, the library says so. */
static size_t keep_only_leases(struct call *call)
{
    size_t kept = 0;
    for (size_t i = 0; i < call->count; i++)
        if (ration_request_lease_us(&call->requests[i]) > 0)
            call->requests[kept++] = call->requests[i];
    if (kept > 0)
        call->count = kept;
    return call->count;
}

static PyObject *method_release(PyObject *self, PyObject *unused)
{
    keep_only_leases(call_of(self));
    return method_amend(self, ration_request_release, 1);
}

static PyObject *method_extend(PyObject *self, PyObject *unused)
{
    return method_amend(self, ration_request_extend, keep_only_leases(call_of(self)));
}

static PyObject *get_sleep(PyObject *self, void *unused)
{
    return seconds_new(call_of(self)->turn.sleep_us);
}

static PyMethodDef methods[] = {
    {"take", method_take, METH_NOARGS, NULL},
    {"step", method_step, METH_O, NULL},
    {"peek", method_peek, METH_O, NULL},
    {"result", method_result, METH_NOARGS, NULL},
    {"abandon", method_abandon, METH_NOARGS, NULL},
    {"give_back", method_give_back, METH_NOARGS, NULL},
    {"settle", method_settle, METH_NOARGS, NULL},
    {"forget", method_forget, METH_NOARGS, NULL},
    {"release", method_release, METH_NOARGS, NULL},
    {"extend", method_extend, METH_NOARGS, NULL},
    {0},
};

static PyGetSetDef properties[] = {
    {"sleep", get_sleep, NULL, "Seconds until the next step; 0 once the take is over.", NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, type_refuse_new},
    {Py_tp_dealloc, dealloc},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

bool operations_add_to(PyObject *module)
{
    static PyType_Spec spec = {"ration._core.Call", sizeof(struct call_object), 0,
                               Py_TPFLAGS_DEFAULT, slots};
    call_type = type_add_to(module, &spec);
    return call_type != NULL;
}
