/* An open store: how long it lives, and its clock. */
#include "core.h"

static int64_t latest_reading(void *store)
{
    return ((struct store *)store)->now_us;
}

bool store_read_clock(struct store *store)
{
    if (store->clock == NULL)
        return true;
    PyObject *reading = PyObject_CallObject(store->clock, NULL);
    int64_t now_us;
    bool valid = reading != NULL && read_time(reading, &now_us);
    Py_XDECREF(reading);
    if (valid)
        store->now_us = now_us;
    return valid;
}

static int read_optional_bytes(PyObject *object, void *string)
{
    return object == Py_None || PyArg_Parse(object, "y", string);
}

static void close_handle(PyObject *keeper)
{
    ration_close(PyCapsule_GetPointer(keeper, NULL));
}

int store_init(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    struct store *store = (struct store *)self;
    if (store->limits_class != NULL) {
        PyErr_SetString(PyExc_RuntimeError, "a Limiter is opened only once");
        return -1;
    }
    const char *url = NULL;
    ration_options options = {.context = store};
    int create;
    PyObject *config;
    PyObject *clock;
    PyObject *limits_class;
    if (!PyArg_ParseTuple(arguments, "O&OziO&pOO!", read_optional_bytes, &url, &config,
                          &options.name_space, &options.on_failure, read_optional_bytes,
                          &options.fallback_url, &create, &clock, &PyType_Type, &limits_class) ||
        !read_config(config, &options.config))
        return -1;
    options.flags = create ? 0 : RATION_OPEN_EXISTING;
    store->limits_class = new_reference(limits_class);
    store->config_capsule = new_reference(config);
    store->config = options.config;
    if (clock != Py_None) {
        store->clock = new_reference(clock);
        options.now_us = latest_reading;
    }
    if (!store_read_clock(store))
        return -1;

    ration_error error;
    PyThreadState *thread = PyEval_SaveThread();
    ration_status status = ration_open(url, &options, &store->handle, &error);
    PyEval_RestoreThread(thread);
    if (succeeded(status, &error))
        store->keepers = Py_BuildValue("[N]", PyCapsule_New(store->handle, NULL, close_handle));
    if (store->keepers != NULL)
        store->name = text_new(ration_store_describe(store->handle)->name);
    return store->name != NULL ? 0 : -1;
}

int store_traverse(PyObject *self, visitproc visit, void *arg)
{
    struct store *store = (struct store *)self;
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(store->clock);
    Py_VISIT(store->limits_class);
    return 0;
}

void store_dealloc(PyObject *self)
{
    struct store *store = (struct store *)self;
    PyObject_GC_UnTrack(self);
    Py_XDECREF(store->keepers);
    Py_XDECREF(store->name);
    Py_XDECREF(store->config_capsule);
    Py_XDECREF(store->clock);
    Py_XDECREF(store->limits_class);
    object_free(self);
}

PyObject *store_keep_open(const struct store *store)
{
    PyObject *keeper = store->keepers != NULL ? PySequence_GetItem(store->keepers, 0) : NULL;
    return keeper != NULL ? keeper : PyErr_Format(PyExc_ValueError, "the Limiter is closed");
}
