#include "job.h"

#include <stdlib.h>

#include "store.h"

static void job_free(napi_env env, struct job *job)
{
    if (job->clear != NULL)
        job->clear(job);
    napi_delete_reference(env, job->arguments);
    napi_delete_async_work(env, job->work);
    free(job);
}

static void execute(napi_env env, void *data)
{
    struct job *job = data;
    job->status = job->run(job);
}

static void complete(napi_env env, napi_status status, void *data)
{
    struct job *job = data;
    if (status == napi_ok && job->status == RATION_OK)
        napi_resolve_deferred(env, job->deferred, job->answer(env, job));
    else
        napi_reject_deferred(env, job->deferred, new_error(env, &job->error));
    job_free(env, job);
}

napi_value job_start(napi_env env, struct job *job, const struct arguments *arguments)
{
    job->store = read_store(env, arguments->at[0]);
    napi_value kept = new_array(env);
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        append(env, kept, arguments->at[i]);
    napi_value name = new_text(env, "ration");
    napi_value promise;
    if (napi_create_reference(env, kept, 1, &job->arguments) == napi_ok &&
        napi_create_promise(env, &job->deferred, &promise) == napi_ok &&
        napi_create_async_work(env, NULL, name, execute, complete, job, &job->work) == napi_ok &&
        napi_queue_async_work(env, job->work) == napi_ok)
        return promise;
    job_free(env, job);
    napi_throw(env, new_error(env, &OUT_OF_MEMORY));
    return NULL;
}
