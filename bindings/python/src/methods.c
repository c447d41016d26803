/* The methods of Store. Those that block keys, override tiers and look after the store are here. */
#include "core.h"

/* One call of the library, during which the store stays open and the GIL is released. */
struct call {
    struct store *store;
    PyObject *keeper;
    PyThreadState *thread;
    ration_error error;
    const ration_policy *policy; /* NULL for None */
    struct text key;
    PyObject *entries; /* of a listing */
};

static bool enter(struct call *call)
{
    if (!store_read_clock(call->store) || (call->keeper = store_keep_open(call->store)) == NULL)
        return false;
    call->thread = PyEval_SaveThread();
    return true;
}

static bool leave(struct call *call, ration_status status)
{
    PyEval_RestoreThread(call->thread);
    Py_DECREF(call->keeper);
    return !PyErr_Occurred() && succeeded(status, &call->error);
}

/* Calls a function that takes the store first and the error last. False if it has raised. */
#define ASK(call, function, ...)                                                                   \
    (enter(&(call)) && leave(&(call), function((call).store->handle, __VA_ARGS__, &(call).error)))

static int read_policy(PyObject *name_or_none, void *context)
{
    struct call *call = context;
    const char *name;
    return PyArg_Parse(name_or_none, "z", &name) &&
           find_policy(call->store->config, name, &call->policy);
}

static PyObject *block(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"policy", "key", "duration", NULL};
    struct call call = {.store = (struct store *)self};
    int64_t duration_us;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&O&O&:block", (char **)names,
                                     read_policy, &call, read_text, &call.key, read_duration,
                                     &duration_us) ||
        !ASK(call, ration_block, call.policy, call.key.bytes, call.key.len, duration_us,
             &duration_us))
        return NULL;
    return seconds_new(duration_us);
}

/* Without a policy, it lifts the block under all policies, and then any under each. */
static PyObject *unblock(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"policy", "key", NULL};
    struct call call = {.store = (struct store *)self};
    bool any;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&O&:unblock", (char **)names,
                                     read_policy, &call, read_text, &call.key) ||
        !ASK(call, ration_unblock, call.policy, call.key.bytes, call.key.len, &any))
        return NULL;
    const ration_config *config = call.policy == NULL ? call.store->config : NULL;
    for (size_t i = 0; config != NULL && i < ration_config_describe(config)->policy_count; i++) {
        bool was_blocked;
        if (!ASK(call, ration_unblock, ration_config_describe(config)->policies[i], call.key.bytes,
                 call.key.len, &was_blocked))
            return NULL;
        any |= was_blocked;
    }
    return PyBool_FromLong(any);
}

static PyObject *override_tier(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"policy", "key", "tier", "duration", NULL};
    struct call call = {.store = (struct store *)self};
    const char *tier;
    int64_t duration_us = 0;
    bool existed;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&O&z|O&:override_tier", (char **)names,
                                     read_policy, &call, read_text, &call.key, &tier, read_duration,
                                     &duration_us) ||
        !ASK(call, ration_override_tier, call.policy, call.key.bytes, call.key.len, tier,
             duration_us, &existed))
        return NULL;
    return PyBool_FromLong(existed);
}

static bool add_entry(void *context, const ration_block_entry *entry)
{
    struct call *call = context;
    PyEval_RestoreThread(call->thread);
    list_add(call->entries, Py_BuildValue("zy#Nz", entry->policy, entry->key, entry->key_len,
                                          seconds_new(entry->ends_in_us), entry->tier));
    bool goes_on = !PyErr_Occurred();
    PyEval_SaveThread();
    return goes_on;
}

static PyObject *list(PyObject *self, PyObject *arguments)
{
    struct call call = {.store = (struct store *)self};
    int overrides;
    if (PyArg_ParseTuple(arguments, "O&p", read_policy, &call, &overrides) &&
        (call.entries = PyList_New(0)) != NULL)
        (void)ASK(call, (overrides ? ration_list_overrides : ration_list_blocks), call.policy,
                  add_entry, &call);
    return unless_raised(call.entries);
}

static PyObject *clear_policy(PyObject *self, PyObject *name)
{
    struct call call = {.store = (struct store *)self};
    uint64_t cleared;
    if (!read_policy(name, &call) || !ASK(call, ration_clear_policy, call.policy, &cleared))
        return NULL;
    return PyLong_FromUnsignedLongLong(cleared);
}

