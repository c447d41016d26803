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

/* Encoding a str is quicker than the stable ABI's only way to the UTF-8 that it holds. */
static bool set_key(struct part *part, PyObject *key)
{
    part->key = PyUnicode_Check(key) ? PyUnicode_AsUTF8String(key) : new_reference(key);
    return part->key != NULL && read_key(part->key, &part->key_text);
}

bool part_set_rules(struct part *part, PyObject *key, PyObject *rules_text)
{
    return set_key(part, key) && (part->owner = rules_of(rules_text)) != NULL;
}

bool part_set_policy(struct part *part, PyObject *key, const ration_policy *policy, PyObject *owner)
{
    part->policy = policy;
    part->owner = new_reference(owner);
    return set_key(part, key);
}

void part_copy(struct part *to, const struct part *from)
{
    *to = *from;
    Py_INCREF(to->key);
    Py_INCREF(to->owner);
}

void part_clear(struct part *part)
{
    Py_XDECREF(part->key);
    Py_XDECREF(part->owner);
}

void part_request(const struct part *part, ration_limit limits[RATION_MAX_LIMITS],
                  ration_request *request)
{
    const struct text *key = &part->key_text;
    if (part->policy != NULL) {
        *request = ration_policy_request(part->policy, key->bytes, key->len);
        request->on_failure = part->on_failure;
        return;
    }
    const char *rules = PyBytes_AsString(part->owner);
    size_t count = (size_t)Py_SIZE(part->owner) / sizeof(ration_rule);
    for (size_t i = 0; i < count; i++) {
        limits[i] = (ration_limit){.key = key->bytes, .key_len = key->len};
        memcpy(&limits[i].rule, rules + i * sizeof(ration_rule), sizeof(ration_rule));
    }
    *request = (ration_request){.limits = limits, .limit_count = count, .cost = 1};
}
