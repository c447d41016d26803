/* ration._core: the module, and its class Store, which is the base of ration.Limiter. */
#include "core.h"

PyTypeObject *store_type, *result_type, *group_type, *queue_type, *limits_type;
PyObject *raise_error, *general_take, *known_rules;

static PyMemberDef store_members[] = {
    {"name", T_OBJECT, offsetof(struct store, name), READONLY,
     "The store's URL without credentials or options."},
    {"_keepers", T_OBJECT, offsetof(struct store, keepers), READONLY, NULL},
    {0},
};

static PyType_Slot store_slots[] = {
    {Py_tp_new, PyType_GenericNew},
    {Py_tp_init, store_init},
    {Py_tp_dealloc, store_dealloc},
    {Py_tp_traverse, store_traverse},
    {Py_tp_methods, store_methods},
    {Py_tp_members, store_members},
    {0},
};

static PyType_Spec store_spec = {"ration._core.Store", sizeof(struct store), 0,
                                 Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
                                 store_slots};

static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type != NULL && PyModule_AddType(module, type) == 0 ? type : NULL;
}

static bool fill(PyObject *module)
{
#ifdef Py_GIL_DISABLED
    if (PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) < 0)
        return false;
#endif
    PyObject *errors = PyImport_ImportModule("ration._errors");
    return errors && (raise_error = PyObject_GetAttrString(errors, "raise_error")) &&
           (general_take = PyUnicode_InternFromString("_take")) && (known_rules = PyDict_New()) &&
           (result_type = add_type(module, &result_spec)) &&
           (group_type = add_type(module, &group_spec)) &&
           (queue_type = add_type(module, &queue_spec)) &&
           (limits_type = add_type(module, &limits_spec)) &&
           (store_type = add_type(module, &store_spec)) &&
           PyModule_AddStringConstant(module, "VERSION", ration_version()) == 0;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ration._core", .m_size = -1,
                                     .m_methods = config_functions};
    PyObject *module = PyModule_Create(&definition);
    if (module != NULL && !fill(module))
        Py_CLEAR(module);
    return module;
}
