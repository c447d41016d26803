#include "requests.h"

#include "config.h"
#include "group.h"
#include "result.h"

/* One request. Under rules, it gets its limits when it is used. */
struct part {
    ration_request request;
    PyObject *owner; /* of what it points to: its key, or its match */
    PyObject *rules; /* the bytes of their array, or NULL */
};

struct requests {
    PyVarObject ob_base;
    struct store *store;
    struct part parts[];
};

static PyTypeObject *requests_type;

static size_t count_of(const struct requests *requests)
{
    return (size_t)requests->ob_base.ob_size;
}

/* ---- Making them ----------------------------------------------------------------------------- */

/* Programs name a few rules over and over, so each text is parsed once. */
#define MAX_KNOWN_RULES 1024
static PyObject *known_rules;

static PyObject *rules_of(PyObject *text)
{
    if (!PyUnicode_Check(text))
        return PyErr_Format(PyExc_TypeError, "a rule is a str such as '100/min', not %R", text);
    PyObject *bytes = PyObject_GetItem(known_rules, text);
    if (bytes != NULL)
        return bytes;
    PyErr_Clear();
    const char *string;
    ration_rule rules[RATION_MAX_LIMITS];
    size_t count;
    ration_error error;
    if (!PyArg_Parse(text, "s", &string) ||
        !succeeded(ration_rules_parse(string, rules, &count, &error), &error))
        return NULL;
    if (PyDict_Size(known_rules) >= MAX_KNOWN_RULES)
        PyDict_Clear(known_rules);
    bytes = PyBytes_FromStringAndSize((const char *)rules, (Py_ssize_t)(count * sizeof *rules));
    if (bytes != NULL && PyDict_SetItem(known_rules, text, bytes) < 0)
        Py_CLEAR(bytes);
    return bytes;
}

static struct requests *requests_new(struct store *store, size_t count)
{
    if (!store_is_open(store))
        return NULL;
    if (count > RATION_MAX_REQUESTS)
        return (void *)PyErr_Format(PyExc_ValueError, "at most %d Limits can be joined",
                                    RATION_MAX_REQUESTS);
    struct requests *requests = (struct requests *)PyType_GenericAlloc(
        (PyTypeObject *)store->requests_type, (Py_ssize_t)count);
    if (requests != NULL)
        requests->store = (struct store *)new_reference(&store->ob_base);
    return requests;
}

/* Encoding a str is quicker than the stable ABI's only way to the UTF-8 that it holds. */
static PyObject *requests_of_one(PyObject *store, PyObject *key, const ration_policy *policy,
                                 PyObject *rules_text)
{
    struct requests *requests = requests_new((struct store *)store, 1);
    if (requests == NULL)
        return NULL;
    struct part *part = requests->parts;
    struct text text;
    part->owner = PyUnicode_Check(key) ? PyUnicode_AsUTF8String(key) : new_reference(key);
    if (part->owner == NULL || !read_key(part->owner, &text) ||
        (rules_text != NULL && (part->rules = rules_of(rules_text)) == NULL)) {
        Py_DECREF(requests);
        return NULL;
    }
    if (policy != NULL)
        part->request = ration_policy_request(policy, NULL, 0);
    part->request.key = text.bytes;
    part->request.key_len = text.len;
    return (PyObject *)requests;
}

static PyObject *join_rules(PyObject *arguments)
{
    PyObject *rules = PyTuple_GetSlice(arguments, 1, PY_SSIZE_T_MAX);
    PyObject *comma = rules != NULL ? PyUnicode_FromString(", ") : NULL;
    PyObject *text = comma != NULL ? PyUnicode_Join(comma, rules) : NULL;
    Py_XDECREF(comma);
    Py_XDECREF(rules);
    return text;
}

PyObject *requests_of_rules(PyObject *self, PyObject *arguments)
{
    Py_ssize_t count = PyTuple_Size(arguments);
    if (count < 2)
        return PyErr_Format(PyExc_TypeError, "limit() takes a key and one rule or more");
    PyObject *text =
        count == 2 ? new_reference(PyTuple_GetItem(arguments, 1)) : join_rules(arguments);
    if (text == NULL)
        return NULL;
    PyObject *requests = requests_of_one(self, PyTuple_GetItem(arguments, 0), NULL, text);
    Py_DECREF(text);
    return requests;
}

PyObject *requests_of_policy(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"name", "key", "tier", NULL};
    const char *name;
    PyObject *key;
    const char *tier = NULL;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "sO|$z:policy", (char **)names, &name,
                                     &key, &tier))
        return NULL;
    const ration_policy *policy = policy_named(((struct store *)self)->config, name);
    ration_error error;
    if (policy == NULL ||
        (tier != NULL && !succeeded(ration_policy_tier(policy, tier, &policy, &error), &error)))
        return NULL;
    return requests_of_one(self, key, policy, NULL);
}

