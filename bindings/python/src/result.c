#include "result.h"

PyTypeObject *result_type;

static struct result *result_alloc(const void *figures)
{
    struct result *result = PyObject_New(struct result, result_type);
    if (result == NULL)
        return NULL;
    memcpy(&result->figures, figures, sizeof result->figures);
    result->joined = false;
    result->error = result->receipt = result->each = NULL;
    return result;
}

struct result *result_new(const ration_result *figures, const ration_error *error)
{
    struct result *result = result_alloc(figures);
    if (result != NULL && figures->degraded &&
        (result->error = message_new(error->message)) == NULL)
        Py_CLEAR(result);
    return result;
}

static void dealloc(PyObject *self)
{
    struct result *result = (struct result *)self;
    Py_XDECREF(result->error);
    Py_XDECREF(result->receipt);
    Py_XDECREF(result->each);
    object_free(self);
}

static const ration_result *figures_of(PyObject *self)
{
    return &((struct result *)self)->figures;
}

/* A getter's closure points at its member of this struct, which tells where it is in any other. */
static struct result layout;

static const void *member(PyObject *self, const void *in_layout)
{
    return (const char *)self + ((const char *)in_layout - (const char *)&layout);
}

static PyObject *get_flag(PyObject *self, void *which)
{
    return PyBool_FromLong(*(const bool *)member(self, which));
}

static PyObject *get_count(PyObject *self, void *which)
{
    return PyLong_FromLongLong(*(const int64_t *)member(self, which));
}

static PyObject *get_seconds(PyObject *self, void *which)
{
    return seconds_new(*(const int64_t *)member(self, which));
}

static PyObject *get_optional(PyObject *self, void *which)
{
    PyObject *object = *(PyObject *const *)member(self, which);
    return new_reference(object != NULL ? object : Py_None);
}

static PyObject *get_each(PyObject *self, void *unused)
{
    PyObject *each = ((struct result *)self)->each;
    return each != NULL ? new_reference(each) : PyTuple_New(0);
}

static PyObject *get_cause(PyObject *self, void *unused)
{
    const ration_result *figures = figures_of(self);
    return Py_BuildValue("z", figures->degraded ? ration_status_name(figures->cause) : NULL);
}

static PyObject *get_binding(PyObject *self, void *unused)
{
    const struct result *result = (struct result *)self;
    return PyLong_FromLong(result->joined ? result->figures.binding_request
                                          : result->figures.binding);
}

static int is_accepted(PyObject *self)
{
    return figures_of(self)->accepted;
}

static PyObject *repr(PyObject *self)
{
    const ration_result *figures = figures_of(self);
    char text[RATION_TEXT_SIZE];
    int64_t time_us = figures->accepted ? figures->reset_in_us : figures->retry_after_us;
    return PyUnicode_FromFormat(
        "<ration.Result %s%s: %lld of %lld left, %s %s>",
        figures->accepted ? "accepted" : "refused", figures->degraded ? ", degraded" : "",
        (long long)figures->remaining, (long long)figures->limit,
        figures->accepted ? "resets in" : "retry after", ration_duration_format(time_us, text));
}

static PyObject *reduce(PyObject *self, PyObject *unused)
{
    PyObject *module = PyImport_ImportModule("ration._core");
    if (module == NULL)
        return NULL;
    PyObject *restore = PyObject_GetAttrString(module, "restore_result");
    Py_DECREF(module);
    if (restore == NULL)
        return NULL;
    return Py_BuildValue("N(y#NNNN)", restore, figures_of(self), (Py_ssize_t)sizeof(ration_result),
                         get_flag(self, &layout.joined), get_optional(self, &layout.error),
                         get_optional(self, &layout.receipt), get_each(self, NULL));
}

static PyObject *restore_result(PyObject *module, PyObject *arguments)
{
    const char *figures;
    Py_ssize_t size;
    int joined;
    PyObject *error;
    PyObject *receipt;
    PyObject *each;
    if (!PyArg_ParseTuple(arguments, "y#pOOO", &figures, &size, &joined, &error, &receipt, &each))
        return NULL;
    if (size != sizeof(ration_result))
        return PyErr_Format(PyExc_ValueError, "these are not the figures of a Result");
    struct result *result = result_alloc(figures);
    if (result != NULL) {
        result->joined = joined;
        result->error = new_reference(error);
        result->receipt = new_reference(receipt);
        result->each = new_reference(each);
    }
    return (PyObject *)result;
}

PyMethodDef result_functions[] = {{"restore_result", restore_result, METH_VARARGS, NULL}, {0}};

static PyMethodDef methods[] = {{"__reduce__", reduce, METH_NOARGS, NULL}, {0}};

static PyGetSetDef properties[] = {
    {"accepted", get_flag, NULL, "Whether to go ahead.", &layout.figures.accepted},
    {"limit", get_count, NULL, "The most that passes at once.", &layout.figures.limit},
    {"used", get_count, NULL, "With this take, if it was accepted.", &layout.figures.used},
    {"remaining", get_count, NULL, "Never negative.", &layout.figures.remaining},
    {"retry_after", get_seconds, NULL, "Seconds until this same take would pass.",
     &layout.figures.retry_after_us},
    {"reset_in", get_seconds, NULL, "Seconds until the whole limit is back.",
     &layout.figures.reset_in_us},
    {"more_in", get_seconds, NULL, "Seconds until `used` next falls.", &layout.figures.more_in_us},
    {"waited", get_seconds, NULL, "Seconds that the take slept.", &layout.figures.waited_us},
    {"delay", get_seconds, NULL, "Seconds to hold back, after a booking.",
     &layout.figures.delay_us},
    {"blocked", get_flag, NULL, "The key is blocked.", &layout.figures.blocked},
    {"penalized", get_flag, NULL, "This refusal began the block.", &layout.figures.penalized},
    {"denied", get_flag, NULL, "The key's tier is `deny`.", &layout.figures.denied},
    {"shadow_refused", get_flag, NULL, "Accepted only because the policy is a shadow.",
     &layout.figures.shadow_refused},
    {"degraded", get_flag, NULL, "The store failed, and on_failure answered.",
     &layout.figures.degraded},
    {"cause", get_cause, NULL, "If degraded, the code of the failure.", NULL},
    {"error", get_optional, NULL, "If degraded, the message of the failure.", &layout.error},
    {"receipt", get_optional, NULL, "Set if the take asked for one, or is for a lease.",
     &layout.receipt},
    {"each", get_each, NULL, "A result for each of several joined Limits, or of several rules.",
     NULL},
    {"binding", get_binding, NULL, "Which of `each` the figures describe.", NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, (void *)"The answer to a take or a peek. It is true if it is accepted."},
    {Py_tp_new, type_refuse_new},
    {Py_tp_dealloc, dealloc},
    {Py_tp_repr, repr},
    {Py_tp_getset, properties},
    {Py_tp_methods, methods},
    {Py_nb_bool, is_accepted},
    {0},
};

bool result_add_to(PyObject *module)
{
    static PyType_Spec spec = {"ration.Result", sizeof(struct result), 0, Py_TPFLAGS_DEFAULT,
                               slots};
    result_type = type_add_to(module, &spec);
    return result_type != NULL;
}
