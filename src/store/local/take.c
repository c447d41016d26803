/* Any take or peek on the table: judge every limit, and only then charge. */
#include "store/local/job.h"

static ration_status judge(struct held_call *held, struct item *items)
{
    const struct call *call = held->call;
    struct answer *answer = held->answer;
    answer->blocked_us = 0;
    for (size_t i = 0; i < held->key_count && !call->force; i++)
        answer->blocked_us =
            most(answer->blocked_us, block_left_us(held->keys[i].locked, held->keys[i].hash));
    for (size_t i = 0; i < call->count; i++) {
        items[i] = (struct item){held, held_state(held, i), .index = (uint8_t)i};
        struct verdict *verdict = &answer->verdicts[i];
        int64_t cost = call->force ? 0 : call->limits[i].cost;
        TRY(kind_of(call->limits[i].rule)->judge(&items[i].state, cost, true, verdict));
        if (call->force)
            verdict->wait_us = 0;
    }
    if (UNLIKELY(call->peek) && call->count > 0 &&
        held->keys->locked->table->header->former_until_us)
        return formers_peek(held);
    return RATION_OK;
}

/* A log whose hits were folded for want of space may refuse what it should pass. So that is marked,
 * and is no offence. Returns whether any other limit's wait is hopeless. */
static bool judge_refusal(const struct held_call *held)
{
    const struct call *call = held->call;
    struct answer *answer = held->answer;
    bool any_folded = false;
    bool any_exact = answer->blocked_us != 0;
    bool is_hopeless = false;
    for (size_t i = 0; i < call->count; i++) {
        const ration_rule *rule = call->limits[i].rule;
        int64_t wait_us = answer->verdicts[i].wait_us;
        if (wait_us == 0)
            continue;
        struct state state = held_state(held, i);
        bool is_folded = rule_kind(rule) == KIND_LOG && log_is_folded(&state);
        any_folded |= is_folded && wait_us > call->horizon_us;
        any_exact |= !is_folded && wait_us > call->horizon_us;
        is_hopeless |= !is_folded && wait_is_hopeless(call, rule, wait_us);
    }
    answer->degraded = any_folded && !any_exact;
    return is_hopeless;
}

static void issue_receipt(const struct held_call *held)
{
    if (held->keeps_receipt)
        held->call->receipt->issued_at_us = held->keys->locked->now_us;
    else if (held->call->receipt != NULL && !held->call->peek)
        *held->call->receipt = (struct receipt){0};
}

ration_status table_take(struct held_job *job)
{
    struct item items[MAX_JOB_LIMITS];
    size_t item_count = 0;
    bool accepted = true;
    for (struct held_call *held = job->calls; held < job->calls + job->count; held++) {
        ration_status status = judge(held, items + item_count);
        if (status != RATION_OK)
            held_call_fail(job, held, status);
        accepted = accepted && status == RATION_OK && answer_accepts(held->call, held->answer);
        item_count += held->call->peek ? 0 : held->call->count;
    }
    if (accepted) {
        TRY(charge_all(job, items, item_count));
        for (size_t i = 0; i < job->count && !job->has_failed_call; i++)
            issue_receipt(&job->calls[i]);
        return RATION_OK;
    }
    bool may_penalize = !job->has_failed_call;
    for (const struct held_call *held = job->calls; held < job->calls + job->count; held++) {
        struct answer *answer = held->answer;
        if (answer->status != RATION_OK || !judge_refusal(held) || !may_penalize ||
            held->call->penalty == NULL || answer->blocked_us != 0)
            continue;
        /* If the block cannot be kept, the refusal stands without it and tells why. */
        ration_status status = block_penalize(held);
        answer->penalized = status == RATION_OK;
        answer->must_refuse = is_store_failure(status);
        if (status != RATION_OK)
            held_call_fail(job, held, status);
    }
    return RATION_OK;
}
