#include "requests.h"

#include "operations.h"
#include "result.h"

struct requests {
    PyObject ob_base;
    struct store *store;
    PyObject *parts;
};

static PyTypeObject *requests_type;

PyObject *requests_new(struct store *store, PyObject *parts)
{
    struct requests *requests = NULL;
    if (parts != NULL && store_is_open(store))
        requests = (struct requests *)PyType_GenericAlloc((PyTypeObject *)store->requests_type, 0);
    if (requests == NULL) {
        Py_XDECREF(parts);
        return NULL;
    }
    requests->store = (struct store *)new_reference(&store->ob_base);
    requests->parts = parts;
    return &requests->ob_base;
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    struct requests *requests = (struct requests *)self;
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(requests->store);
    Py_VISIT(requests->parts);
    return 0;
}

static void dealloc(PyObject *self)
{
    struct requests *requests = (struct requests *)self;
    PyObject_GC_UnTrack(self);
    Py_DECREF(requests->parts);
    Py_DECREF(requests->store);
    object_free(self);
}

static PyObject *join(PyObject *left_object, PyObject *right_object)
{
    if (!PyObject_TypeCheck(left_object, requests_type) ||
        !PyObject_TypeCheck(right_object, requests_type))
        Py_RETURN_NOTIMPLEMENTED;
    struct requests *left = (struct requests *)left_object;
    struct requests *right = (struct requests *)right_object;
    if (left->store != right->store)
        return PyErr_Format(PyExc_ValueError, "only Limits of one Limiter can pass together");
    return requests_new(left->store, PySequence_Concat(left->parts, right->parts));
}

static struct call *call_of(PyObject *self)
{
    struct requests *requests = (struct requests *)self;
    return call_new(requests->store, requests->parts);
}

static PyObject *prepare_take(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"cost", "costs", "wait", "receipt", "force", NULL};
    int64_t cost = 1;
    PyObject *costs = Py_None;
    PyObject *wait = Py_None;
    int64_t wait_us = 0;
    int receipt = false;
    int force = false;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|O&$OOpp:take", (char **)names,
                                     read_count, &cost, &costs, &wait, &receipt, &force) ||
        (wait != Py_None && !read_duration(wait, &wait_us)))
        return NULL;
    struct call *call = call_of(self);
    if (call == NULL)
        return NULL;
    for (size_t i = 0; i < call->count; i++) {
        call->requests[i].flags = force ? RATION_FORCE : 0;
        if (wait != Py_None)
            call->requests[i].wait_us = wait_us;
    }
    if (receipt || call_lease_us(call) > 0)
        call_want_receipts(call);
    if (!call_set_costs(call, cost, costs))
        Py_CLEAR(call);
    return (PyObject *)call;
}

static PyObject *take(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    PyObject *call = prepare_take(self, arguments, keywords);
    if (call == NULL)
        return NULL;
    PyObject *result = call_take((struct call *)call);
    Py_DECREF(call);
    return result;
}

static PyObject *prepare_amendment(PyObject *self, PyObject *arguments)
{
    const char *receipt;
    PyObject *real_cost = Py_None;
    PyObject *costs = NULL;
    int64_t cost = RATION_UNCHANGED;
    if (!PyArg_ParseTuple(arguments, "s|OO;a receipt is the str that a Result has", &receipt,
                          &real_cost, &costs) ||
        (real_cost != Py_None && !read_count(real_cost, &cost)))
        return NULL;
    struct call *call = call_of(self);
    if (call != NULL && (!call_set_receipts(call, receipt) ||
                         (costs != NULL && !call_set_real_costs(call, cost, costs))))
        Py_CLEAR(call);
    return (PyObject *)call;
}

static void add_header(void *headers, const char *name, const char *value)
{
    if (!PyErr_Occurred())
        list_add(headers, Py_BuildValue("ss", name, value));
}

static PyObject *headers(PyObject *self, PyObject *result)
{
    if (!Py_IS_TYPE(result, result_type))
        return PyErr_Format(PyExc_TypeError, "headers() takes a Result, not %R", result);
    struct call *call = call_of(self);
    if (call == NULL)
        return NULL;
    const ration_result *figures = &((struct result *)result)->figures;
    const ration_config *config = call->store->config;
    PyObject *fields = PyList_New(0);
    if (call->count > 0 &&
        (figures->binding_request >= call->count ||
         figures->binding >=
             Py_MAX(ration_request_rule_count(&call->requests[figures->binding_request]), 1)))
        PyErr_SetString(PyExc_ValueError, "that is the Result of other Limits");
    else if (fields != NULL)
        ration_response_headers(config != NULL ? ration_config_server(config)->headers
                                               : RATION_HEADERS_IETF_11,
                                call->requests, call->count, figures, add_header, fields);
    Py_DECREF(call);
    if (PyErr_Occurred())
        Py_CLEAR(fields);
    return fields;
}

static PyObject *get_lease(PyObject *self, void *unused)
{
    struct call *call = call_of(self);
    PyObject *lease = call != NULL ? seconds_new(call_lease_us(call)) : NULL;
    Py_XDECREF(call);
    return lease;
}

static PyObject *get_store(PyObject *self, void *unused)
{
    return new_reference(&((struct requests *)self)->store->ob_base);
}

static PyMethodDef methods[] = {
    {"take", WITH_KEYWORDS(take),
     "take($self, /, cost=1, *, costs=None, wait=None, receipt=False, force=False)\n--\n\n"
     "Checks and counts in one step, sleeping up to `wait` seconds for its turn.\n\n"
     "`costs` has a cost for each unit. None as `wait` is the policy's, else 0. With `force` it\n"
     "counts what has already happened, and is never refused."},
    {"headers", headers, METH_O,
     "headers($self, result, /)\n--\n\nThe header fields that belong in an HTTP response."},
    {"_call", WITH_KEYWORDS(prepare_take), NULL},
    {"_amendment", prepare_amendment, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef properties[] = {
    {"lease", get_lease, NULL, "The seconds of the shortest lease; 0 if there is none.", NULL},
    {"_store", get_store, NULL, NULL, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, type_refuse_new},
    {Py_tp_dealloc, dealloc},
    {Py_tp_traverse, traverse},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {Py_nb_and, join},
    {0},
};

bool requests_add_to(PyObject *module)
{
    static PyType_Spec spec = {"ration._core.Requests", sizeof(struct requests), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
                               slots};
    requests_type = type_add_to(module, &spec);
    return requests_type != NULL;
}