PyObject *requests_of_key(PyObject *self, PyObject *key)
{
    return requests_of_one(self, key, NULL, NULL);
}

PyObject *requests_of_nothing(PyObject *self, PyObject *unused)
{
    return (PyObject *)requests_new((struct store *)self, 0);
}

static void free_match(PyObject *capsule)
{
    ration_match_free(PyCapsule_GetPointer(capsule, NULL));
}

PyObject *requests_of_match(struct store *store, ration_match *match)
{
    PyObject *owner = PyCapsule_New(match, NULL, free_match);
    if (owner == NULL) {
        ration_match_free(match);
        return NULL;
    }
    struct requests *requests = requests_new(store, match->count);
    for (size_t i = 0; requests != NULL && i < match->count; i++)
        requests->parts[i] = (struct part){match->requests[i], new_reference(owner), NULL};
    Py_DECREF(owner);
    return (PyObject *)requests;
}

static PyObject *join(PyObject *left_object, PyObject *right_object)
{
    if (!PyObject_TypeCheck(left_object, requests_type) ||
        !PyObject_TypeCheck(right_object, requests_type))
        Py_RETURN_NOTIMPLEMENTED;
    struct requests *left = (struct requests *)left_object;
    struct requests *right = (struct requests *)right_object;
    if (left->store != right->store)
        return PyErr_Format(PyExc_ValueError, "only Limits of one Limiter can pass together");
    size_t split = count_of(left);
    struct requests *both = requests_new(left->store, split + count_of(right));
    for (size_t i = 0; both != NULL && i < count_of(both); i++) {
        both->parts[i] = i < split ? left->parts[i] : right->parts[i - split];
        Py_INCREF(both->parts[i].owner);
        Py_XINCREF(both->parts[i].rules);
    }
    return (PyObject *)both;
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((struct requests *)self)->store);
    return 0;
}

static void dealloc(PyObject *self)
{
    struct requests *requests = (struct requests *)self;
    PyObject_GC_UnTrack(self);
    for (size_t i = 0; i < count_of(requests); i++) {
        Py_XDECREF(requests->parts[i].owner);
        Py_XDECREF(requests->parts[i].rules);
    }
    Py_DECREF(requests->store);
    object_free(self);
}

/* ---- Using them ------------------------------------------------------------------------------ */

static void part_request(const struct part *part, ration_limit limits[RATION_MAX_LIMITS],
                         ration_request *request)
{
    if (part->rules == NULL) {
        *request = part->request;
        return;
    }
    const char *rules = PyBytes_AsString(part->rules);
    size_t count = (size_t)Py_SIZE(part->rules) / sizeof(ration_rule);
    for (size_t i = 0; i < count; i++) {
        limits[i].key = part->request.key;
        limits[i].key_len = part->request.key_len;
        memcpy(&limits[i].rule, rules + i * sizeof(ration_rule), sizeof(ration_rule));
    }
    *request = (ration_request){.limits = limits, .limit_count = count};
}

struct spelled_out {
    ration_request requests[RATION_MAX_REQUESTS];
    ration_limit limits[RATION_MAX_REQUESTS][RATION_MAX_LIMITS];
};

static void spell_out(const struct requests *requests, struct spelled_out *out)
{
    for (size_t i = 0; i < count_of(requests); i++)
        part_request(&requests->parts[i], out->limits[i], &out->requests[i]);
}

static PyObject *make_group(PyObject *self, PyObject *unused)
{
    struct requests *requests = (struct requests *)self;
    struct store *store = requests->store;
    struct spelled_out all;
    spell_out(requests, &all);
    struct group *group = group_new(store, store->config_capsule);
    ration_error error;
    if (group != NULL && !succeeded(ration_group_new(store->handle, all.requests,
                                                     count_of(requests), &group->handle, &error),
                                    &error))
        Py_CLEAR(group);
    return (PyObject *)group;
}

static PyObject *take_as_group(PyObject *self, int64_t cost)
{
    PyObject *group = make_group(self, NULL);
    PyObject *result = group != NULL ? group_take_at_once((struct group *)group, cost) : NULL;
    Py_XDECREF(group);
    return result;
}

/* The fast path, on which one request with no wait and no tier to find needs no group. None stands
 * for anything but an answer. Nothing has changed then, and the general way will tell more. */
