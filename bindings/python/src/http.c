#include "http.h"

#include "config.h"
#include "group.h"
#include "requests.h"

static int read_address(PyObject *object, void *address)
{
    const char *text;
    Py_ssize_t len;
    ration_error error;
    return PyArg_Parse(object, "s#", &text, &len) &&
           succeeded(ration_address_parse(text, (size_t)len, address, &error), &error);
}

/* The library reads a client's text up to a NUL, which is no reason to fail the request. */
static int read_optional_text(PyObject *text_or_none, void *string)
{
    struct text text = {0};
    int is_read = text_or_none == Py_None || read_key(text_or_none, &text);
    *(const char **)string = text.bytes;
    return is_read;
}

/* What both kinds of match are given. `headers` is the caller's to free. */
struct question {
    PyObject *config_capsule;
    const ration_config *config;
    const ration_policy *policy;
    ration_http_request request;
    struct headers headers;
};

static bool read_question(PyObject *arguments, struct question *read)
{
    ration_http_request *request = &read->request;
    const char *name;
    Py_ssize_t key_len = 0;
    if (!PyArg_ParseTuple(arguments, "Oz(O&O&O&O&O&O&)|z#z:match", &read->config_capsule, &name,
                          read_optional_text, &request->method, read_optional_text, &request->host,
                          read_optional_text, &request->target, read_optional_text, &request->mount,
                          read_address, &request->peer, read_headers, &read->headers, &request->key,
                          &key_len, &request->tier))
        return false;
    request->key_len = (size_t)key_len;
    request->headers = read->headers.fields;
    request->header_count = read->headers.count;
    return read_config(read->config_capsule, &read->config) && has_policies(read->config) &&
           (name == NULL || (read->policy = policy_named(read->config, name)) != NULL);
}

PyObject *http_match_requests(PyObject *self, PyObject *arguments)
{
    struct question asked = {0};
    ration_match *match = NULL;
    ration_error error;
    bool has_match =
        read_question(arguments, &asked) &&
        succeeded(ration_config_match(asked.config, asked.policy, &asked.request, &match, &error),
                  &error);
    PyMem_Free(asked.headers.fields);
    return has_match ? requests_of_match((struct store *)self, match) : NULL;
}

PyObject *http_match_group(PyObject *self, PyObject *arguments)
{
    struct store *store = (struct store *)self;
    struct question asked = {0};
    struct group *group =
        read_question(arguments, &asked) ? group_new(store, asked.config_capsule) : NULL;
    ration_error error;
    if (group != NULL && !succeeded(ration_group_match(store->handle, asked.config, asked.policy,
                                                       &asked.request, &group->handle, &error),
                                    &error))
        Py_CLEAR(group);
    PyMem_Free(asked.headers.fields);
    return (PyObject *)group;
}

PyObject *http_client_key(PyObject *self, PyObject *arguments, PyObject *keywords)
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
