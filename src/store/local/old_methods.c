/* The methods that `run` replaces. */
#include "store/local/methods.h"

static ration_status run_one(ration_store *store, struct job job)
{
    for (size_t i = 0; i < job.count; i++)
        job.answers[i] = (struct answer){0};
    table_run(store, &job, 1);
    for (size_t i = 0; i < job.count; i++) {
        ration_status status = job.answers[i].status;
        if (status != RATION_OK)
            return error_mark(job.error, job.answers[i].must_refuse ? refusing(status) : status);
    }
    return RATION_OK;
}

ration_status old_take(ration_store *store, const struct call *calls, size_t count,
                       struct answer *answers, ration_error *error)
{
    struct call own[RATION_MAX_REQUESTS];
    for (size_t i = 0; i < count; i++) {
        own[i] = calls[i];
        own[i].penalty = own[i].peek ? NULL : own[i].penalty;
    }
    return run_one(store, (struct job){VERB_TAKE, own, count, 0, answers, error});
}

void old_take_batch(ration_store *store, const struct call *calls, size_t count,
                    struct answer *answers, ration_error *error)
{
    ration_error cause;
    for (size_t i = count, j = 0; j < i; j++) {
        answers[j].status = old_take(store, &calls[j], 1, &answers[j], &cause);
        if (answers[j].status != RATION_OK && error->status == RATION_OK)
            *error = cause;
    }
}

static ration_status do_one(ration_store *store, const struct call *call, enum verb verb,
                            bool *done, ration_error *error)
{
    struct answer answer;
    ration_status status = run_one(store, (struct job){verb, call, 1, 0, &answer, error});
    *done = answer.done;
    return status;
}

ration_status old_amend(ration_store *store, const struct call *call, enum amendment amendment,
                        bool *done, ration_error *error)
{
    return do_one(store, call, (enum verb)(VERB_GIVE_BACK + amendment), done, error);
}

ration_status old_clear(ration_store *store, const struct call *call, bool *found,
                        ration_error *error)
{
    return do_one(store, call, VERB_CLEAR, found, error);
}

ration_status old_unblock(ration_store *store, const struct call *call, bool *was_blocked,
                          ration_error *error)
{
    return do_one(store, call, VERB_UNBLOCK, was_blocked, error);
}

ration_status old_block(ration_store *store, const struct call *call, int64_t duration_us,
                        int64_t *ends_in_us, ration_error *error)
{
    struct answer answer;
    TRY(run_one(store, (struct job){VERB_BLOCK, call, 1, duration_us, &answer, error}));
    *ends_in_us = answer.blocked_us;
    return RATION_OK;
}
