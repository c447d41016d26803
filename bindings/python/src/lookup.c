#include "lookup.h"

#include "requests.h"

static PyObject *join_rules(PyObject *arguments)
{
    PyObject *rules = PyTuple_GetSlice(arguments, 1, PY_SSIZE_T_MAX);
    PyObject *comma = rules != NULL ? PyUnicode_FromString(", ") : NULL;
    PyObject *text = comma != NULL ? PyUnicode_Join(comma, rules) : NULL;
    Py_XDECREF(comma);
    Py_XDECREF(rules);
    return text;
}

PyObject *lookup_limit(PyObject *self, PyObject *arguments)
{
    Py_ssize_t count = PyTuple_Size(arguments);
    if (count < 2)
        return PyErr_Format(PyExc_TypeError, "limit() takes a key and one rule or more");
    PyObject *text =
        count == 2 ? new_reference(PyTuple_GetItem(arguments, 1)) : join_rules(arguments);
    if (text == NULL)
        return NULL;
    struct requests *requests = requests_new((struct store *)self, 1);
    if (requests != NULL && !part_set_rules(requests->parts, PyTuple_GetItem(arguments, 0), text))
        Py_CLEAR(requests);
    Py_DECREF(text);
    return (PyObject *)requests;
}

PyObject *lookup_policy(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"name", "key", "tier", NULL};
    const char *name;
    PyObject *key;
    const char *tier = NULL;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "sO|$z:policy", (char **)names, &name,
                                     &key, &tier))
        return NULL;
    const ration_policy *policy = store_policy((struct store *)self, name);
    ration_error error;
    if (policy == NULL ||
        (tier != NULL && !succeeded(ration_policy_tier(policy, tier, &policy, &error), &error)))
        return NULL;
    struct requests *requests = requests_new((struct store *)self, 1);
    if (requests != NULL && !part_set_policy(requests->parts, key, policy, Py_None))
        Py_CLEAR(requests);
    return (PyObject *)requests;
}

static int read_address(PyObject *object, void *address)
{
    const char *text;
    Py_ssize_t len;
    ration_error error;
    return PyArg_Parse(object, "s#", &text, &len) &&
           succeeded(ration_address_parse(text, (size_t)len, address, &error), &error);
}

/* The library reads a client's text up to a NUL, which is no reason to fail the request. */
static int read_optional_text(PyObject *bytes, void *string)
{
    return bytes == Py_None || (*(const char **)string = PyBytes_AsString(bytes)) != NULL;
}

static bool read_headers(PyObject *pairs, ration_header *headers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Py_ssize_t name_len;
        Py_ssize_t value_len;
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, (Py_ssize_t)i), "y#y#", &headers[i].name,
                              &name_len, &headers[i].value, &value_len))
            return false;
        headers[i].name_len = (size_t)name_len;
        headers[i].value_len = (size_t)value_len;
    }
    return true;
}

static void free_match(PyObject *capsule)
{
    ration_match_free(PyCapsule_GetPointer(capsule, NULL));
}

/* The parts come to own the match, since a policy may live in it. */
static PyObject *requests_of_match(struct store *store, ration_match *match)
{
    PyObject *owner = PyCapsule_New(match, NULL, free_match);
    if (owner == NULL) {
        ration_match_free(match);
        return NULL;
    }
    struct requests *requests = requests_new(store, match->count);
    for (size_t i = 0; requests != NULL && i < match->count; i++) {
        const ration_request *request = &match->requests[i];
        PyObject *key = PyBytes_FromStringAndSize(request->key, (Py_ssize_t)request->key_len);
        requests->parts[i].on_failure = request->on_failure;
        if (key == NULL || !part_set_policy(&requests->parts[i], key, request->policy, owner))
            Py_CLEAR(requests);
        Py_XDECREF(key);
    }
    Py_DECREF(owner);
    return (PyObject *)requests;
}

PyObject *lookup_match(PyObject *self, PyObject *arguments)
{
    struct store *store = (struct store *)self;
    const char *name;
    ration_http_request request = {0};
    PyObject *pairs;
    if (!PyArg_ParseTuple(arguments, "zO&O&O&O&O!:match", &name, read_optional_text,
                          &request.method, read_optional_text, &request.host, read_optional_text,
                          &request.target, read_address, &request.peer, &PyTuple_Type, &pairs) ||
        !store_has_policies(store))
        return NULL;
    const ration_policy *policy = NULL;
    if (name != NULL && (policy = store_policy(store, name)) == NULL)
        return NULL;
    request.header_count = (size_t)PyTuple_Size(pairs);
    ration_header *headers = PyMem_Calloc(request.header_count, sizeof *headers);
    if (headers == NULL)
        return PyErr_NoMemory();
    request.headers = headers;

    PyObject *requests = NULL;
    ration_match *match;
    ration_error error;
    if (read_headers(pairs, headers, request.header_count) &&
        succeeded(ration_config_match(store->config, policy, &request, &match, &error), &error))
        requests = requests_of_match(store, match);
    PyMem_Free(headers);
    return requests;
}

PyObject *lookup_client_key(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"address", "forwarded_for", "ipv6_prefix", NULL};
    ration_address peer;
    const char *forwarded_for = NULL;
    Py_ssize_t len = 0;
    int64_t prefix = 64;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&|z#$O&:client_key", (char **)names,
                                     read_address, &peer, &forwarded_for, &len, read_count,
                                     &prefix))
        return NULL;
    if (prefix < 1 || prefix > 128)
        return PyErr_Format(PyExc_ValueError, "ipv6_prefix is 1 to 128, not %lld",
                            (long long)prefix);
    ration_address client =
        ration_address_client(((struct store *)self)->config, &peer, forwarded_for, (size_t)len);
    char key[RATION_TEXT_SIZE];
    ration_address_key(&client, (int)prefix, key);
    return PyUnicode_FromString(key);
}
