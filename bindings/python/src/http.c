/* The methods of Store that read an HTTP request. */
#include "core.h"

static int read_address(PyObject *object, void *address)
{
    struct text text;
    ration_error error;
    return PyArg_Parse(object, "s#", &text.bytes, &text.len) &&
           succeeded(ration_address_parse(text.bytes, text.len, address, &error), &error);
}

/* A server names no peer for a Unix socket, whose other end is on this machine. All else that is no
 * address is one client, and no trusted proxy. */
static int read_servers_peer(PyObject *object, void *address)
{
    struct text text = {0};
    if (!PyArg_Parse(object, "z#", &text.bytes, &text.len))
        return 0;
    const char *stand_in = text.len == 0 ? "127.0.0.1" : "0.0.0.0";
    return ration_address_parse(text.bytes, text.len, address, NULL) == RATION_OK ||
           ration_address_parse(stand_in, strlen(stand_in), address, NULL) == RATION_OK;
}

/* The library reads a client's text up to a NUL, which is no reason to fail the request. */
static int read_optional_text(PyObject *text_or_none, void *string)
{
    struct text text = {0};
    int is_read = text_or_none == Py_None || read_text(text_or_none, &text);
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

static bool read_question(PyObject *arguments, int read_peer(PyObject *, void *),
                          struct question *read)
{
    ration_http_request *request = &read->request;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "Oz(O&O&O&O&O&O&)|z#z:match", &read->config_capsule, &name,
                          read_optional_text, &request->method, read_optional_text, &request->host,
                          read_optional_text, &request->target, read_optional_text, &request->mount,
                          read_peer, &request->peer, read_headers, &read->headers, &request->key,
                          &request->key_len, &request->tier))
        return false;
    request->headers = read->headers.fields;
    request->header_count = read->headers.count;
    return read_config(read->config_capsule, &read->config) && has_policies(read->config) &&
           find_policy(read->config, name, &read->policy);
}

/* The request's Limits, which a program may join and take. */
PyObject *http_match_limits(PyObject *self, PyObject *arguments)
{
    struct question asked = {0};
    ration_match *match = NULL;
    ration_error error;
    bool has_match =
        read_question(arguments, read_address, &asked) &&
        succeeded(ration_config_match(asked.config, asked.policy, &asked.request, &match, &error),
                  &error);
    PyMem_Free(asked.headers.fields);
    return has_match ? limits_of_match((struct store *)self, match) : NULL;
}

/* Its group, which middleware also tells of the response. */
PyObject *http_match_group(PyObject *self, PyObject *arguments)
{
    struct question asked = {0};
    struct group *group = read_question(arguments, read_servers_peer, &asked)
                              ? group_new((struct store *)self, asked.config_capsule)
                              : NULL;
    ration_error error;
    if (group != NULL)
        succeeded(ration_group_match(group->store->handle, asked.config, asked.policy,
                                     &asked.request, &group->handle, &error),
                  &error);
    PyMem_Free(asked.headers.fields);
    return unless_raised((PyObject *)group);
}

PyObject *http_client_key(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"address", "forwarded_for", "ipv6_prefix", NULL};
    ration_address peer;
    struct text forwarded = {0};
    int64_t prefix = 64;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&|z#$O&:client_key", (char **)names,
                                     read_address, &peer, &forwarded.bytes, &forwarded.len,
                                     read_count, &prefix))
        return NULL;
    if (prefix < 1 || prefix > 128)
        return PyErr_Format(PyExc_ValueError, "ipv6_prefix is 1 to 128, not %ld", prefix);
    ration_address client = ration_address_client(((struct store *)self)->config, &peer,
                                                  forwarded.bytes, forwarded.len);
    char key[RATION_TEXT_SIZE];
    ration_address_key(&client, (int)prefix, key);
    return PyUnicode_FromString(key);
}
