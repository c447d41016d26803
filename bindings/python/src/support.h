/* What every file of the extension uses: Python's API, errors, and the reading of arguments. */
#pragma once

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x03090000 /* one build serves Python 3.9 and every later one */
#include <Python.h>
#include <ration.h>

/* For method tables, whose entries all have the type of a function without keywords. */
#define WITH_KEYWORDS(function)                                                                    \
    (PyCFunction)(void (*)(void))(function), METH_VARARGS | METH_KEYWORDS

bool errors_add_to(PyObject *module);
/* The exception that stands for the error. */
PyObject *error_new(const ration_error *error);
/* Raises that exception, unless `status` is RATION_OK. */
bool succeeded(ration_status status, const ration_error *error);

/* Bytes that belong to a Python object. */
struct text {
    const char *bytes;
    size_t len;
};

/* Converters for PyArg_ParseTuple()'s "O&", which return 0 with an exception set. */
int read_key(PyObject *str_or_bytes, void *text);
int read_count(PyObject *integer, void *int64);
int read_duration(PyObject *seconds, void *int64_us); /* infinity is the longest there is */
int read_time(PyObject *seconds, void *int64_us);

PyObject *seconds_new(int64_t duration_us);
/* For the library's messages, where a path may not be UTF-8. */
PyObject *message_new(const char *text);
/* Appends `item` and drops the reference to it. NULL stands for an exception, and gives false. */
bool list_add(PyObject *list, PyObject *item);

static inline PyObject *new_reference(PyObject *object)
{
    Py_INCREF(object);
    return object;
}

/* Makes a type, and adds it to the module. */
PyTypeObject *type_add_to(PyObject *module, PyType_Spec *spec);
/* The tp_new of types that only the extension makes. */
PyObject *type_refuse_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords);
/* The last step of a tp_dealloc. */
void object_free(PyObject *object);
