#include "upkeep.h"

#include "config.h"
#include "store.h"

/* One call of the library. */
struct call {
    struct errand errand;
    const ration_policy *policy; /* NULL for None */
    struct text key;
    PyObject *entries; /* of a listing; NULL after an exception */
};

/* Calls a function that takes the store first and the error last. False if it has raised. */
#define ASK(call, function, ...)                                                                   \
    (store_enter(&(call).errand) &&                                                                \
     store_leave(&(call).errand,                                                                   \
                 function((call).errand.store->handle, __VA_ARGS__, &(call).errand.error)))

static int read_policy(PyObject *name_or_none, void *call)
{
    struct call *own = call;
    const char *name;
    return PyArg_Parse(name_or_none, "z", &name) &&
           (name == NULL || (own->policy = policy_named(own->errand.store->config, name)) != NULL);
}

PyObject *upkeep_block(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"policy", "key", "duration", NULL};
    struct call call = {.errand.store = (struct store *)self};
    int64_t duration_us;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&O&O&:block", (char **)names,
                                     read_policy, &call, read_key, &call.key, read_duration,
                                     &duration_us) ||
        !ASK(call, ration_block, call.policy, call.key.bytes, call.key.len, duration_us,
             &duration_us))
        return NULL;
    return seconds_new(duration_us);
}

PyObject *upkeep_unblock(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"policy", "key", NULL};
    struct call call = {.errand.store = (struct store *)self};
    bool was_blocked;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&O&:unblock", (char **)names,
                                     read_policy, &call, read_key, &call.key) ||
        !ASK(call, ration_unblock, call.policy, call.key.bytes, call.key.len, &was_blocked))
        return NULL;
    return PyBool_FromLong(was_blocked);
}

PyObject *upkeep_override_tier(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"policy", "key", "tier", "duration", NULL};
    struct call call = {.errand.store = (struct store *)self};
    const char *tier;
    int64_t duration_us = 0;
    bool existed;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&O&z|O&:override_tier", (char **)names,
                                     read_policy, &call, read_key, &call.key, &tier, read_duration,
                                     &duration_us) ||
        !ASK(call, ration_override_tier, call.policy, call.key.bytes, call.key.len, tier,
             duration_us, &existed))
        return NULL;
    return PyBool_FromLong(existed);
}

static bool add_entry(void *context, const ration_block_entry *entry)
{
    struct call *call = context;
    PyEval_RestoreThread(call->errand.thread);
    if (!list_add(call->entries,
                  Py_BuildValue("zy#Nz", entry->policy, entry->key, (Py_ssize_t)entry->key_len,
                                seconds_new(entry->ends_in_us), entry->tier)))
        Py_CLEAR(call->entries);
    PyEval_SaveThread();
    return call->entries != NULL;
}

PyObject *upkeep_list(PyObject *self, PyObject *arguments)
{
    struct call call = {.errand.store = (struct store *)self};
    int overrides;
    if (PyArg_ParseTuple(arguments, "O&p", read_policy, &call, &overrides) &&
        (call.entries = PyList_New(0)) != NULL &&
        !ASK(call, (overrides ? ration_list_overrides : ration_list_blocks), call.policy, add_entry,
             &call))
        Py_CLEAR(call.entries);
    return call.entries;
}

PyObject *upkeep_clear_policy(PyObject *self, PyObject *policy_name)
{
    struct call call = {.errand.store = (struct store *)self};
    uint64_t cleared;
    if (!read_policy(policy_name, &call) || !ASK(call, ration_clear_policy, call.policy, &cleared))
        return NULL;
    return PyLong_FromUnsignedLongLong(cleared);
}

PyObject *upkeep_count_keys(PyObject *self, PyObject *unused)
{
    struct call call = {.errand.store = (struct store *)self};
    if (!has_policies(call.errand.store->config))
        return NULL;
    const ration_config_info *info = ration_config_describe(call.errand.store->config);
    uint64_t *live_keys = PyMem_Calloc(info->policy_count, sizeof *live_keys);
    if (live_keys == NULL)
        return PyErr_NoMemory();
    if (ASK(call, ration_count_keys, info->policies, info->policy_count, live_keys))
        call.entries = PyList_New(0);
    for (size_t i = 0; call.entries != NULL && i < info->policy_count; i++) {
        const char *name = ration_policy_describe(info->policies[i])->name;
        if (!list_add(call.entries, Py_BuildValue("sk", name, live_keys[i])))
            Py_CLEAR(call.entries);
    }
    PyMem_Free(live_keys);
    return call.entries;
}

PyObject *upkeep_purge(PyObject *self, PyObject *unused)
{
    struct call call = {.errand.store = (struct store *)self};
    uint64_t released;
    return ASK(call, ration_purge, &released) ? PyLong_FromUnsignedLongLong(released) : NULL;
}

PyObject *upkeep_measure(PyObject *self, PyObject *unused)
{
    struct call call = {.errand.store = (struct store *)self};
    ration_stats stats;
    if (!ASK(call, ration_measure, &stats))
        return NULL;
    return Py_BuildValue("kkkkkk", stats.capacity, stats.live_keys, stats.log_space,
                         stats.log_space_used, stats.size, stats.max_size);
}

PyObject *upkeep_verify(PyObject *self, PyObject *unused)
{
    struct errand errand = {.store = (struct store *)self};
    if (!store_enter(&errand) ||
        !store_leave(&errand, ration_verify(errand.store->handle, &errand.error)))
        return NULL;
    Py_RETURN_NONE;
}

PyObject *upkeep_resize(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"keys", "log_space", NULL};
    struct call call = {.errand.store = (struct store *)self};
    int64_t keys = 0;
    int64_t log_space = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|$O&O&:resize", (char **)names,
                                     read_count, &keys, read_count, &log_space) ||
        !ASK(call, ration_resize, (uint64_t)keys, (uint64_t)log_space))
        return NULL;
    Py_RETURN_NONE;
}
