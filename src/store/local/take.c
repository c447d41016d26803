/* Any take or peek on the table: judge every limit, and only then charge. */
#include "store/local/charge.h"
#include "store/local/file/upgrade.h"
#include "store/local/kinds/kinds.h"
#include "store/local/methods.h"

static ration_status judge(const struct held_call *held, struct answer *answer, ration_error *error)
{
    const struct call *call = held->call;
    answer->penalized = false;
    answer->blocked_us =
        call->key != NULL && !call->force ? block_left_us(held->keys->place, held->keys->hash) : 0;
    for (size_t i = 0; i < call->count; i++) {
        struct state state = held_state(held, i);
        struct verdict *verdict = &answer->verdicts[i];
        TRY(KIND_CALL(rule_kind(state.rule), judge, &state, call->force ? 0 : call->limits[i].cost,
                      true, verdict, error));
        if (call->force)
            verdict->wait_us = 0;
    }
    return RATION_OK;
}

/* If the block cannot be kept, the refusal stands without it and tells why. */
static ration_status penalize(const struct held_call *held, struct answer *answer,
                              ration_error *error)
{
    const struct call *call = held->call;
    if (call->penalty == NULL || answer->blocked_us != 0 || !answer_is_hopeless(call, answer))
        return RATION_OK;
    ration_status status =
        block_penalize(held->keys->place, held->keys->hash, call, &answer->blocked_us, error);
    answer->penalized = status == RATION_OK;
    return is_store_failure(status) ? error_mark(error, refusing(status)) : status;
}

static ration_status decide(const struct held_call *held, size_t count, void *context,
                            struct shortfall *shortfall, ration_error *error)
{
    struct answer *answers = context;
    bool accepted = true;
    for (size_t i = 0; i < count; i++) {
        TRY(judge(&held[i], &answers[i], error));
        accepted &= answer_accepts(held[i].call, &answers[i]);
    }
    if (held->call->peek)
        return RATION_OK;
    if (accepted)
        return charge_all(held, count, answers, shortfall, error);
    for (size_t i = 0; i < count; i++)
        TRY(penalize(&held[i], &answers[i], error));
    return RATION_OK;
}

/* A file that cannot hold blocks yet still limits. Only an offence has to tell why it cannot. */
static ration_status take_without_penalties(struct table *table, const struct call *calls,
                                            size_t count, struct answer *answers,
                                            ration_error *error)
{
    struct call lenient[RATION_MAX_REQUESTS] = {0};
    for (size_t i = 0; i < count; i++) {
        lenient[i] = calls[i];
        lenient[i].penalty = NULL;
    }
    TRY(held_calls_run(table, lenient, count, decide, answers, error));
    for (size_t i = 0; i < count; i++)
        if (calls[i].penalty != NULL && answer_is_hopeless(&calls[i], &answers[i]))
            return error_mark(error, refusing(error->status));
    return RATION_OK;
}

ration_status table_take(ration_store *store, const struct call *calls, size_t count,
                         struct answer *answers, ration_error *error)
{
    struct table *table = (struct table *)store;
    uint64_t features = 0;
    bool penalizes = false;
    for (const struct call *call = calls; call < calls + count && !call->peek; call++) {
        penalizes |= call->penalty != NULL;
        for (size_t i = 0; i < call->count; i++)
            features |= rule_feature(call->limits[i].rule);
    }
    ration_status status = table_require(table, features, calls->at_once, error);
    /* What one call needs must not turn off the others, which will now be taken one by one. */
    if (status != RATION_OK)
        return count > 1 && is_store_failure(status) ? refusing(status) : status;
    status = table_require(table, penalizes ? FEATURE_BLOCKS : 0, calls->at_once, error);
    if (status == RATION_BUSY)
        return status;
    return status == RATION_OK ? held_calls_run(table, calls, count, decide, answers, error)
                               : take_without_penalties(table, calls, count, answers, error);
}

/* The deadline is the batch's: after one timeout, no other take waits for a lock. */
void table_take_batch(ration_store *store, const struct call *calls, size_t count,
                      struct answer *answers, ration_error *error)
{
    ration_error cause;
    bool failed = false;
    bool timed_out = false;
    for (size_t i = 0; i < count; i++) {
        struct call call = calls[i];
        call.at_once |= timed_out;
        ration_status status = table_take(store, &call, 1, &answers[i], &cause);
        answers[i].status = status == RATION_BUSY && !calls[i].at_once ? RATION_TIMEOUT : status;
        if (status != RATION_OK && !failed)
            *error = cause;
        failed |= status != RATION_OK;
        timed_out |= status == RATION_TIMEOUT;
    }
}
