#include "support.h"

#include <math.h>

static PyObject *store_error;
static PyObject *never_fits_error;

static PyObject *error_type_add_to(PyObject *module, const char *name, const char *doc,
                                   PyObject *base)
{
    PyObject *type = PyErr_NewExceptionWithDoc(name, doc, base, NULL);
    if (type == NULL || PyObject_SetAttrString(module, strchr(name, '.') + 1, type) < 0) {
        Py_XDECREF(type);
        return NULL;
    }
    return type;
}

bool errors_add_to(PyObject *module)
{
    store_error = error_type_add_to(module, "ration.StoreError",
                                    "The store failed. `code` says how.", PyExc_Exception);
    if (store_error == NULL)
        return false;
    never_fits_error =
        error_type_add_to(module, "ration.NeverFitsError",
                          "The cost is more than the rule ever allows at once.", PyExc_ValueError);
    return never_fits_error != NULL;
}

static PyObject *error_new(const ration_error *error)
{
    PyObject *type = error->status == RATION_INVALID      ? PyExc_ValueError
                     : error->status == RATION_NEVER_FITS ? never_fits_error
                                                          : store_error;
    PyObject *exception = PyObject_CallFunction(type, "N", message_new(error->message));
    if (exception == NULL || type != store_error)
        return exception;
    PyObject *code = PyUnicode_FromString(ration_status_name(error->status));
    if (code == NULL || PyObject_SetAttrString(exception, "code", code) < 0)
        Py_CLEAR(exception);
    Py_XDECREF(code);
    return exception;
}

bool succeeded(ration_status status, const ration_error *error)
{
    if (status == RATION_OK)
        return true;
    PyObject *exception = error_new(error);
    if (exception != NULL) {
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
        Py_DECREF(exception);
    }
    return false;
}

int read_key(PyObject *str_or_bytes, void *text)
{
    struct text *key = text;
    if (PyBytes_Check(str_or_bytes)) {
        *key = (struct text){PyBytes_AsString(str_or_bytes), (size_t)Py_SIZE(str_or_bytes)};
        return 1;
    }
    if (!PyUnicode_Check(str_or_bytes)) {
        PyErr_Format(PyExc_TypeError, "a key or a header is str or bytes, not %R",
                     Py_TYPE(str_or_bytes));
        return 0;
    }
    Py_ssize_t len;
    if (!PyArg_Parse(str_or_bytes, "s#", &key->bytes, &len))
        return 0;
    key->len = (size_t)len;
    return 1;
}

int read_count(PyObject *integer, void *int64)
{
    PyObject *exact = PyNumber_Index(integer); /* or Python 3.9 would round a float */
    if (exact == NULL)
        return 0;
    int overflow;
    long long count = PyLong_AsLongLongAndOverflow(exact, &overflow);
    Py_DECREF(exact);
    /* The library knows the bounds, but would take -1 for RATION_UNCHANGED. */
    if (overflow != 0 || count < 0) {
        PyErr_Format(PyExc_ValueError, "%R is negative or too large", integer);
        return 0;
    }
    *(int64_t *)int64 = count;
    return 1;
}

static int read_seconds(PyObject *object, const char *what, double most_us, int64_t *result_us)
{
    double seconds = PyFloat_AsDouble(object);
    if (seconds == -1 && PyErr_Occurred()) {
        if (!PyErr_ExceptionMatches(PyExc_OverflowError))
            return 0;
        PyErr_Clear();
    }
    if (!(seconds >= 0 && seconds * 1e6 <= most_us)) {
        PyErr_Format(PyExc_ValueError, "%s is 0 to %lld seconds, not %R", what,
                     (long long)(most_us / 1e6), object);
        return 0;
    }
    *result_us = llround(seconds * 1e6);
    return 1;
}

int read_duration(PyObject *seconds, void *int64_us)
{
    if (PyFloat_Check(seconds) && PyFloat_AsDouble(seconds) == INFINITY) {
        *(int64_t *)int64_us = RATION_MAX_DURATION;
        return 1;
    }
    return read_seconds(seconds, "a duration", (double)RATION_MAX_DURATION, int64_us);
}

int read_time(PyObject *seconds, void *int64_us)
{
    const double year_10000_us = 253402300800e6;
    return read_seconds(seconds, "the clock's time", year_10000_us, int64_us);
}

int read_headers(PyObject *pairs, void *headers)
{
    struct headers *read = headers;
    Py_ssize_t count = PyTuple_Size(pairs);
    if (count <= 0)
        return count == 0;
    if ((read->fields = PyMem_Calloc((size_t)count, sizeof *read->fields)) == NULL)
        return PyErr_NoMemory() != NULL;
    for (; read->count < (size_t)count; read->count++) {
        struct text name;
        struct text value;
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, (Py_ssize_t)read->count), "O&O&", read_key,
                              &name, read_key, &value))
            return 0;
        read->fields[read->count] = (ration_header){name.bytes, name.len, value.bytes, value.len};
    }
    return 1;
}

PyObject *seconds_new(int64_t duration_us)
{
    return PyFloat_FromDouble((double)duration_us / 1e6);
}

PyObject *message_new(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

bool list_add(PyObject *list, PyObject *item)
{
    bool added = item != NULL && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return added;
}

void add_header(void *dict, const char *name, const char *value)
{
    PyObject *text = PyErr_Occurred() ? NULL : message_new(value);
    if (text != NULL)
        PyDict_SetItemString(dict, name, text);
    Py_XDECREF(text);
}

PyTypeObject *type_add_to(PyObject *module, PyType_Spec *spec)
{
    PyObject *type = PyType_FromSpec(spec);
    if (type != NULL && PyModule_AddType(module, (PyTypeObject *)type) < 0)
        Py_CLEAR(type);
    return (PyTypeObject *)type;
}

PyObject *type_refuse_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    return PyErr_Format(PyExc_TypeError, "%R is not made directly; it comes from a Limiter", type);
}

void object_free(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    if (PyType_IS_GC(type))
        PyObject_GC_Del(object);
    else
        PyObject_Free(object);
    Py_DECREF(type);
}
