/* Between Python's values and the library's. */
#include "core.h"

#include <math.h>

int read_text(PyObject *str_or_bytes, void *text)
{
    struct text *read = text;
    if (PyBytes_Check(str_or_bytes)) {
        *read = (struct text){PyBytes_AsString(str_or_bytes), (size_t)Py_SIZE(str_or_bytes)};
        return 1;
    }
    if (!PyUnicode_Check(str_or_bytes))
        return PyErr_Format(PyExc_TypeError, "a key or a header is str or bytes, not %R",
                            Py_TYPE(str_or_bytes)) != NULL;
    return PyArg_Parse(str_or_bytes, "s#", &read->bytes, &read->len);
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
    if (overflow != 0 || count < 0)
        return PyErr_Format(PyExc_ValueError, "%R is negative or too large", integer) != NULL;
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
    if (!(seconds >= 0 && seconds * 1e6 <= most_us))
        return PyErr_Format(PyExc_ValueError, "%s is 0 to %lld seconds, not %R", what,
                            (long long)(most_us / 1e6), object) != NULL;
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
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, (Py_ssize_t)read->count), "O&O&", read_text,
                              &name, read_text, &value))
            return 0;
        read->fields[read->count] = (ration_header){name.bytes, name.len, value.bytes, value.len};
    }
    return 1;
}

bool succeeded(ration_status status, const ration_error *error)
{
    if (status == RATION_OK)
        return true;
    Py_XDECREF(PyObject_CallFunction(raise_error, "sN", ration_status_name(status),
                                     text_new(error->message)));
    return false;
}

PyObject *seconds_new(int64_t duration_us)
{
    return PyFloat_FromDouble((double)duration_us / 1e6);
}

PyObject *text_new(const char *text)
{
    if (text == NULL)
        Py_RETURN_NONE;
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

void list_add(PyObject *list, PyObject *item)
{
    if (!PyErr_Occurred())
        PyList_Append(list, item);
    Py_XDECREF(item);
}

void dict_add(PyObject *dict, const char *name, PyObject *item)
{
    if (!PyErr_Occurred())
        PyDict_SetItemString(dict, name, item);
    Py_XDECREF(item);
}

void add_header(void *dict, const char *name, const char *value)
{
    dict_add(dict, name, text_new(value));
}

PyObject *unless_raised(PyObject *object)
{
    if (PyErr_Occurred())
        Py_CLEAR(object);
    return object;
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