static PyObject *count_keys(PyObject *self, PyObject *unused)
{
    struct call call = {.store = (struct store *)self};
    if (!has_policies(call.store->config))
        return NULL;
    const ration_config_info *info = ration_config_describe(call.store->config);
    uint64_t *live_keys = PyMem_Calloc(info->policy_count, sizeof *live_keys);
    if (live_keys == NULL)
        return PyErr_NoMemory();
    if (ASK(call, ration_count_keys, info->policies, info->policy_count, live_keys))
        call.entries = PyDict_New();
    for (size_t i = 0; i < info->policy_count; i++)
        dict_add(call.entries, ration_policy_describe(info->policies[i])->name,
                 PyLong_FromUnsignedLongLong(live_keys[i]));
    PyMem_Free(live_keys);
    return unless_raised(call.entries);
}

static PyObject *purge(PyObject *self, PyObject *unused)
{
    struct call call = {.store = (struct store *)self};
    uint64_t released;
    return ASK(call, ration_purge, &released) ? PyLong_FromUnsignedLongLong(released) : NULL;
}

static PyObject *measure(PyObject *self, PyObject *unused)
{
    struct call call = {.store = (struct store *)self};
    ration_stats stats;
    if (!ASK(call, ration_measure, &stats))
        return NULL;
    return Py_BuildValue("kkkkkk", stats.capacity, stats.live_keys, stats.log_space,
                         stats.log_space_used, stats.size, stats.max_size);
}

static PyObject *verify(PyObject *self, PyObject *unused)
{
    struct call call = {.store = (struct store *)self};
    if (!enter(&call) || !leave(&call, ration_verify(call.store->handle, &call.error)))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *resize(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"keys", "log_space", NULL};
    struct call call = {.store = (struct store *)self};
    int64_t keys = 0;
    int64_t log_space = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|$O&O&:resize", (char **)names,
                                     read_count, &keys, read_count, &log_space) ||
        !ASK(call, ration_resize, (uint64_t)keys, (uint64_t)log_space))
        return NULL;
    Py_RETURN_NONE;
}

PyMethodDef store_methods[] = {
    {"limit", limits_of_rules, METH_VARARGS,
     "limit($self, key, rule, /, *more_rules)\n--\n\n"
     "The key under rules such as \"100/min\" or \"50/s bucket burst=100\"."},
    {"policy", WITH_KEYWORDS(limits_of_policy),
     "policy($self, /, name, key, *, tier=None)\n--\n\n"
     "The key under a policy, or under one of its tiers."},
    {"client_key", WITH_KEYWORDS(http_client_key),
     "client_key($self, /, address, forwarded_for=None, *, ipv6_prefix=64)\n--\n\n"
     "A client's IPv4 address or IPv6 network. `forwarded_for` counts only from trusted proxies."},
    {"block", WITH_KEYWORDS(block),
     "block($self, /, policy, key, duration)\n--\n\n"
     "Refuses a key or a network for `duration` seconds at least, and returns how long that is."},
    {"unblock", WITH_KEYWORDS(unblock),
     "unblock($self, /, policy, key)\n--\n\n"
     "Ends the key's block and forgets its offences. Returns whether it was blocked."},
    {"override_tier", WITH_KEYWORDS(override_tier),
     "override_tier($self, /, policy, key, tier, duration=0)\n--\n\n"
     "Puts the key in a tier for `duration` seconds; None ends that. True if it had an override."},
    {"clear_policy", clear_policy, METH_O,
     "clear_policy($self, policy, /)\n--\n\n"
     "Forgets all of a policy's keys and blocks, and returns how many keys."},
    {"count_keys", count_keys, METH_NOARGS,
     "count_keys($self, /)\n--\n\nThe number of live keys of each policy."},
    {"purge", purge, METH_NOARGS,
     "purge($self, /)\n--\n\nReleases expired keys now, and returns how many."},
    {"verify", verify, METH_NOARGS,
     "verify($self, /)\n--\n\nReads a whole local store, and raises StoreError at a fault."},
    {"resize", WITH_KEYWORDS(resize),
     "resize($self, /, *, keys=0, log_space=0)\n--\n\nEnlarges a store file while it is in use."},
    {"_match", http_match_limits, METH_VARARGS, NULL},
    {"_match_group", http_match_group, METH_VARARGS, NULL},
    {"_run_batch", group_run_batch, METH_VARARGS, NULL},
    {"_list", list, METH_VARARGS, NULL},
    {"_measure", measure, METH_NOARGS, NULL},
    {0},
};
