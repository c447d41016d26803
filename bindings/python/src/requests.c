#include "requests.h"

#include "operations.h"
#include "result.h"

static PyTypeObject *requests_type;

struct requests *requests_new(struct store *store, size_t count)
{
    if (!store_is_open(store))
        return NULL;
    struct requests *requests = (struct requests *)PyType_GenericAlloc(
        (PyTypeObject *)store->requests_type, (Py_ssize_t)count);
    if (requests != NULL)
        requests->store = (struct store *)new_reference(&store->ob_base);
    return requests;
}

static size_t count_of(const struct requests *requests)
{
    return (size_t)requests->ob_base.ob_size;
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((struct requests *)self)->store);
    return 0;
}

static void dealloc(PyObject *self)
{
    struct requests *requests = (struct requests *)self;
    PyObject_GC_UnTrack(self);
    for (size_t i = 0; i < count_of(requests); i++)
        part_clear(&requests->parts[i]);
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
    size_t split = count_of(left);
    struct requests *both = requests_new(left->store, split + count_of(right));
    for (size_t i = 0; both != NULL && i < count_of(both); i++)
        part_copy(&both->parts[i], i < split ? &left->parts[i] : &right->parts[i - split]);
    return (PyObject *)both;
}

static bool begin_call(struct call *call, PyObject *self)
{
    struct requests *requests = (struct requests *)self;
    return call_init(call, requests->store, requests->parts, count_of(requests));
}

static bool begin_take(struct call *call, PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"cost", "costs", "wait", "receipt", "force", NULL};
    int64_t cost = 1;
    PyObject *costs = Py_None;
    PyObject *wait = Py_None;
    int64_t wait_us = 0;
    int receipt = false;
    int force = false;
    if (!begin_call(call, self))
        return false;
    bool has_arguments = Py_SIZE(arguments) > 0 || keywords != NULL; /* Parsing none is slow too. */
    if (has_arguments &&
        !PyArg_ParseTupleAndKeywords(arguments, keywords, "|O&$OOpp:take", (char **)names,
                                     read_count, &cost, &costs, &wait, &receipt, &force))
        return false;
    if (wait != Py_None && !read_duration(wait, &wait_us))
        return false;
    for (size_t i = 0; i < call->count; i++) {
        call->requests[i].flags = force ? RATION_FORCE : 0;
        if (wait != Py_None)
            call->requests[i].wait_us = wait_us;
    }
    if (receipt || call_lease_us(call) > 0)
        call_want_receipts(call);
    return call_set_costs(call, cost, costs);
}

static PyObject *take(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    struct call call;
    PyObject *result = begin_take(&call, self, arguments, keywords) ? call_take(&call) : NULL;
    call_clear(&call);
    return result;
}

static PyObject *prepare_take(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    struct call_object *object = call_object_new(self);
    if (object != NULL && !begin_take(&object->call, self, arguments, keywords))
        Py_CLEAR(object);
    return (PyObject *)object;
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
    struct call_object *object = call_object_new(self);
    if (object != NULL &&
        (!begin_call(&object->call, self) || !call_set_receipts(&object->call, receipt) ||
         (costs != NULL && !call_set_real_costs(&object->call, cost, costs))))
        Py_CLEAR(object);
    return (PyObject *)object;
}

static void add_header(void *headers, const char *name, const char *value)
{
    if (!PyErr_Occurred())
        list_add(headers, Py_BuildValue("ss", name, value));
}

static bool could_answer(const ration_result *figures, const struct call *call)
{
    if (figures->binding_request >= call->count)
        return call->count == 0;
    return figures->binding == 0 ||
           figures->binding < ration_request_rule_count(&call->requests[figures->binding_request]);
}

static PyObject *headers_of(const struct call *call, const ration_result *figures)
{
    if (!could_answer(figures, call))
        return PyErr_Format(PyExc_ValueError, "that is the Result of other Limits");
    const ration_config *config = call->store->config;
    ration_headers style =
        config != NULL ? ration_config_server(config)->headers : RATION_HEADERS_IETF_11;
    PyObject *fields = PyList_New(0);
    if (fields != NULL)
        ration_response_headers(style, call->requests, call->count, figures, add_header, fields);
    if (PyErr_Occurred())
        Py_CLEAR(fields);
    return fields;
}

static PyObject *headers(PyObject *self, PyObject *result)
{
    if (!Py_IS_TYPE(result, result_type))
        return PyErr_Format(PyExc_TypeError, "headers() takes a Result, not %R", result);
    struct call call;
    PyObject *fields =
        begin_call(&call, self) ? headers_of(&call, &((struct result *)result)->figures) : NULL;
    call_clear(&call);
    return fields;
}

static PyObject *get_lease(PyObject *self, void *unused)
{
    struct call call;
    PyObject *lease = begin_call(&call, self) ? seconds_new(call_lease_us(&call)) : NULL;
    call_clear(&call);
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
    static PyType_Spec spec = {
        "ration._core.Requests", sizeof(struct requests), sizeof(struct part),
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots};
    requests_type = type_add_to(module, &spec);
    return requests_type != NULL;
}
