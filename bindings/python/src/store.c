#include "store.h"

#include "config.h"

#include <stdatomic.h>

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

int store_init(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    struct store *store = (struct store *)self;
    const char *url = NULL;
    ration_options options = {.context = store};
    int on_failure;
    int create;
    PyObject *config;
    PyObject *clock;
    PyObject *requests_type;
    if (!PyArg_ParseTuple(arguments, "O&OziO&pOO!", read_optional_bytes, &url, &config,
                          &options.name_space, &on_failure, read_optional_bytes,
                          &options.fallback_url, &create, &clock, &PyType_Type, &requests_type) ||
        !read_config(config, &options.config))
        return -1;
    if (store->requests_type != NULL) {
        PyErr_SetString(PyExc_RuntimeError, "a Limiter is opened only once");
        return -1;
    }
    store->requests_type = new_reference(requests_type);
    store->config_capsule = new_reference(config);
    store->config = options.config;
    if (clock != Py_None) {
        store->clock = new_reference(clock);
        options.now_us = latest_reading;
    }
    if (!store_read_clock(store))
        return -1;
    options.on_failure = (ration_on_failure)on_failure;
    options.flags = create ? 0 : RATION_OPEN_EXISTING;

    ration_store *handle;
    ration_error error;
    PyThreadState *thread = PyEval_SaveThread();
    ration_status status = ration_open(url, &options, &handle, &error);
    PyEval_RestoreThread(thread);
    store->handle = handle;
    store->users = 1;
    store->is_open = handle != NULL;
    return succeeded(status, &error) ? 0 : -1;
}

int store_traverse(PyObject *self, visitproc visit, void *arg)
{
    struct store *store = (struct store *)self;
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(store->clock);
    Py_VISIT(store->requests_type);
    return 0;
}

void store_dealloc(PyObject *self)
{
    struct store *store = (struct store *)self;
    PyObject_GC_UnTrack(self);
    ration_close(store->handle);
    Py_XDECREF(store->config_capsule);
    Py_XDECREF(store->clock);
    Py_XDECREF(store->requests_type);
    object_free(self);
}

PyObject *store_close(PyObject *self, PyObject *unused)
{
    struct store *store = (struct store *)self;
    if (atomic_exchange(&store->is_open, false))
        store_let_go(store);
    Py_RETURN_NONE;
}

bool store_is_open(const struct store *store)
{
    if (store->is_open)
        return true;
    PyErr_SetString(PyExc_ValueError, "the Limiter is closed");
    return false;
}

bool store_use(struct store *store)
{
    store->users++;
    if (store_is_open(store))
        return true;
    store_let_go(store);
    return false;
}

void store_let_go(struct store *store)
{
    if (--store->users == 0)
        ration_close(atomic_exchange(&store->handle, NULL));
}

bool store_enter(struct errand *errand)
{
    if (!store_read_clock(errand->store) || !store_use(errand->store))
        return false;
    errand->thread = PyEval_SaveThread();
    return true;
}

bool store_leave(struct errand *errand, ration_status status)
{
    PyEval_RestoreThread(errand->thread);
    store_let_go(errand->store);
    return succeeded(status, &errand->error);
}
