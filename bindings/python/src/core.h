/* What the files of the extension share. A function here that returns false, 0 or NULL has raised
 * an exception. */
#pragma once

#include <pyconfig.h>
#ifndef Py_GIL_DISABLED
#define Py_LIMITED_API 0x03090000 /* one build serves every Python from 3.9 on that has a GIL */
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <ration.h>
#include <structmember.h>

/* For method tables, whose entries all have the type of a function without keywords. */
#define WITH_KEYWORDS(function)                                                                    \
    (PyCFunction)(void (*)(void))(function), METH_VARARGS | METH_KEYWORDS

/* module.c makes the types from their specs, and sets these. */
extern PyType_Spec result_spec, group_spec, queue_spec, limits_spec;
extern PyTypeObject *store_type, *result_type, *group_type, *queue_type, *limits_type;
extern PyObject *raise_error;  /* of ration._errors */
extern PyObject *general_take; /* the name of a method of Limits */
extern PyObject *known_rules;  /* a dict */

/* ---- values.c: between Python's values and the library's ------------------------------------- */

/* Bytes that belong to a Python object. */
struct text {
    const char *bytes;
    size_t len;
};

struct headers {
    ration_header *fields; /* for the caller to PyMem_Free(), also after a failure */
    size_t count;
};

/* Converters for PyArg_ParseTuple()'s "O&". */
int read_text(PyObject *str_or_bytes, void *text);
int read_count(PyObject *integer, void *int64);
int read_duration(PyObject *seconds, void *int64_us); /* infinity is the longest there is */
int read_time(PyObject *seconds, void *int64_us);
int read_headers(PyObject *pairs, void *headers);

/* Raises the exception that stands for the error, unless `status` is RATION_OK. */
bool succeeded(ration_status status, const ration_error *error);
PyObject *seconds_new(int64_t duration_us);
/* None for NULL. It may be a message with a path that is not UTF-8. */
PyObject *text_new(const char *text);
/* These drop the reference to `item`, and do nothing else once an exception is set. */
void list_add(PyObject *list, PyObject *item);
void dict_add(PyObject *dict, const char *name, PyObject *item);
void add_header(void *dict, const char *name, const char *value);
/* The last step in filling an object: drops it if an exception is set. */
PyObject *unless_raised(PyObject *object);
/* The last step of a tp_dealloc. */
void object_free(PyObject *object);

static inline PyObject *new_reference(PyObject *object)
{
    Py_INCREF(object);
    return object;
}

/* ---- config.c: a policy file, which Python holds as a capsule. `config` may be NULL ---------- */

extern PyMethodDef config_functions[];
int read_config(PyObject *capsule_or_none, void *config);
bool has_policies(const ration_config *config);
/* A NULL name gives a NULL policy. */
bool find_policy(const ration_config *config, const char *name, const ration_policy **policy);
ration_headers header_style(const ration_config *config);

/* ---- store.c: an open store, its clock, and how long it lives -------------------------------- */

struct store {
    PyObject ob_base;
    ration_store *handle;
    /* The handle is closed with the last reference to its keeper, a capsule. That is the one item
     * of this list until close() empties it, which Python makes safe between threads. */
    PyObject *keepers;
    PyObject *name;
    PyObject *config_capsule;
    const ration_config *config; /* NULL if it has no policies */
    PyObject *clock;             /* NULL for the system's */
    /* The clock's latest reading. Python's code is not run from inside the library, where it could
     * neither raise an exception nor safely wait for the GIL. */
    _Atomic int64_t now_us;
    PyObject *limits_class; /* of what limit(), policy() and match() return */
};

int store_init(PyObject *self, PyObject *arguments, PyObject *keywords);
int store_traverse(PyObject *self, visitproc visit, void *arg);
void store_dealloc(PyObject *self);
/* Comes before each operation. */
bool store_read_clock(struct store *store);
/* Returns the keeper, which whoever uses the handle has to hold. */
PyObject *store_keep_open(const struct store *store);

/* ---- result.c: ration.Result ----------------------------------------------------------------- */

struct result {
    PyObject ob_base;
    ration_result figures; /* each is converted when it is asked for */
    bool is_joined;        /* it answers several requests, so `each` has one for each of those */
    PyObject *each;
    PyObject *error;
    PyObject *tier;
    PyObject *receipt;
};

/* Of one request, with a result for each rule if it has several. The texts may be NULL. */
PyObject *result_of_request(const ration_result *figures, const ration_result *each, size_t count,
                            const ration_error *error, const char *tier, const char *receipt);
/* Of a group's last take, peek or charge. */
PyObject *result_of_group(ration_group *group);

/* ---- group.c and queue.c: every operation on keys -------------------------------------------- */

/* The package sees to it that only one thread uses it at a time. */
struct group {
    PyObject ob_base;
    ration_group *handle;
    struct store *store;
    PyObject *keeper;
    PyObject *config_capsule; /* of its policies */
    bool is_queued;
};

/* The caller gives it its handle. It keeps the store open. */
struct group *group_new(struct store *store, PyObject *config_capsule);
PyObject *group_of_requests(struct store *store, const ration_request *requests, size_t count);
/* Does the operation if it need not wait for anything, and tells whether. It raises nothing. */
bool group_run_at_once(ration_group *group, ration_action action);
void queue_submit(PyObject *self, struct group *group, const ration_action *action);

/* ---- methods.c: the methods of Store, with those that limits.c, http.c and group.c have ------ */

extern PyMethodDef store_methods[];
PyObject *limits_of_rules(PyObject *self, PyObject *arguments);
PyObject *limits_of_policy(PyObject *self, PyObject *arguments, PyObject *keywords);
PyObject *limits_of_match(struct store *store, ration_match *match); /* takes the match over */
PyObject *http_match_limits(PyObject *self, PyObject *arguments);
PyObject *http_match_group(PyObject *self, PyObject *arguments);
PyObject *http_client_key(PyObject *self, PyObject *arguments, PyObject *keywords);
PyObject *group_run_batch(PyObject *self, PyObject *pairs);
