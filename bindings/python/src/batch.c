#include "batch.h"

#include "operations.h"

struct batch {
    size_t count;
    ration_request *requests;
    ration_result *results;
    ration_status *statuses;
    ration_error error;
};

static bool gather(struct batch *batch, const struct store *store, PyObject *calls)
{
    for (size_t i = 0; i < batch->count; i++) {
        PyObject *item = PyTuple_GetItem(calls, (Py_ssize_t)i);
        if (!is_call(item) || call_of(item)->store != store || call_of(item)->count != 1) {
            PyErr_SetString(PyExc_ValueError, "a batch or a booking takes Limits of this Limiter, "
                                              "and none that are joined by &");
            return false;
        }
        batch->requests[i] = call_of(item)->requests[0];
    }
    return true;
}

static PyObject *answer(const struct batch *batch, size_t index, struct call *call, bool *described)
{
    call->result = batch->results[index];
    ration_status status = call->result.degraded ? call->result.cause : batch->statuses[index];
    if (status != RATION_OK) {
        /* The library describes one failure. A store's failure is likely to be the others' too. */
        bool has_message = status == batch->error.status && (!*described || status >= RATION_FULL);
        call->error = batch->error;
        call->error.status = status;
        if (!has_message)
            snprintf(call->error.message, sizeof call->error.message,
                     "take %zu of the batch failed: %s", index, ration_status_name(status));
        *described |= has_message;
    }
    return batch->statuses[index] == RATION_OK ? call_result(call) : error_new(&call->error);
}

static PyObject *run(struct batch *batch, struct store *store, PyObject *calls)
{
    PyThreadState *thread = gather(batch, store, calls) ? store_enter(store) : NULL;
    if (thread == NULL)
        return NULL;
    /* What it returns is among the statuses. */
    (void)!ration_take_batch(store->handle, batch->requests, batch->count, batch->results,
                             batch->statuses, &batch->error);
    store_leave(store, thread);

    PyObject *answers = PyList_New(0);
    bool described = false;
    for (size_t i = 0; answers != NULL && i < batch->count; i++) {
        struct call *call = call_of(PyTuple_GetItem(calls, (Py_ssize_t)i));
        if (!list_add(answers, answer(batch, i, call, &described)))
            Py_CLEAR(answers);
    }
    return answers;
}

PyObject *take_batch(PyObject *self, PyObject *calls)
{
    Py_ssize_t count = PyTuple_Size(calls);
    if (count < 0)
        return NULL;
    struct batch batch = {
        .count = (size_t)count,
        .requests = PyMem_Calloc((size_t)count, sizeof *batch.requests),
        .results = PyMem_Calloc((size_t)count, sizeof *batch.results),
        .statuses = PyMem_Calloc((size_t)count, sizeof *batch.statuses),
    };
    PyObject *answers = batch.requests != NULL && batch.results != NULL && batch.statuses != NULL
                            ? run(&batch, (struct store *)self, calls)
                            : PyErr_NoMemory();
    PyMem_Free(batch.requests);
    PyMem_Free(batch.results);
    PyMem_Free(batch.statuses);
    return answers;
}
