#include "part.h"

/* Programs name a few rules over and over, so each text is parsed once. */
#define MAX_KNOWN_RULES 1024
static PyObject *known_rules;

static PyObject *parse_rules(PyObject *text)
{
    const char *string;
    if (!PyArg_Parse(text, "s", &string))
        return NULL;
    ration_rule rules[RATION_MAX_LIMITS];
    size_t count;
    ration_error error;
    if (!succeeded(ration_rules_parse(string, rules, &count, &error), &error))
        return NULL;
    return PyBytes_FromStringAndSize((const char *)rules, (Py_ssize_t)(count * sizeof *rules));
}

static PyObject *rules_of(PyObject *text)
{
    if (!PyUnicode_Check(text))
        return PyErr_Format(PyExc_TypeError, "a rule is a str such as '100/min', not %R", text);
    if (known_rules == NULL && (known_rules = PyDict_New()) == NULL)
        return NULL;
    PyObject *rules = PyDict_GetItem(known_rules, text);
    if (rules != NULL)
        return new_reference(rules);
    if (PyDict_Size(known_rules) >= MAX_KNOWN_RULES)
        PyDict_Clear(known_rules);
    rules = parse_rules(text);
    if (rules != NULL && PyDict_SetItem(known_rules, text, rules) < 0)
        Py_CLEAR(rules);
    return rules;
}

PyObject *part_under_rules(PyObject *key, PyObject *text)
{
    PyObject *rules = rules_of(text);
    PyObject *part = rules != NULL ? PyTuple_Pack(3, key, rules, Py_None) : NULL;
    Py_XDECREF(rules);
    return part;
}

PyObject *part_under_policy(PyObject *key, const ration_request *request, PyObject *owner)
{
    return Py_BuildValue("OOy#O", key, Py_None, request, (Py_ssize_t)sizeof *request, owner);
}

bool part_request(PyObject *part, ration_limit limits[RATION_MAX_LIMITS], ration_request *request)
{
    struct text key;
    if (!read_key(PyTuple_GetItem(part, 0), &key))
        return false;
    PyObject *rules = PyTuple_GetItem(part, 1);
    if (rules == Py_None) {
        memcpy(request, PyBytes_AsString(PyTuple_GetItem(part, 2)), sizeof *request);
        request->key = key.bytes;
        request->key_len = key.len;
        return true;
    }
    const char *bytes = PyBytes_AsString(rules);
    size_t count = (size_t)PyBytes_Size(rules) / sizeof(ration_rule);
    for (size_t i = 0; i < count; i++) {
        limits[i] = (ration_limit){.key = key.bytes, .key_len = key.len};
        memcpy(&limits[i].rule, bytes + i * sizeof(ration_rule), sizeof(ration_rule));
    }
    *request = (ration_request){.limits = limits, .limit_count = count, .cost = 1};
    return true;
}
