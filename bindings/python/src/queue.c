/* A ration_queue, for one event loop. */
#include "core.h"

struct queue {
    PyObject ob_base;
    ration_queue *handle;
    int fd;
    PyObject *keeper;
    PyObject *groups; /* the set of those that the library has, which must not be freed */
};

/* Queue(group) is for the group's store, which that keeps open even after close(). */
static PyObject *queue_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    struct group *group;
    if (!PyArg_ParseTuple(arguments, "O!", group_type, &group))
        return NULL;
    ration_store *store = group->store->handle;
    struct queue *queue = (struct queue *)PyType_GenericAlloc(type, 0);
    if (queue == NULL)
        return NULL;
    queue->keeper = new_reference(group->keeper);
    ration_error error;
    if ((queue->groups = PySet_New(NULL)) != NULL)
        succeeded(ration_queue_open(store, 0, &queue->handle, &queue->fd, &error), &error);
    return unless_raised((PyObject *)queue);
}

static void dealloc(PyObject *self)
{
    struct queue *queue = (struct queue *)self;
    ration_queue_close(queue->handle);
    Py_XDECREF(queue->groups);
    Py_XDECREF(queue->keeper);
    object_free(self);
}

void queue_submit(PyObject *self, struct group *group, const ration_action *action)
{
    struct queue *queue = (struct queue *)self;
    if (PySet_Add(queue->groups, (PyObject *)group) < 0)
        return;
    group->handle->context = group;
    group->is_queued = !ration_queue_submit(queue->handle, group->handle, action);
    if (!group->is_queued)
        PySet_Discard(queue->groups, (PyObject *)group);
}

static PyObject *next(PyObject *self, PyObject *unused)
{
    struct queue *queue = (struct queue *)self;
    const ration_group *handle = ration_queue_next(queue->handle);
    if (handle == NULL)
        Py_RETURN_NONE;
    PyObject *group = new_reference(handle->context);
    ((struct group *)group)->is_queued = false;
    PySet_Discard(queue->groups, group);
    return group;
}

static PyObject *cancel(PyObject *self, PyObject *group)
{
    struct queue *queue = (struct queue *)self;
    if (PySet_Contains(queue->groups, group) == 1)
        ration_queue_cancel(queue->handle, ((struct group *)group)->handle, 0);
    return unless_raised(new_reference(Py_None));
}

static PyMethodDef methods[] = {
    {"next", next, METH_NOARGS, NULL},
    {"cancel", cancel, METH_O, NULL},
    {0},
};

static PyMemberDef members[] = {{"fd", T_INT, offsetof(struct queue, fd), READONLY, NULL}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_new, queue_new},
    {Py_tp_dealloc, dealloc},
    {Py_tp_methods, methods},
    {Py_tp_members, members},
    {0},
};

PyType_Spec queue_spec = {"ration._core.Queue", sizeof(struct queue), 0, Py_TPFLAGS_DEFAULT, slots};
