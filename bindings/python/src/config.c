/* A parsed policy file, which Python holds as a capsule. */
#include "core.h"

#define CAPSULE_NAME "ration._core.config"

static const ration_config *config_of(PyObject *capsule)
{
    return PyCapsule_GetPointer(capsule, CAPSULE_NAME);
}

int read_config(PyObject *capsule_or_none, void *config)
{
    *(const ration_config **)config = NULL;
    return capsule_or_none == Py_None ||
           (*(const ration_config **)config = config_of(capsule_or_none)) != NULL;
}

bool has_policies(const ration_config *config)
{
    if (config == NULL)
        PyErr_SetString(PyExc_ValueError, "this Limiter has no policies; make it with policies= or "
                                          "from_policy_file()");
    return config != NULL;
}

bool find_policy(const ration_config *config, const char *name, const ration_policy **policy)
{
    *policy = NULL;
    ration_error error;
    return name == NULL || (has_policies(config) &&
                            succeeded(ration_config_policy(config, name, policy, &error), &error));
}

ration_headers header_style(const ration_config *config)
{
    return config != NULL ? ration_config_describe(config)->server.headers : RATION_HEADERS_IETF_11;
}

static void free_capsule(PyObject *capsule)
{
    ration_config_free(PyCapsule_GetPointer(capsule, CAPSULE_NAME));
}

static PyObject *capsule_new(ration_config *config)
{
    PyObject *capsule = PyCapsule_New(config, CAPSULE_NAME, free_capsule);
    if (capsule == NULL)
        ration_config_free(config);
    return capsule;
}

static PyObject *load_config(PyObject *module, PyObject *path)
{
    const char *name;
    if (!PyArg_Parse(path, "y", &name))
        return NULL;
    ration_config *config;
    ration_error error;
    PyThreadState *thread = PyEval_SaveThread();
    ration_status status = ration_config_load(name, &config, &error);
    PyEval_RestoreThread(thread);
    return succeeded(status, &error) ? capsule_new(config) : NULL;
}

static PyObject *parse_config(PyObject *module, PyObject *arguments)
{
    struct text text;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "s#s:parse", &text.bytes, &text.len, &name))
        return NULL;
    ration_config *config;
    ration_error error;
    ration_status status = ration_config_parse(text.bytes, text.len, name, &config, &error);
    return succeeded(status, &error) ? capsule_new(config) : NULL;
}

static PyObject *make_config(PyObject *module, PyObject *tuples)
{
    Py_ssize_t count = Py_SIZE(tuples);
    ration_setting *settings = PyMem_Calloc((size_t)count, sizeof *settings);
    if (settings == NULL)
        return PyErr_NoMemory();
    bool read = true;
    for (Py_ssize_t i = 0; read && i < count; i++)
        read = PyArg_ParseTuple(PyTuple_GetItem(tuples, i), "sss:Config", &settings[i].section,
                                &settings[i].name, &settings[i].value);
    ration_config *config = NULL;
    ration_error error;
    bool made =
        read && succeeded(ration_config_make(settings, (size_t)count, &config, &error), &error);
    PyMem_Free(settings);
    return made ? capsule_new(config) : NULL;
}

static void add_warning(void *warnings, const char *message)
{
    list_add(warnings, text_new(message));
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
    PyObject *formatted = text_new(text);
    PyMem_Free(text);
    return formatted;
}

static PyObject *check_for_middleware(PyObject *module, PyObject *arguments)
{
    const ration_config *config;
    const char *name;
    const ration_policy *policy;
    int has_costs;
    if (!PyArg_ParseTuple(arguments, "O&zp", read_config, &config, &name, &has_costs) ||
        !has_policies(config) || !find_policy(config, name, &policy))
        return NULL;
    uint32_t met = RATION_NEEDS_STATUS | RATION_NEEDS_END | (has_costs ? RATION_NEEDS_COSTS : 0);
    ration_error error;
    if (!succeeded(ration_config_check_needs(config, policy, met, &error), &error))
        return NULL;
    return PyBool_FromLong(policy != NULL || ration_config_describe(config)->has_match);
}

static PyObject *name_policy(PyObject *module, PyObject *arguments)
{
    const char *rules;
    const char *place;
    char name[RATION_TEXT_SIZE];
    if (!PyArg_ParseTuple(arguments, "sz", &rules, &place))
        return NULL;
    return PyUnicode_FromString(ration_name_policy(rules, place, name));
}

PyMethodDef config_functions[] = {
    {"load_config", load_config, METH_O, NULL},
    {"parse_config", parse_config, METH_VARARGS, NULL},
    {"make_config", make_config, METH_VARARGS, NULL},
    {"check_config", check_config, METH_O, NULL},
    {"format_config", format_config, METH_O, NULL},
    {"check_for_middleware", check_for_middleware, METH_VARARGS, NULL},
    {"name_policy", name_policy, METH_VARARGS, NULL},
    {0},
};
