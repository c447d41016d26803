/* ration._core: the module, and its class Store, which is the base of ration.Limiter. */
#include "batch.h"
#include "config.h"
#include "lookup.h"
#include "operations.h"
#include "requests.h"
#include "result.h"
#include "upkeep.h"

static PyObject *get_name(PyObject *self, void *unused)
{
    return message_new(ration_store_name(((struct store *)self)->handle));
}

static PyObject *get_sleep(PyObject *self, void *unused)
{
    struct store *store = (struct store *)self;
    return store_is_open(store) ? new_reference(store->sleep) : NULL;
}

static PyGetSetDef store_properties[] = {
    {"name", get_name, NULL, "The store's URL without credentials or options.", NULL},
    {"_sleep", get_sleep, NULL, NULL, NULL},
    {0},
};

static PyMethodDef store_methods[] = {
    {"limit", lookup_limit, METH_VARARGS,
     "limit($self, key, rule, /, *more_rules)\n--\n\n"
     "The key under rules such as \"100/min\" or \"50/s bucket burst=100\"."},
    {"policy", WITH_KEYWORDS(lookup_policy),
     "policy($self, /, name, key, *, tier=None)\n--\n\n"
     "The key under a policy, or under one of its tiers."},
    {"client_key", WITH_KEYWORDS(lookup_client_key),
     "client_key($self, /, address, forwarded_for=None, *, ipv6_prefix=64)\n--\n\n"
     "A client's IPv4 address or IPv6 network. `forwarded_for` counts only from trusted proxies."},
    {"block", WITH_KEYWORDS(upkeep_block),
     "block($self, /, policy, key, duration)\n--\n\n"
     "Refuses the key for `duration` seconds at least, and returns how long that now is."},
    {"unblock", WITH_KEYWORDS(upkeep_unblock),
     "unblock($self, /, policy, key)\n--\n\n"
     "Ends the key's block and forgets its offences. Returns whether it was blocked."},
    {"clear", upkeep_clear, METH_O,
     "clear($self, key, /)\n--\n\n"
     "Forgets the key under every rule, but not in policies. Returns whether it had state."},
    {"clear_policy", upkeep_clear_policy, METH_O,
     "clear_policy($self, policy, /)\n--\n\n"
     "Forgets all of a policy's keys and blocks, and returns how many keys."},
    {"count_keys", upkeep_count_keys, METH_NOARGS,
     "count_keys($self, /)\n--\n\nThe number of live keys of each policy."},
    {"purge", upkeep_purge, METH_NOARGS,
     "purge($self, /)\n--\n\nReleases expired keys now, and returns how many."},
    {"verify", upkeep_verify, METH_NOARGS,
     "verify($self, /)\n--\n\nReads a whole local store, and raises StoreError at a fault."},
    {"resize", WITH_KEYWORDS(upkeep_resize),
     "resize($self, /, *, keys=0, log_space=0)\n--\n\nEnlarges a store file while it is in use."},
    {"close", store_close, METH_NOARGS,
     "close($self, /)\n--\n\nCloses the store, as the garbage collector otherwise would."},
    {"_match", lookup_match, METH_VARARGS, NULL},
    {"_take_batch", take_batch, METH_O, NULL},
    {"_blocks", upkeep_blocks, METH_O, NULL},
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
          PyModule_AddFunctions(module, config_functions) == 0 &&
          PyModule_AddFunctions(module, result_functions) == 0 && errors_add_to(module) &&
          result_add_to(module) && operations_add_to(module) && requests_add_to(module) &&
          type_add_to(module, &store_spec) != NULL))
        Py_CLEAR(module);
    return module;
}
