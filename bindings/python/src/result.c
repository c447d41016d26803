#include "result.h"

#include <structmember.h>

PyTypeObject *result_type;

static struct result *result_alloc(const void *figures)
{
    struct result *result = PyObject_New(struct result, result_type);
    if (result == NULL)
        return NULL;
    memcpy(&result->figures, figures, sizeof result->figures);
    result->joined = false;
    result->error = result->receipt = result->tier = result->each = NULL;
    return result;
}

/* Takes the reference to `item`. If that is NULL, it drops the whole result. */
static void set_each(struct result **result, size_t index, size_t count, struct result *item)
{
    if (item != NULL && index == 0 && ((*result)->each = PyTuple_New((Py_ssize_t)count)) == NULL)
        Py_CLEAR(item);
    if (item == NULL || PyTuple_SetItem((*result)->each, (Py_ssize_t)index, &item->ob_base) < 0)
        Py_CLEAR(*result);
}

static struct result *result_of_figures(const ration_result *figures, const ration_error *error)
{
    struct result *result = result_alloc(figures);
    if (result != NULL && figures->degraded &&
        (result->error = message_new(error->message)) == NULL)
        Py_CLEAR(result);
    return result;
}

struct result *result_new(const ration_result *figures, const ration_result *each,
                          size_t rule_count, const ration_error *error)
{
    struct result *result = result_of_figures(figures, error);
    for (size_t i = 0; result != NULL && rule_count > 1 && i < rule_count; i++)
        set_each(&result, i, rule_count, result_of_figures(&each[i], error));
    return result;
}

static struct result *with_tier(struct result *result, const ration_member *member)
{
    const char *tier = member->policy != NULL ? ration_policy_describe(member->policy)->tier : NULL;
    if (result != NULL && tier != NULL && (result->tier = message_new(tier)) == NULL)
        Py_CLEAR(result);
    return result;
}

static struct result *result_of_member(const ration_group *group, size_t index)
{
    const ration_member *member = group->members[index];
    const ration_result *figures = group->count == 1 ? &group->result : &member->result;
    return with_tier(result_new(figures, member->each, member->rule_count, &group->error), member);
}

struct result *result_of_group(const ration_group *group)
{
    if (group->count == 1)
        return result_of_member(group, 0);
    struct result *result = result_of_figures(&group->result, &group->error);
    if (group->count > 0)
        result = with_tier(result, group->members[group->result.binding_request]);
    for (size_t i = 0; result != NULL && i < group->count; i++) {
        result->joined = true;
        set_each(&result, i, group->count, result_of_member(group, i));
    }
    return result;
}

static void dealloc(PyObject *self)
{
    struct result *result = (struct result *)self;
    Py_XDECREF(result->error);
    Py_XDECREF(result->receipt);
    Py_XDECREF(result->tier);
    Py_XDECREF(result->each);
    object_free(self);
}

static const ration_result *figures_of(PyObject *self)
{
    return &((struct result *)self)->figures;
}

/* The closure points at a member of this struct, which tells where it is in any other. */
static ration_result layout;

static PyObject *get_seconds(PyObject *self, void *which)
{
    return seconds_new(((const int64_t *)figures_of(self))[(int64_t *)which - (int64_t *)&layout]);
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
    const struct result *result = (struct result *)self;
    return Py_BuildValue("N(y#iNNNN)", PyObject_GetAttrString((PyObject *)result_type, "_restore"),
                         &result->figures, (Py_ssize_t)sizeof result->figures, result->joined,
                         PyObject_GetAttrString(self, "error"),
                         PyObject_GetAttrString(self, "receipt"),
                         PyObject_GetAttrString(self, "tier"), get_each(self, NULL));
}

static PyObject *restore(PyObject *type, PyObject *arguments)
{
    const char *figures;
    Py_ssize_t size;
    int joined;
    PyObject *error;
    PyObject *receipt;
    PyObject *tier;
    PyObject *each;
    if (!PyArg_ParseTuple(arguments, "y#pOOOO!", &figures, &size, &joined, &error, &receipt, &tier,
                          &PyTuple_Type, &each))
        return NULL;
    if (size != sizeof(ration_result))
        return PyErr_Format(PyExc_ValueError, "these are not the figures of a Result");
    struct result *result = result_alloc(figures);
    if (result != NULL) {
        result->joined = joined;
        result->error = new_reference(error);
        result->receipt = new_reference(receipt);
        result->tier = new_reference(tier);
        result->each = new_reference(each);
    }
    return (PyObject *)result;
}

static PyMethodDef methods[] = {
    {"__reduce__", reduce, METH_NOARGS, NULL},
    {"_restore", restore, METH_VARARGS | METH_CLASS, NULL},
    {0},
};

#define AT(member) offsetof(struct result, member), READONLY

static PyMemberDef members[] = {
    {"accepted", T_BOOL, AT(figures.accepted), "Whether to go ahead."},
    {"limit", T_LONGLONG, AT(figures.limit), "The most that passes at once."},
    {"used", T_LONGLONG, AT(figures.used), "With this take, if it was accepted."},
    {"remaining", T_LONGLONG, AT(figures.remaining), "Never negative."},
    {"blocked", T_BOOL, AT(figures.blocked), "The key is blocked."},
    {"penalized", T_BOOL, AT(figures.penalized), "This refusal began the block."},
    {"denied", T_BOOL, AT(figures.denied), "The key's tier is `deny`."},
    {"shadow_refused", T_BOOL, AT(figures.shadow_refused),
     "Accepted only because the policy is a shadow."},
    {"degraded", T_BOOL, AT(figures.degraded), "The store failed, and on_failure answered."},
    {"error", T_OBJECT, AT(error), "If degraded, the message of the failure."},
    {"receipt", T_OBJECT, AT(receipt), "Set if the take asked for one, or is for a lease."},
    {"tier", T_OBJECT, AT(tier), "The tier that applied, if any."},
    {0},
};

static PyGetSetDef properties[] = {
    {"retry_after", get_seconds, NULL, "Seconds until this same take would pass.",
     &layout.retry_after_us},
    {"reset_in", get_seconds, NULL, "Seconds until the whole limit is back.", &layout.reset_in_us},
    {"more_in", get_seconds, NULL, "Seconds until `used` next falls.", &layout.more_in_us},
    {"waited", get_seconds, NULL, "Seconds that the take slept.", &layout.waited_us},
    {"delay", get_seconds, NULL, "Seconds to hold back, after a booking.", &layout.delay_us},
    {"cause", get_cause, NULL, "If degraded, the code of the failure.", NULL},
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
    {Py_tp_members, members},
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
