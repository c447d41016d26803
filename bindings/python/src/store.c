#include "store.h"

#include "config.h"

static int64_t latest_reading(void *store)
{
    return ((struct store *)store)->now_us;
}

static bool read_clock(struct store *store)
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
    PyObject *sleep;
    PyObject *requests_type;
    if (!PyArg_ParseTuple(arguments, "O&OiO&pOOO!", read_optional_bytes, &url, &config, &on_failure,
                          read_optional_bytes, &options.fallback_url, &create, &clock, &sleep,
                          &PyType_Type, &requests_type))
        return -1;
    if (store->sleep != NULL) {
        PyErr_SetString(PyExc_RuntimeError, "a Limiter is opened only once");
        return -1;
    }
    store->sleep = new_reference(sleep);
    store->requests_type = new_reference(requests_type);
    store->config_capsule = new_reference(config);
    if (config != Py_None && (store->config = config_of(config)) == NULL)
        return -1;
    if (clock != Py_None) {
        store->clock = new_reference(clock);
        options.now_us = latest_reading;
    }
    if (!read_clock(store))
        return -1;
    options.on_failure = (ration_on_failure)on_failure;
    options.flags = create ? 0 : RATION_OPEN_EXISTING;

    ration_store *handle;
    ration_error error;
    PyThreadState *thread = PyEval_SaveThread();
    ration_status status = ration_open(url, &options, &handle, &error);
    PyEval_RestoreThread(thread);
    store->handle = handle;
    return succeeded(status, &error) ? 0 : -1;
}

int store_traverse(PyObject *self, visitproc visit, void *arg)
{
    struct store *store = (struct store *)self;
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(store->clock);
    Py_VISIT(store->sleep);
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
    Py_XDECREF(store->sleep);
    Py_XDECREF(store->requests_type);
    object_free(self);
}

static void close_if_unused(struct store *store)
{
    if (store->closed && store->users == 0) {
        ration_close(store->handle);
        store->handle = NULL;
    }
}

PyObject *store_close(PyObject *self, PyObject *unused)
{
    struct store *store = (struct store *)self;
    store->closed = true;
    close_if_unused(store);
    Py_RETURN_NONE;
}

bool store_is_open(const struct store *store)
{
    if (store->handle != NULL && !store->closed)
        return true;
    PyErr_SetString(PyExc_ValueError, "the Limiter is closed");
    return false;
}

bool store_has_policies(const struct store *store)
{
    if (store->config == NULL)
        PyErr_SetString(
            PyExc_ValueError,
            "this Limiter has no policies; make it with policies= or from_policy_file()");
    return store->config != NULL;
}

const ration_policy *store_policy(const struct store *store, const char *name)
{
    if (!store_has_policies(store))
        return NULL;
    const ration_policy *policy;
    ration_error error;
    ration_status status = ration_config_policy(store->config, name, &policy, &error);
    return succeeded(status, &error) ? policy : NULL;
}

bool store_prepare(struct store *store)
{
    return read_clock(store) && store_is_open(store);
}

PyThreadState *store_enter(struct store *store)
{
    if (!store_prepare(store))
        return NULL;
    store->users++;
    return PyEval_SaveThread();
}

void store_leave(struct store *store, PyThreadState *thread)
{
    PyEval_RestoreThread(thread);
    store->users--;
    close_if_unused(store);
}

bool store_finish(struct store *store, PyThreadState *thread, ration_status status,
                  const ration_error *error)
{
    store_leave(store, thread);
    return succeeded(status, error);
}
