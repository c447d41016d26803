/* ration.Result. */
#include "core.h"

/* Takes the reference to `each`, which may have failed. */
static struct result *result_new(const ration_result *figures, PyObject *each,
                                 const ration_error *error, const char *tier, const char *receipt)
{
    struct result *result = PyErr_Occurred() ? NULL : PyObject_New(struct result, result_type);
    if (result == NULL) {
        Py_XDECREF(each);
        return NULL;
    }
    result->figures = *figures;
    result->is_joined = false;
    result->each = each;
    result->error = text_new(figures->degraded ? error->message : NULL);
    result->tier = text_new(tier);
    result->receipt = text_new(receipt);
    return (struct result *)unless_raised(&result->ob_base);
}

PyObject *result_of_request(const ration_result *figures, const ration_result *each, size_t count,
                            const ration_error *error, const char *tier, const char *receipt)
{
    PyObject *results = PyTuple_New(count > 1 ? (Py_ssize_t)count : 0);
    for (Py_ssize_t i = 0; results != NULL && i < Py_SIZE(results); i++)
        PyTuple_SetItem(results, i,
                        (PyObject *)result_new(&each[i], PyTuple_New(0), error, NULL, NULL));
    return (PyObject *)result_new(figures, results, error, tier, receipt);
}

static const char *tier_of(const ration_member *member)
{
    return member->policy != NULL ? ration_policy_describe(member->policy)->tier : NULL;
}

PyObject *result_of_group(ration_group *group)
{
    const ration_member *const *members = group->members;
    const char *tier = group->count > 0 ? tier_of(members[group->result.binding_request]) : NULL;
    const char *receipt = ration_group_receipt(group);
    if (group->count == 1)
        return result_of_request(&group->result, members[0]->each, members[0]->rule_count,
                                 &group->error, tier, receipt);
    PyObject *each = PyTuple_New((Py_ssize_t)group->count);
    for (Py_ssize_t i = 0; each != NULL && i < Py_SIZE(each); i++)
        PyTuple_SetItem(each, i,
                        result_of_request(&members[i]->result, members[i]->each,
                                          members[i]->rule_count, &group->error,
                                          tier_of(members[i]), NULL));
    struct result *result = result_new(&group->result, each, &group->error, tier, receipt);
    if (result != NULL)
        result->is_joined = group->count > 1;
    return (PyObject *)result;
}

static void dealloc(PyObject *self)
{
    struct result *result = (struct result *)self;
    Py_XDECREF(result->each);
    Py_XDECREF(result->error);
    Py_XDECREF(result->tier);
    Py_XDECREF(result->receipt);
    object_free(self);
}

static ration_result *figures_of(PyObject *self)
{
    return &((struct result *)self)->figures;
}

/* The closure points at a member of `layout`, which tells where it is in any result. */
static ration_result layout;

static PyObject *get_seconds(PyObject *self, void *which)
{
    return seconds_new(((int64_t *)figures_of(self))[(int64_t *)which - (int64_t *)&layout]);
}

static PyObject *get_cause(PyObject *self, void *unused)
{
    const ration_result *figures = figures_of(self);
    return text_new(figures->degraded ? ration_status_name(figures->cause) : NULL);
}

static PyObject *get_binding(PyObject *self, void *unused)
{
    const ration_result *figures = figures_of(self);
    bool is_joined = ((struct result *)self)->is_joined;
    return PyLong_FromLong(is_joined ? figures->binding_request : figures->binding);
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
        "<ration.Result %s%s: %ld of %ld left, %s %s>", figures->accepted ? "accepted" : "refused",
        figures->degraded ? ", degraded" : "", figures->remaining, figures->limit,
        figures->accepted ? "resets in" : "retry after", ration_duration_format(time_us, text));
}

/* For pickle, which gives these back to unpickle(). */
static PyObject *reduce(PyObject *self, PyObject *unused)
{
    const struct result *result = (struct result *)self;
    return Py_BuildValue("O(y#iOOOO)", result_type, &result->figures, sizeof result->figures,
                         result->is_joined, result->each, result->error, result->tier,
                         result->receipt);
}

static PyObject *unpickle(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    struct text figures;
    int is_joined;
    struct result given;
    if (!PyArg_ParseTuple(arguments, "y#pO!OOO;a Result comes from a take or a peek",
                          &figures.bytes, &figures.len, &is_joined, &PyTuple_Type, &given.each,
                          &given.error, &given.tier, &given.receipt))
        return NULL;
    if (figures.len != sizeof given.figures)
        return PyErr_Format(PyExc_ValueError, "these are not the figures of a Result");
    struct result *result = PyObject_New(struct result, type);
    if (result != NULL) {
        memcpy(&result->figures, figures.bytes, figures.len);
        result->is_joined = is_joined;
        result->each = new_reference(given.each);
        result->error = new_reference(given.error);
        result->tier = new_reference(given.tier);
        result->receipt = new_reference(given.receipt);
    }
    return (PyObject *)result;
}

static PyMethodDef methods[] = {{"__reduce__", reduce, METH_NOARGS, NULL}, {0}};

#define AT(member) offsetof(struct result, member), READONLY

static PyMemberDef members[] = {
    {"accepted", T_BOOL, AT(figures.accepted), "Whether to go ahead."},
    {"limit", T_LONGLONG, AT(figures.limit), "The most that passes at once."},
    {"used", T_LONGLONG, AT(figures.used), "With this take, if it was accepted."},
    {"remaining", T_LONGLONG, AT(figures.remaining), "Never negative."},
    {"blocked", T_BOOL, AT(figures.blocked), "The key is blocked."},
    {"penalized", T_BOOL, AT(figures.penalized), "This refusal began the block."},
    {"denied", T_BOOL, AT(figures.denied), "The key's tier is `deny`."},
    {"shadow_refused", T_BOOL, AT(figures.shadow_refused), "Accepted only as it is a shadow."},
    {"degraded", T_BOOL, AT(figures.degraded), "The store failed, and on_failure answered."},
    {"error", T_OBJECT, AT(error), "If degraded, the message of the failure."},
    {"receipt", T_OBJECT, AT(receipt), "Set if the take asked for one, or is for a lease."},
    {"tier", T_OBJECT, AT(tier), "The tier that applied, if any."},
    {"each", T_OBJECT, AT(each), "A result for each joined Limits, or for each of several rules."},
    {0},
};

static PyGetSetDef properties[] = {
    {"retry_after", get_seconds, NULL, "Seconds until it would pass.", &layout.retry_after_us},
    {"reset_in", get_seconds, NULL, "Seconds until the whole limit is back.", &layout.reset_in_us},
    {"more_in", get_seconds, NULL, "Seconds until `used` next falls.", &layout.more_in_us},
    {"waited", get_seconds, NULL, "Seconds that the take slept.", &layout.waited_us},
    {"delay", get_seconds, NULL, "Seconds to hold back, after a booking.", &layout.delay_us},
    {"cause", get_cause, NULL, "If degraded, the code of the failure.", NULL},
    {"binding", get_binding, NULL, "Which of `each` the figures describe.", NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, (void *)"The answer to a take or a peek. It is true if it is accepted."},
    {Py_tp_new, unpickle},
    {Py_tp_dealloc, dealloc},
    {Py_tp_repr, repr},
    {Py_tp_members, members},
    {Py_tp_getset, properties},
    {Py_tp_methods, methods},
    {Py_nb_bool, is_accepted},
    {0},
};

PyType_Spec result_spec = {"ration.Result", sizeof(struct result), 0, Py_TPFLAGS_DEFAULT, slots};