static PyObject *take_at_once(PyObject *self, PyObject *cost_or_null)
{
    struct requests *requests = (struct requests *)self;
    struct store *store = requests->store;
    int64_t cost = 1;
    if ((cost_or_null != NULL && !read_count(cost_or_null, &cost)) || !store_read_clock(store))
        return NULL;
    if (count_of(requests) != 1)
        return take_as_group(self, cost);
    ration_limit limits[RATION_MAX_LIMITS];
    ration_request request;
    part_request(requests->parts, limits, &request);
    const ration_policy_info *policy =
        request.policy != NULL ? ration_policy_describe(request.policy) : NULL;
    if (policy != NULL && (policy->tier_count > 0 || request.wait_us > 0))
        return take_as_group(self, cost);
    size_t rule_count = policy != NULL ? policy->rule_count : request.limit_count;
    ration_result each[RATION_MAX_LIMITS];
    request.each = rule_count > 1 ? each : NULL;
    request.flags = RATION_AT_ONCE;
    request.cost = cost;
    if (!store_use(store))
        return NULL;
    ration_result figures;
    ration_error error;
    ration_status status = ration_request_book(store->handle, &request, &figures, &error);
    store_let_go(store);
    return status == RATION_OK ? (PyObject *)result_new(&figures, each, rule_count, &error)
                               : new_reference(Py_None);
}

static PyObject *take(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    if (keywords == NULL && Py_SIZE(arguments) <= 1) {
        PyObject *result =
            take_at_once(self, Py_SIZE(arguments) == 1 ? PyTuple_GetItem(arguments, 0) : NULL);
        if (result != Py_None)
            return result;
        Py_DECREF(result);
    }
    PyObject *general = PyObject_GetAttrString(self, "_take");
    PyObject *result = general != NULL ? PyObject_Call(general, arguments, keywords) : NULL;
    Py_XDECREF(general);
    return result;
}

/* Puts the request in the tier that it had when it got that result. */
static bool recall_tier(ration_request *request, PyObject *result)
{
    if (result == NULL || !Py_IS_TYPE(result, result_type))
        return false;
    PyObject *tier = ((struct result *)result)->tier;
    const char *name = NULL;
    if (tier != NULL && !PyArg_Parse(tier, "z", &name))
        return false;
    if (name != NULL && request->policy != NULL &&
        ration_policy_tier(request->policy, name, &request->policy, NULL) != RATION_OK)
        return false;
    size_t binding = ((struct result *)result)->figures.binding;
    return binding == 0 ||
           binding < (request->policy != NULL ? ration_policy_describe(request->policy)->rule_count
                                              : request->limit_count);
}

static PyObject *headers(PyObject *self, PyObject *object)
{
    if (!Py_IS_TYPE(object, result_type))
        return PyErr_Format(PyExc_TypeError, "headers() takes a Result, not %R", object);
    const struct result *result = (struct result *)object;
    struct requests *requests = (struct requests *)self;
    size_t count = count_of(requests);
    struct spelled_out all;
    spell_out(requests, &all);
    bool is_own = result->joined == (count > 1);
    for (size_t i = 0; is_own && i < count; i++)
        is_own = recall_tier(&all.requests[i],
                             count > 1 ? PyTuple_GetItem(result->each, (Py_ssize_t)i) : object);
    if (!is_own)
        return PyErr_Format(PyExc_ValueError, "that is the Result of other Limits");
    PyObject *fields = PyDict_New();
    if (fields != NULL)
        ration_response_headers(header_style(requests->store->config), all.requests, count,
                                &result->figures, add_header, fields);
    if (PyErr_Occurred())
        Py_CLEAR(fields);
    return fields;
}

static PyObject *get_store(PyObject *self, void *unused)
{
    return new_reference(&((struct requests *)self)->store->ob_base);
}

static PyMethodDef methods[] = {
    {"take", WITH_KEYWORDS(take),
     "take($self, /, cost=1, *, costs=None, wait=None, receipt=False, force=False)\n--\n\n"
     "Checks and counts in one step, sleeping up to `wait` seconds for its turn.\n\n"
     "`costs` has a cost for each unit. None as `wait` is the policy's, else 0. With `force` it\n"
     "counts what has already happened, and is never refused."},
    {"headers", headers, METH_O,
     "headers($self, result, /)\n--\n\nThe header fields that belong in an HTTP response."},
    {"_take_at_once", take_at_once, METH_O, NULL},
    {"_group", make_group, METH_NOARGS, NULL},
    {0},
};

static PyGetSetDef properties[] = {{"_store", get_store, NULL, NULL, NULL}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_new, type_refuse_new},
    {Py_tp_dealloc, dealloc},
    {Py_tp_traverse, traverse},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {Py_nb_and, join},
    {0},
};

bool requests_add_to(PyObject *module)
{
    static PyType_Spec spec = {
        "ration._core.Requests", sizeof(struct requests), sizeof(struct part),
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots};
    return (known_rules = PyDict_New()) != NULL &&
           (requests_type = type_add_to(module, &spec)) != NULL;
}
