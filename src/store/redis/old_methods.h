/* The methods that `run` replaces. */
#ifndef RATION_REDIS_OLD_METHODS_H
#define RATION_REDIS_OLD_METHODS_H

#include "store/redis/jobs.h"

static ration_status redis_take(ration_store *base, const struct call *calls, size_t count,
                                struct answer *answers, ration_error *error)
{
    memset(answers, 0, count * sizeof *answers);
    redis_run(base, &(struct job){VERB_TAKE, calls, count, 0, answers, error}, 1);
    for (size_t i = 0; i < count; i++)
        TRY(answers[i].status);
    return RATION_OK;
}

static void redis_take_batch(ration_store *base, const struct call *calls, size_t count,
                             struct answer *answers, ration_error *error)
{
    struct job jobs[STORE_BATCH];
    ration_error errors[STORE_BATCH];
    memset(answers, 0, count * sizeof *answers);
    for (size_t i = 0; i < count; i++)
        jobs[i] = (struct job){VERB_TAKE, &calls[i], 1, 0, &answers[i], &errors[i]};
    if (count > 0)
        redis_run(base, jobs, count);
    for (size_t i = count; i-- > 0;)
        if (answers[i].status != RATION_OK)
            *error = errors[i];
}

static ration_status redis_do(ration_store *base, enum verb verb, const struct call *call,
                              bool *done, ration_error *error)
{
    struct answer answer = {0};
    redis_run(base, &(struct job){verb, call, 1, 0, &answer, error}, 1);
    *done = answer.done;
    return answer.status;
}

static ration_status redis_amend(ration_store *base, const struct call *call,
                                 enum amendment amendment, bool *done, ration_error *error)
{
    return redis_do(base, (enum verb)(amendment + 1), call, done, error);
}

static ration_status redis_clear(ration_store *base, const struct call *call, bool *found,
                                 ration_error *error)
{
    return redis_do(base, VERB_CLEAR, call, found, error);
}

static ration_status redis_unblock(ration_store *base, const struct call *call, bool *found,
                                   ration_error *error)
{
    return redis_do(base, VERB_UNBLOCK, call, found, error);
}

static ration_status redis_block(ration_store *base, const struct call *call, int64_t duration_us,
                                 int64_t *ends_in_us, ration_error *error)
{
    struct answer answer = {0};
    redis_run(base, &(struct job){VERB_BLOCK, call, 1, duration_us, &answer, error}, 1);
    *ends_in_us = answer.blocked_us;
    return answer.status;
}

#endif
