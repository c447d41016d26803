/* Work on a store that may have to wait, done on a thread of libuv's pool. */
#ifndef RATION_NODE_JOB_H
#define RATION_NODE_JOB_H

#include "values.h"

/* The first member of a larger struct from allocate(), which is freed when the job is over. */
struct job {
    ration_status (*run)(struct job *job);               /* on the pool: no Node-API here */
    napi_value (*answer)(napi_env env, struct job *job); /* on the loop, if that succeeded */
    void (*clear)(struct job *job);                      /* may be NULL */
    ration_store *store;
    ration_error error;

    ration_status status;
    napi_async_work work;
    napi_deferred deferred;
    napi_ref arguments;
};

/* Returns a promise of the answer. The store is the first of `arguments`, all of which are kept
 * from the garbage collector meanwhile. Node waits for jobs before it frees a worker's heap. */
napi_value job_start(napi_env env, struct job *job, const struct arguments *arguments);

#endif
