/* The base of ration.Limits: requests that pass together. Each operation makes a group of them. */
#include "core.h"

#define MAX_KNOWN_RULES 1024

struct limits {
    PyVarObject ob_base;
    struct store *store;
    /* Of all that the requests point to: a key and its rules, a match, or two joined Limits. */
    PyObject *owners[2];
    ration_request requests[];
};

static size_t count_of(const struct limits *limits)
{
    return (size_t)limits->ob_base.ob_size;
}

/* ---- Making them ----------------------------------------------------------------------------- */

static struct limits *limits_new(struct store *store, size_t count)
{
    PyObject *keeper = store_keep_open(store);
    if (keeper == NULL)
        return NULL;
    Py_DECREF(keeper);
    if (count > RATION_MAX_REQUESTS)
        return (void *)PyErr_Format(PyExc_ValueError, "at most %d Limits can be joined",
                                    RATION_MAX_REQUESTS);
    struct limits *limits = (struct limits *)PyType_GenericAlloc(
        (PyTypeObject *)store->limits_class, (Py_ssize_t)count);
    if (limits != NULL)
        limits->store = (struct store *)new_reference(&store->ob_base);
    return limits;
}

/* Encoding a str is quicker than the stable ABI's only way to the UTF-8 that it holds. */
static struct limits *limits_of_key(PyObject *store, PyObject *key, struct text *text)
{
    struct limits *limits = limits_new((struct store *)store, 1);
    if (limits == NULL)
        return NULL;
    limits->owners[0] = PyUnicode_Check(key) ? PyUnicode_AsUTF8String(key) : new_reference(key);
    if (limits->owners[0] == NULL || !read_text(limits->owners[0], text))
        Py_CLEAR(limits);
    return limits;
}

/* The bytes of an array of rules. Programs name a few over and over, so each is parsed once. */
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
    if (bytes != NULL)
        PyDict_SetItem(known_rules, text, bytes);
    return unless_raised(bytes);
}

static PyObject *joined_rules_of(PyObject *arguments)
{
    PyObject *texts = PyTuple_GetSlice(arguments, 1, PY_SSIZE_T_MAX);
    PyObject *comma = texts != NULL ? PyUnicode_FromString(", ") : NULL;
    PyObject *text = comma != NULL ? PyUnicode_Join(comma, texts) : NULL;
    PyObject *rules = text != NULL ? rules_of(text) : NULL;
    Py_XDECREF(text);
    Py_XDECREF(comma);
    Py_XDECREF(texts);
    return rules;
}

PyObject *limits_of_rules(PyObject *self, PyObject *arguments)
{
    if (Py_SIZE(arguments) < 2)
        return PyErr_Format(PyExc_TypeError, "limit() takes a key and one rule or more");
    PyObject *rules = Py_SIZE(arguments) == 2 ? rules_of(PyTuple_GetItem(arguments, 1))
                                              : joined_rules_of(arguments);
    if (rules == NULL)
        return NULL;
    size_t count = (size_t)Py_SIZE(rules) / sizeof(ration_rule);
    struct text key;
    struct limits *limits = limits_of_key(self, PyTuple_GetItem(arguments, 0), &key);
    if (limits != NULL && (limits->owners[1] = PyBytes_FromStringAndSize(
                               NULL, (Py_ssize_t)(count * sizeof(ration_limit)))) != NULL) {
        ration_limit *own = (void *)PyBytes_AsString(limits->owners[1]);
        const ration_rule *parsed = (void *)PyBytes_AsString(rules);
        for (size_t i = 0; i < count; i++)
            own[i] = (ration_limit){key.bytes, key.len, parsed[i]};
        limits->requests->limits = own;
        limits->requests->limit_count = count;
    }
    Py_DECREF(rules);
    return unless_raised((PyObject *)limits);
}

PyObject *limits_of_policy(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"name", "key", "tier", NULL};
    const char *name;
    PyObject *key;
    const char *tier = NULL;
    const ration_policy *policy;
    ration_error error;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "sO|$z:policy", (char **)names, &name,
                                     &key, &tier) ||
        !find_policy(((struct store *)self)->config, name, &policy) ||
        (tier != NULL && !succeeded(ration_policy_tier(policy, tier, &policy, &error), &error)))
        return NULL;
    struct text text;
    struct limits *limits = limits_of_key(self, key, &text);
    if (limits != NULL)
        limits->requests[0] = ration_policy_request(policy, text.bytes, text.len);
    return (PyObject *)limits;
}

static void free_match(PyObject *capsule)
{
    ration_match_free(PyCapsule_GetPointer(capsule, NULL));
}

PyObject *limits_of_match(struct store *store, ration_match *match)
{
    struct limits *limits = limits_new(store, match->count);
    if (limits != NULL && (limits->owners[0] = PyCapsule_New(match, NULL, free_match)) != NULL)
        memcpy(limits->requests, match->requests, match->count * sizeof *match->requests);
    else
        ration_match_free(match);
    return unless_raised((PyObject *)limits);
}

static PyObject *join(PyObject *left_object, PyObject *right_object)
{
    if (!PyObject_TypeCheck(left_object, limits_type) ||
        !PyObject_TypeCheck(right_object, limits_type))
        Py_RETURN_NOTIMPLEMENTED;
    struct limits *left = (struct limits *)left_object;
    struct limits *right = (struct limits *)right_object;
    if (left->store != right->store)
        return PyErr_Format(PyExc_ValueError, "only Limits of one Limiter can pass together");
    size_t split = count_of(left);
    struct limits *both = limits_new(left->store, split + count_of(right));
    if (both == NULL)
        return NULL;
    both->owners[0] = new_reference(left_object);
    both->owners[1] = new_reference(right_object);
    for (size_t i = 0; i < count_of(both); i++)
        both->requests[i] = i < split ? left->requests[i] : right->requests[i - split];
    return (PyObject *)both;
}

