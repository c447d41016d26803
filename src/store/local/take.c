/* Any take or peek on the table: judge every limit, and only then charge. */
#include "store/local/charge.h"
#include "store/local/kinds/kinds.h"

static ration_status judge(const struct held_call *held, struct item *items, ration_error *error)
{
    const struct call *call = held->call;
    struct answer *answer = held->answer;
    answer->blocked_us = 0;
    for (size_t i = 0; i < held->key_count && !call->force; i++)
        answer->blocked_us =
            most(answer->blocked_us, block_left_us(held->keys[i].place, held->keys[i].hash));
    for (size_t i = 0; i < call->count; i++) {
        items[i] = item_of(held, i);
        struct verdict *verdict = &answer->verdicts[i];
        TRY(KIND_CALL(rule_kind(call->limits[i].rule), judge, &items[i].state,
                      call->force ? 0 : call->limits[i].cost, true, verdict, error));
        if (call->force)
            verdict->wait_us = 0;
    }
    return RATION_OK;
}

/* If the block cannot be kept, the refusal stands without it and tells why. */
static void penalize(struct held_job *job, const struct held_call *held)
{
    const struct call *call = held->call;
    struct answer *answer = held->answer;
    if (call->penalty == NULL || answer->blocked_us != 0 || !answer_is_hopeless(call, answer))
        return;
    ration_status status = block_penalize(held->keys->place, held->keys->hash, call,
                                          &answer->blocked_us, held_job_error(job));
    answer->penalized = status == RATION_OK;
    answer->must_refuse = is_store_failure(status);
    if (status != RATION_OK)
        held_call_fail(job, held, status);
}

ration_status table_take(struct held_job *job)
{
    struct item items[RATION_MAX_REQUESTS * RATION_MAX_LIMITS];
    size_t item_count = 0;
    bool accepted = true;
    for (const struct held_call *held = job->calls; held < job->calls + job->count; held++) {
        ration_status status = judge(held, items + item_count, held_job_error(job));
        if (status != RATION_OK)
            held_call_fail(job, held, status);
        accepted = accepted && status == RATION_OK && answer_accepts(held->call, held->answer);
        item_count += held->call->peek ? 0 : held->call->count;
    }
    if (accepted)
        return charge_all(job, items, item_count);
    for (size_t i = 0, count = job->has_failed_call ? 0 : job->count; i < count; i++)
        penalize(job, &job->calls[i]);
    return RATION_OK;
}
