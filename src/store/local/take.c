#include "store/local/take.h"

#include "store/local/charge.h"
#include "store/local/file/upgrade.h"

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

/* If there is no room for the block, the refusal stands without it. */
static void penalize(const struct held_call *held, struct answer *answer)
{
    const struct call *call = held->call;
    if (call->penalty == NULL || answer->blocked_us != 0 || !answer_is_hopeless(call, answer))
        return;
    int64_t left_us;
    answer->penalized =
        block_penalize(held->keys->place, held->keys->hash, call, &left_us, NULL) == RATION_OK;
    answer->blocked_us = answer->penalized ? left_us : 0;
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
        penalize(&held[i], &answers[i]);
    return RATION_OK;
}

ration_status take_generally(struct table *table, const struct call *calls, size_t count,
                             struct answer *answers, ration_error *error)
{
    for (size_t i = 0; i < count && !calls->peek; i++)
        TRY(table_require(table, call_features(&calls[i]), calls->at_once, error));
    return held_calls_run(table, calls, count, decide, answers, error);
}

ration_status take_entered(struct place place, struct key_hash hash, const struct call *call,
                           struct answer *answer, ration_error *error)
{
    place.at_once = call->at_once;
    struct held_call held = {call, &(struct held_key){hash, &place}};
    struct shortfall shortfall = {0};
    ration_status status = decide(&held, 1, answer, &shortfall, error);
    shard_leave(&place);
    return shortfall.of_log_space ? take_generally(place.table, call, 1, answer, error) : status;
}