static PyObject *refuse_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    return PyErr_Format(PyExc_TypeError, "Limits are not made directly; they come from a Limiter");
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    struct limits *limits = (struct limits *)self;
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(limits->store);
    Py_VISIT(limits->owners[0]);
    Py_VISIT(limits->owners[1]);
    return 0;
}

static void dealloc(PyObject *self)
{
    struct limits *limits = (struct limits *)self;
    PyObject_GC_UnTrack(self);
    Py_XDECREF(limits->owners[0]);
    Py_XDECREF(limits->owners[1]);
    Py_DECREF(limits->store);
    object_free(self);
}

/* ---- Using them ------------------------------------------------------------------------------ */

static PyObject *make_group(PyObject *self, PyObject *unused)
{
    struct limits *limits = (struct limits *)self;
    return group_of_requests(limits->store, limits->requests, count_of(limits));
}

static PyObject *take_as_group(const struct limits *limits, int64_t cost)
{
    ration_action take = {.costs = &(ration_cost){NULL, cost}, .cost_count = 1};
    ration_group *group;
    bool is_answered = ration_group_new(limits->store->handle, limits->requests, count_of(limits),
                                        &group, NULL) == RATION_OK &&
                       group_run_at_once(group, take) && group->status == RATION_OK;
    PyObject *result = is_answered ? result_of_group(group) : new_reference(Py_None);
    ration_group_free(group);
    return result;
}

/* One request with no wait and no tier to find needs no group, which is most of a take's time. */
static PyObject *take_plainly(const struct limits *limits, int64_t cost)
{
    if (count_of(limits) != 1 || limits->requests->wait_us > 0)
        return take_as_group(limits, cost);
    ration_request request = limits->requests[0];
    const ration_policy_info *policy =
        request.policy != NULL ? ration_policy_describe(request.policy) : NULL;
    if (policy != NULL && policy->tier_count > 0)
        return take_as_group(limits, cost);
    size_t rule_count = policy != NULL ? policy->rule_count : request.limit_count;
    ration_result each[RATION_MAX_LIMITS];
    request.each = rule_count > 1 ? each : NULL;
    request.flags = RATION_AT_ONCE;
    request.cost = cost;
    ration_result figures;
    ration_error error;
    if (ration_request_book(limits->store->handle, &request, &figures, &error) != RATION_OK)
        Py_RETURN_NONE;
    return result_of_request(&figures, each, rule_count, &error, NULL, NULL);
}

/* None stands for anything but an answer. Nothing has changed then, and _take() will tell more. */
static PyObject *take_at_once(PyObject *self, PyObject *cost_or_null)
{
    struct limits *limits = (struct limits *)self;
    int64_t cost = 1;
    if ((cost_or_null != NULL && !read_count(cost_or_null, &cost)) ||
        !store_read_clock(limits->store))
        return NULL;
    PyObject *keeper = store_keep_open(limits->store);
    PyObject *result = keeper != NULL ? take_plainly(limits, cost) : NULL;
    Py_XDECREF(keeper);
    return result;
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
    PyObject *general = PyObject_GetAttr(self, general_take);
    PyObject *result = general != NULL ? PyObject_Call(general, arguments, keywords) : NULL;
    Py_XDECREF(general);
    return result;
}

/* Puts the request in the tier that it had when it got that result. False if it is not its own. */
static bool recall_tier(ration_request *request, PyObject *object)
{
    const struct result *result = (struct result *)object;
    const char *name;
    if (object == NULL || !Py_IS_TYPE(object, result_type) ||
        !PyArg_Parse(result->tier, "z", &name))
        return false;
    if (name != NULL && request->policy != NULL &&
        ration_policy_tier(request->policy, name, &request->policy, NULL) != RATION_OK)
        return false;
    size_t rule_count = request->policy != NULL
                            ? ration_policy_describe(request->policy)->rule_count
                            : request->limit_count;
    return result->figures.binding == 0 || result->figures.binding < rule_count;
}

static PyObject *headers(PyObject *self, PyObject *object)
{
    if (!Py_IS_TYPE(object, result_type))
        return PyErr_Format(PyExc_TypeError, "headers() takes a Result, not %R", object);
    const struct result *result = (struct result *)object;
    struct limits *limits = (struct limits *)self;
    size_t count = count_of(limits);
    ration_request requests[RATION_MAX_REQUESTS];
    memcpy(requests, limits->requests, count * sizeof *requests);
    bool is_own = result->is_joined == (count > 1);
    for (size_t i = 0; is_own && i < count; i++)
        is_own = recall_tier(&requests[i],
                             count > 1 ? PyTuple_GetItem(result->each, (Py_ssize_t)i) : object);
    if (!is_own)
        return PyErr_Format(PyExc_ValueError, "that is the Result of other Limits");
    PyObject *fields = PyDict_New();
    ration_response_headers(header_style(limits->store->config), requests, count, &result->figures,
                            add_header, fields);
    return unless_raised(fields);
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

static PyMemberDef members[] = {
    {"_store", T_OBJECT, offsetof(struct limits, store), READONLY, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, refuse_new},
    {Py_tp_dealloc, dealloc},
    {Py_tp_traverse, traverse},
    {Py_tp_methods, methods},
    {Py_tp_members, members},
    {Py_nb_and, join},
    {0},
};

PyType_Spec limits_spec = {"ration._core.Requests", sizeof(struct limits), sizeof(ration_request),
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots};
