/* What every file of the extension uses: Python's API, errors, and the reading of arguments. */
#pragma once

#include <pyconfig.h>
#ifdef Py_GIL_DISABLED
#define SHARED _Atomic /* what threads change, with nothing but the GIL between them */
#else
#define SHARED
#define Py_LIMITED_API 0x03090000 /* one build serves every Python from 3.9 on that has a GIL */
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <ration.h>

/* For method tables, whose entries all have the type of a function without keywords. */
#define WITH_KEYWORDS(function)                                                                    \
    (PyCFunction)(void (*)(void))(function), METH_VARARGS | METH_KEYWORDS

bool errors_add_to(PyObject *module);
/* Raises the exception that stands for the error, unless `status` is RATION_OK. */
bool succeeded(ration_status status, const ration_error *error);

/* Bytes that belong to a Python object. */
struct text {
    const char *bytes;
    size_t len;
};

struct headers {
    ration_header *fields; /* for the caller to PyMem_Free(), also after a failure */
    size_t count;
};

/* Converters for PyArg_ParseTuple()'s "O&", which return 0 with an exception set. */
int read_key(PyObject *str_or_bytes, void *text);
int read_count(PyObject *integer, void *int64);
int read_duration(PyObject *seconds, void *int64_us); /* infinity is the longest there is */
int read_time(PyObject *seconds, void *int64_us);
int read_headers(PyObject *pairs, void *headers);

PyObject *seconds_new(int64_t duration_us);
/* For the library's messages, where a path may not be UTF-8. */
PyObject *message_new(const char *text);
/* Appends `item` and drops the reference to it. NULL stands for an exception, and gives false. */
bool list_add(PyObject *list, PyObject *item);
/* A ration_header_adder, which leaves an exception set if it fails. */
void add_header(void *dict, const char *name, const char *value);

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
