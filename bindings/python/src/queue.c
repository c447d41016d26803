#include "queue.h"

#include "group.h"

struct queue {
    PyObject ob_base;
    ration_queue *handle;
    int fd;
    struct store *store;
    PyObject *groups; /* the set of those that the library has, which must not be freed */
};

static PyTypeObject *queue_type;

PyObject *queue_open(PyObject *self, PyObject *unused)
{
    struct store *store = (struct store *)self;
    if (!store_use(store))
        return NULL;
    struct queue *queue = (struct queue *)PyType_GenericAlloc(queue_type, 0);
    if (queue == NULL) {
        store_let_go(store);
        return NULL;
    }
    queue->store = (struct store *)new_reference(self);
    ration_error error;
    if ((queue->groups = PySet_New(NULL)) == NULL ||
        !succeeded(ration_queue_open(store->handle, 0, &queue->handle, &queue->fd, &error), &error))
        Py_CLEAR(queue);
    return (PyObject *)queue;
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((struct queue *)self)->store);
    return 0;
}

static void dealloc(PyObject *self)
{
    struct queue *queue = (struct queue *)self;
    PyObject_GC_UnTrack(self);
    ration_queue_close(queue->handle);
    Py_XDECREF(queue->groups);
    store_let_go(queue->store);
    Py_DECREF(queue->store);
    object_free(self);
}

/* Returns whether the operation is over already. */
static PyObject *submit(PyObject *self, PyObject *arguments)
{
    struct queue *queue = (struct queue *)self;
    struct group *group;
    PyObject *action;
    if (!PyArg_ParseTuple(arguments, "O!O", group_type, &group, &action))
        return NULL;
    struct action read;
    if (group_prepare(group, action, &read) && PySet_Add(queue->groups, &group->ob_base) == 0) {
        group->handle->context = group;
        group->is_queued = !ration_queue_submit(queue->handle, group->handle, &read.action);
        if (!group->is_queued)
            PySet_Discard(queue->groups, &group->ob_base);
    }
    PyMem_Free(read.headers.fields);
    return PyErr_Occurred() ? NULL : PyBool_FromLong(!group->is_queued);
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
    return PyErr_Occurred() ? NULL : new_reference(Py_None);
}

static PyObject *get_fileno(PyObject *self, PyObject *unused)
{
    return PyLong_FromLong(((struct queue *)self)->fd);
}

static PyMethodDef methods[] = {
    {"submit", submit, METH_VARARGS, NULL},
    {"next", next, METH_NOARGS, NULL},
    {"cancel", cancel, METH_O, NULL},
    {"fileno", get_fileno, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, type_refuse_new},
    {Py_tp_dealloc, dealloc},
    {Py_tp_traverse, traverse},
    {Py_tp_methods, methods},
    {0},
};

bool queue_add_to(PyObject *module)
{
    static PyType_Spec spec = {"ration._core.Queue", sizeof(struct queue), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC, slots};
    return (queue_type = type_add_to(module, &spec)) != NULL;
}
