#include "config.h"

#define CAPSULE_NAME "ration._core.config"

const ration_config *config_of(PyObject *capsule)
{
    return PyCapsule_GetPointer(capsule, CAPSULE_NAME);
}

static void free_capsule(PyObject *capsule)
{
    ration_config_free(PyCapsule_GetPointer(capsule, CAPSULE_NAME));
}

static PyObject *capsule_new(ration_status status, ration_config *config, const ration_error *error)
{
    if (!succeeded(status, error))
        return NULL;
    PyObject *capsule = PyCapsule_New(config, CAPSULE_NAME, free_capsule);
    if (capsule == NULL)
        ration_config_free(config);
    return capsule;
}

static PyObject *load_config(PyObject *module, PyObject *path)
{
    PyObject *encoded;
    if (!PyUnicode_FSConverter(path, &encoded))
        return NULL;
    const char *name = PyBytes_AsString(encoded);
    ration_config *config;
    ration_error error;
    PyThreadState *thread = PyEval_SaveThread();
    ration_status status = ration_config_load(name, &config, &error);
    PyEval_RestoreThread(thread);
    Py_DECREF(encoded);
    return capsule_new(status, config, &error);
}

static PyObject *parse_config(PyObject *module, PyObject *arguments)
{
    const char *text;
    Py_ssize_t len;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "s#s:parse", &text, &len, &name))
        return NULL;
    ration_config *config;
    ration_error error;
    ration_status status = ration_config_parse(text, (size_t)len, name, &config, &error);
    return capsule_new(status, config, &error);
}

static PyObject *make_config(PyObject *module, PyObject *tuples)
{
    Py_ssize_t count = PyTuple_Size(tuples);
    if (count < 0)
        return NULL;
    ration_setting *settings = PyMem_Calloc((size_t)count, sizeof *settings);
    if (settings == NULL)
        return PyErr_NoMemory();
    bool read = true;
    for (Py_ssize_t i = 0; read && i < count; i++)
        read = PyArg_ParseTuple(PyTuple_GetItem(tuples, i), "sss:Config", &settings[i].section,
                                &settings[i].name, &settings[i].value);
    PyObject *capsule = NULL;
    if (read) {
        ration_config *config;
        ration_error error;
        ration_status status = ration_config_make(settings, (size_t)count, &config, &error);
        capsule = capsule_new(status, config, &error);
    }
    PyMem_Free(settings);
    return capsule;
}

static void add_warning(void *warnings, const char *message)
{
    if (!PyErr_Occurred())
        list_add(warnings, message_new(message));
}

static PyObject *check_config(PyObject *module, PyObject *capsule)
{
    const ration_config *config = config_of(capsule);
    PyObject *warnings = config != NULL ? PyList_New(0) : NULL;
    if (warnings == NULL)
        return NULL;
    ration_error error;
    ration_status status = ration_config_check(config, add_warning, warnings, &error);
    if (PyErr_Occurred() || !succeeded(status, &error))
        Py_CLEAR(warnings);
    return warnings;
}

static PyObject *format_config(PyObject *module, PyObject *capsule)
{
    const ration_config *config = config_of(capsule);
    if (config == NULL)
        return NULL;
    size_t size = ration_config_format(config, NULL, 0) + 1;
    char *text = PyMem_Malloc(size);
    if (text == NULL)
        return PyErr_NoMemory();
    ration_config_format(config, text, size);
    PyObject *formatted = message_new(text);
    PyMem_Free(text);
    return formatted;
}

static PyObject *config_has_match(PyObject *module, PyObject *capsule)
{
    const ration_config *config = config_of(capsule);
    if (config == NULL)
        return NULL;
    const ration_policy *policy;
    for (size_t i = 0; (policy = ration_config_policy_at(config, i)) != NULL; i++)
        if (ration_policy_has_match(policy))
            Py_RETURN_TRUE;
    Py_RETURN_FALSE;
}

static PyObject *config_store_url(PyObject *module, PyObject *capsule)
{
    const ration_config *config = config_of(capsule);
    return config != NULL ? Py_BuildValue("y", ration_config_store_url(config)) : NULL;
}

PyMethodDef config_functions[] = {
    {"load_config", load_config, METH_O, NULL},
    {"parse_config", parse_config, METH_VARARGS, NULL},
    {"make_config", make_config, METH_O, NULL},
    {"check_config", check_config, METH_O, NULL},
    {"format_config", format_config, METH_O, NULL},
    {"config_has_match", config_has_match, METH_O, NULL},
    {"config_store_url", config_store_url, METH_O, NULL},
    {0},
};
