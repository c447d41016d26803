#include "upkeep.h"

#include "store.h"

static const ration_policy *policy_named(struct store *store, PyObject *name)
{
    const char *text;
    return PyArg_Parse(name, "s", &text) ? store_policy(store, text) : NULL;
}

PyObject *upkeep_block(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"policy", "key", "duration", NULL};
    struct store *store = (struct store *)self;
    const char *name;
    struct text key;
    int64_t duration_us;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "sO&O&:block", (char **)names, &name,
                                     read_key, &key, read_duration, &duration_us))
        return NULL;
    const ration_policy *policy = store_policy(store, name);
    PyThreadState *thread = policy != NULL ? store_enter(store) : NULL;
    if (thread == NULL)
        return NULL;
    int64_t ends_in_us;
    ration_error error;
    ration_status status =
        ration_block(store->handle, policy, key.bytes, key.len, duration_us, &ends_in_us, &error);
    return store_finish(store, thread, status, &error) ? seconds_new(ends_in_us) : NULL;
}

PyObject *upkeep_unblock(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"policy", "key", NULL};
    struct store *store = (struct store *)self;
    const char *name;
    struct text key;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "sO&:unblock", (char **)names, &name,
                                     read_key, &key))
        return NULL;
    const ration_policy *policy = store_policy(store, name);
    PyThreadState *thread = policy != NULL ? store_enter(store) : NULL;
    if (thread == NULL)
        return NULL;
    bool was_blocked;
    ration_error error;
    ration_status status =
        ration_unblock(store->handle, policy, key.bytes, key.len, &was_blocked, &error);
    return store_finish(store, thread, status, &error) ? PyBool_FromLong(was_blocked) : NULL;
}

struct listing {
    PyThreadState *thread;
    PyObject *blocks; /* NULL after an exception */
};

static bool add_block(void *context, const ration_block_entry *entry)
{
    struct listing *listing = context;
    PyEval_RestoreThread(listing->thread);
    if (!list_add(listing->blocks,
                  Py_BuildValue("zy#N", entry->policy, entry->key, (Py_ssize_t)entry->key_len,
                                seconds_new(entry->ends_in_us))))
        Py_CLEAR(listing->blocks);
    PyEval_SaveThread();
    return listing->blocks != NULL;
}

PyObject *upkeep_blocks(PyObject *self, PyObject *policy_name)
{
    struct store *store = (struct store *)self;
    const ration_policy *policy = NULL;
    if (policy_name != Py_None && (policy = policy_named(store, policy_name)) == NULL)
        return NULL;
    struct listing listing = {.blocks = PyList_New(0)};
    if (listing.blocks == NULL || (listing.thread = store_enter(store)) == NULL) {
        Py_XDECREF(listing.blocks);
        return NULL;
    }
    ration_error error;
    ration_status status = ration_list_blocks(store->handle, policy, add_block, &listing, &error);
    if (!store_finish(store, listing.thread, status, &error))
        Py_CLEAR(listing.blocks);
    return listing.blocks;
}

PyObject *upkeep_clear(PyObject *self, PyObject *key)
{
    struct store *store = (struct store *)self;
    struct text text;
    PyThreadState *thread = read_key(key, &text) ? store_enter(store) : NULL;
    if (thread == NULL)
        return NULL;
    bool found;
    ration_error error;
    ration_request request = {.key = text.bytes, .key_len = text.len};
    ration_status status = ration_request_forget(store->handle, &request, &found, &error);
    return store_finish(store, thread, status, &error) ? PyBool_FromLong(found) : NULL;
}

PyObject *upkeep_clear_policy(PyObject *self, PyObject *policy_name)
{
    struct store *store = (struct store *)self;
    const ration_policy *policy = policy_named(store, policy_name);
    PyThreadState *thread = policy != NULL ? store_enter(store) : NULL;
    if (thread == NULL)
        return NULL;
    uint64_t cleared;
    ration_error error;
    ration_status status = ration_clear_policy(store->handle, policy, &cleared, &error);
    return store_finish(store, thread, status, &error) ? PyLong_FromUnsignedLongLong(cleared)
                                                       : NULL;
}

static PyObject *count_keys(struct store *store, const ration_policy **policies, size_t count,
                            uint64_t *live_keys)
{
    for (size_t i = 0; i < count; i++)
        policies[i] = ration_config_policy_at(store->config, i);
    PyThreadState *thread = store_enter(store);
    if (thread == NULL)
        return NULL;
    ration_error error;
    ration_status status = ration_count_keys(store->handle, policies, count, live_keys, &error);
    PyObject *counts = store_finish(store, thread, status, &error) ? PyDict_New() : NULL;
    for (size_t i = 0; counts != NULL && i < count; i++) {
        PyObject *keys = PyLong_FromUnsignedLongLong(live_keys[i]);
        if (keys == NULL || PyDict_SetItemString(counts, ration_policy_name(policies[i]), keys) < 0)
            Py_CLEAR(counts);
        Py_XDECREF(keys);
    }
    return counts;
}

PyObject *upkeep_count_keys(PyObject *self, PyObject *unused)
{
    struct store *store = (struct store *)self;
    if (!store_has_policies(store))
        return NULL;
    size_t count = 0;
    while (ration_config_policy_at(store->config, count) != NULL)
        count++;
    const ration_policy **policies = PyMem_Calloc(count, sizeof(const ration_policy *));
    uint64_t *live_keys = PyMem_Calloc(count, sizeof *live_keys);
    PyObject *counts = policies != NULL && live_keys != NULL
                           ? count_keys(store, policies, count, live_keys)
                           : PyErr_NoMemory();
    PyMem_Free(policies);
    PyMem_Free(live_keys);
    return counts;
}

PyObject *upkeep_purge(PyObject *self, PyObject *unused)
{
    struct store *store = (struct store *)self;
    PyThreadState *thread = store_enter(store);
    if (thread == NULL)
        return NULL;
    uint64_t released;
    ration_error error;
    ration_status status = ration_purge(store->handle, &released, &error);
    return store_finish(store, thread, status, &error) ? PyLong_FromUnsignedLongLong(released)
                                                       : NULL;
}

PyObject *upkeep_measure(PyObject *self, PyObject *unused)
{
    struct store *store = (struct store *)self;
    PyThreadState *thread = store_enter(store);
    if (thread == NULL)
        return NULL;
    ration_stats stats;
    ration_error error;
    if (!store_finish(store, thread, ration_measure(store->handle, &stats, &error), &error))
        return NULL;
    return Py_BuildValue("kkkkk", stats.capacity, stats.live_keys, stats.log_space,
                         stats.log_space_used, stats.size);
}

PyObject *upkeep_verify(PyObject *self, PyObject *unused)
{
    struct store *store = (struct store *)self;
    PyThreadState *thread = store_enter(store);
    ration_error error;
    if (thread == NULL ||
        !store_finish(store, thread, ration_verify(store->handle, &error), &error))
        return NULL;
    Py_RETURN_NONE;
}

PyObject *upkeep_resize(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    static const char *names[] = {"keys", "log_space", NULL};
    struct store *store = (struct store *)self;
    int64_t keys = 0;
    int64_t log_space = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|$O&O&:resize", (char **)names,
                                     read_count, &keys, read_count, &log_space))
        return NULL;
    PyThreadState *thread = store_enter(store);
    if (thread == NULL)
        return NULL;
    ration_error error;
    ration_status status =
        ration_resize(store->handle, (uint64_t)keys, (uint64_t)log_space, &error);
    return store_finish(store, thread, status, &error) ? new_reference(Py_None) : NULL;
}
