/* ration._core: the module, and its class Store, which is the base of ration.Limiter. */
#include "config.h"
#include "group.h"
#include "http.h"
#include "queue.h"
#include "requests.h"
#include "result.h"
#include "upkeep.h"

static PyObject *get_name(PyObject *self, void *unused)
{
    struct store *store = (struct store *)self;
    if (!store_use(store)) {
        PyErr_Clear();
        return message_new("");
    }
    PyObject *name = message_new(ration_store_describe(store->handle)->name);
    store_let_go(store);
    return name;
}

static PyGetSetDef store_properties[] = {
    {"name", get_name, NULL, "The store's URL without credentials or options.", NULL},
    {0},
};

static PyMethodDef store_methods[] = {
    {"limit", requests_of_rules, METH_VARARGS,
     "limit($self, key, rule, /, *more_rules)\n--\n\n"
     "The key under rules such as \"100/min\" or \"50/s bucket burst=100\"."},
    {"policy", WITH_KEYWORDS(requests_of_policy),
     "policy($self, /, name, key, *, tier=None)\n--\n\n"
     "The key under a policy, or under one of its tiers."},
    {"client_key", WITH_KEYWORDS(http_client_key),
     "client_key($self, /, address, forwarded_for=None, *, ipv6_prefix=64)\n--\n\n"
     "A client's IPv4 address or IPv6 network. `forwarded_for` counts only from trusted proxies."},
    {"block", WITH_KEYWORDS(upkeep_block),
     "block($self, /, policy, key, duration)\n--\n\n"
     "Refuses a key or a network for `duration` seconds at least, and returns how long that is."},
    {"unblock", WITH_KEYWORDS(upkeep_unblock),
     "unblock($self, /, policy, key)\n--\n\n"
     "Ends the key's block and forgets its offences. Returns whether it was blocked."},
    {"override_tier", WITH_KEYWORDS(upkeep_override_tier),
     "override_tier($self, /, policy, key, tier, duration=0)\n--\n\n"
     "Puts the key in a tier for `duration` seconds; None ends that. True if it had an override."},
    {"clear_policy", upkeep_clear_policy, METH_O,
     "clear_policy($self, policy, /)\n--\n\n"
     "Forgets all of a policy's keys and blocks, and returns how many keys."},
    {"purge", upkeep_purge, METH_NOARGS,
     "purge($self, /)\n--\n\nReleases expired keys now, and returns how many."},
    {"verify", upkeep_verify, METH_NOARGS,
     "verify($self, /)\n--\n\nReads a whole local store, and raises StoreError at a fault."},
    {"resize", WITH_KEYWORDS(upkeep_resize),
     "resize($self, /, *, keys=0, log_space=0)\n--\n\nEnlarges a store file while it is in use."},
    {"_close", store_close, METH_NOARGS, NULL},
    {"_key", requests_of_key, METH_O, NULL},
    {"_nothing", requests_of_nothing, METH_NOARGS, NULL},
    {"_match", http_match_requests, METH_VARARGS, NULL},
    {"_match_group", http_match_group, METH_VARARGS, NULL},
    {"_run_batch", group_run_batch, METH_O, NULL},
    {"_queue", queue_open, METH_NOARGS, NULL},
    {"_list", upkeep_list, METH_VARARGS, NULL},
    {"_count_keys", upkeep_count_keys, METH_NOARGS, NULL},
    {"_measure", upkeep_measure, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot store_slots[] = {
    {Py_tp_new, PyType_GenericNew},
    {Py_tp_init, store_init},
    {Py_tp_dealloc, store_dealloc},
    {Py_tp_traverse, store_traverse},
    {Py_tp_methods, store_methods},
    {Py_tp_getset, store_properties},
    {0},
};

static PyType_Spec store_spec = {"ration._core.Store", sizeof(struct store), 0,
                                 Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
                                 store_slots};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ration._core", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module != NULL &&
        !(PyModule_AddStringConstant(module, "VERSION", ration_version()) == 0 &&
          PyModule_AddFunctions(module, config_functions) == 0 && errors_add_to(module) &&
          result_add_to(module) && group_add_to(module) && queue_add_to(module) &&
          requests_add_to(module) && type_add_to(module, &store_spec) != NULL))
        Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
    if (module != NULL && PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) < 0)
        Py_CLEAR(module);
#endif
    return module;
}
