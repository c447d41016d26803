#include "operations.h"

#include "call.h"
#include "job.h"
#include "store.h"
#include "terms.h"

/* takeAtOnce(store, terms.memory, key, cost): the usual take, which needs no call. Returns true or
 * a degraded result's message once the figures are written, and undefined if the store is busy. */
static napi_value take_at_once(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    const struct terms *terms = read_memory(env, arguments.at[1]);
    char key[KEY_SIZE];
    ration_limit limits[RATION_MAX_LIMITS];
    ration_result each[RATION_MAX_LIMITS];
    ration_request request = terms_request(terms, key, read_key(env, arguments.at[2], key), limits);
    request.cost = read_integer(env, arguments.at[3]);
    request.flags = RATION_AT_ONCE;
    if (ration_request_rule_count(&request) > 1)
        request.each = each;

    ration_result result;
    ration_error error;
    ration_status status =
        ration_request_book(read_store(env, arguments.at[0]), &request, &result, &error);
    if (status == RATION_BUSY || !succeeded(env, status, &error))
        return NULL;
    figures_write(arguments.data, &result, &request);
    return result.degraded ? new_text(env, error.message) : new_bool(env, true);
}

/* An operation either asks about a whole call, or amends its only request. */
struct operation {
    const char *name;
    ration_status (*ask)(ration_store *store, struct call *call);
    ration_status (*amend)(ration_store *store, const ration_request *request, bool *changed,
                           ration_error *error);
};

static ration_status step(ration_store *store, struct call *call)
{
    return ration_turn_step(store, call->requests, call->count, &call->turn, &call->result,
                            call->count > 1 ? call->results : NULL, &call->error);
}

static ration_status cancel(ration_store *store, struct call *call)
{
    return ration_turn_cancel(store, call->requests, call->count, &call->turn, &call->result,
                              &call->error);
}

static ration_status peek(ration_store *store, struct call *call)
{
    return ration_request_peek(store, call->requests, &call->result, &call->error);
}

static ration_status book(ration_store *store, struct call *call)
{
    return ration_request_book(store, call->requests, &call->result, &call->error);
}

/* A take that failed is left with a cause, and is not degraded. */
static ration_status batch(ration_store *store, struct call *call)
{
    if (ration_take_batch(store, call->requests, call->count, call->results, call->statuses,
                          &call->error) != RATION_OK)
        for (size_t i = 0; i < call->count; i++)
            if (call->statuses[i] != RATION_OK)
                call->results[i].cause = call->statuses[i];
    return RATION_OK;
}

static struct operation operations[] = {
    {"step", step, NULL},
    {"cancel", cancel, NULL},
    {"peek", peek, NULL},
    {"book", book, NULL},
    {"batch", batch, NULL},
    {"giveBack", NULL, ration_request_give_back},
    {"settle", NULL, ration_request_settle},
    {"release", NULL, ration_request_release},
    {"extend", NULL, ration_request_extend},
    {"forget", NULL, ration_request_forget},
};

struct call_job {
    struct job job;
    const struct operation *operation;
    struct call *call;
    bool changed;
};

static ration_status run(struct job *job)
{
    struct call_job *self = (struct call_job *)job;
    if (self->operation->amend != NULL)
        return self->operation->amend(job->store, self->call->requests, &self->changed,
                                      &job->error);
    ration_status status = self->operation->ask(job->store, self->call);
    job->error = self->call->error;
    return status;
}

static napi_value answer(napi_env env, struct job *job)
{
    struct call_job *self = (struct call_job *)job;
    return self->operation->amend != NULL
               ? new_bool(env, self->changed)
               : new_number(env, (double)self->call->turn.sleep_us / RATION_MILLISECOND);
}

enum mode { AT_ONCE, BLOCKING, IN_JOB }; /* as in lib/core.js */

/* NAME(store, call, mode): whether an amendment changed anything, else the milliseconds until the
 * next step. It is undefined if AT_ONCE finds the store busy, and a promise for IN_JOB. */
static napi_value perform(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    struct call *call = read_memory(env, arguments.at[1]);
    int64_t mode = read_integer(env, arguments.at[2]);
    for (size_t i = 0; i < call->count; i++) {
        uint32_t *flags = &call->requests[i].flags;
        *flags = mode == AT_ONCE ? *flags | RATION_AT_ONCE : *flags & ~RATION_AT_ONCE;
    }
    struct call_job here = {
        .job = {.run = run, .answer = answer}, .operation = arguments.data, .call = call};
    if (mode == IN_JOB) {
        struct call_job *job = allocate(env, 1, sizeof *job);
        if (job == NULL)
            return NULL;
        *job = here;
        return job_start(env, &job->job, &arguments);
    }
    here.job.store = read_store(env, arguments.at[0]);
    ration_status status = run(&here.job);
    if (status == RATION_BUSY || !succeeded(env, status, &here.job.error))
        return NULL;
    return answer(env, &here.job);
}

void operations_export(napi_env env, napi_value exports, struct figures *figures)
{
    export_function(env, exports, "takeAtOnce", take_at_once, figures);
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        export_function(env, exports, operations[i].name, perform, &operations[i]);
}
