/* Giving back, releasing, extending, finishing and settling on the table. */
#include "store/local/job.h"

static ration_status check(const struct state *state)
{
    return kind_of(state->rule)->judge(state, 0, false, &(struct verdict){0});
}

static ration_status refund_cost(struct state state, int64_t cost, bool *refunded)
{
    const struct kind_methods *kind = kind_of(state.rule);
    if (!state_is_live(&state) || kind->refund == NULL)
        return RATION_OK;
    TRY(check(&state));
    return kind->refund(&state, cost, refunded);
}

/* Refunding a window or a log by cost needs nothing from its rule but the kind. */
static ration_status refund_without_rule(const struct held_key *key, int64_t cost, bool *refunded)
{
    static const ration_rule window = {.algorithm = RATION_FIXED};
    static const ration_rule log = {.algorithm = RATION_SLIDING};
    struct locked_shard *locked = key->locked;
    bool has_bucket = false;
    for (uint64_t last = 0;;) {
        /* In the order of their ids, since a log that is emptied is removed, which moves slots. */
        struct slot *next = NULL;
        for (struct slot *slot = NULL;
             (slot = slot_of_key(locked, key->hash.word[0], slot)) != NULL;)
            if (slot->id[1] > last && (next == NULL || slot->id[1] < next->id[1]))
                next = slot;
        if (next == NULL)
            break;
        last = next->id[1];
        unsigned type = slot_type(next);
        /* Of the former states, it was only for that of a key's only rule. */
        if (last & (ID_EXTENDED | ID_FORMER) &&
            !slot_has_id(next, former_id(id_of(key->hash, 0, type))))
            continue;
        has_bucket |= type == KIND_BUCKET && slot_is_live(locked, next);
        struct state state = {locked, slot_id(next), next, type == KIND_LOG ? &log : &window};
        if (type == KIND_WINDOW || type == KIND_LOG)
            TRY(refund_cost(state, cost, refunded));
    }
    if (!*refunded && has_bucket)
        return fail(error_of(locked), RATION_INVALID, BUCKET_NEEDS_RULE);
    return RATION_OK;
}

/* Spends a limit's receipt, and refunds what it paid beyond the real cost if that still counts. */
static ration_status spend(const struct held_call *held, size_t index, bool settling,
                           bool *refunded)
{
    struct found_receipt found;
    TRY(receipt_find(held_state(held, index), *held->call->receipt, &found));
    if (found.paid.until_us == 0)
        return RATION_OK;
    const struct state *state = &found.state;
    int64_t excess = found.paid.cost - (settling ? held->call->limits[index].cost : 0);
    if (excess <= 0 || found.paid.until_us <= state->locked->now_us || !state_is_live(state)) {
        receipt_spend(&found, 0);
        return RATION_OK;
    }
    if (kind_fits_a_slot(rule_kind(state->rule)))
        TRY(check(state));
    found.settling = settling;
    return kind_of(state->rule)->refund_receipt(&found, excess, refunded);
}

/* A program that only gives back for a while still releases expired keys as it goes. */
ration_status table_give_back(struct held_job *job)
{
    const struct held_call *held = job->calls;
    const struct call *call = held->call;
    bool *done = &held->answer->done;
    if (job->job->verb == VERB_GIVE_BACK && call->count > 0)
        (void)slots_tidy(held->keys->locked);
    for (size_t i = 0; i < call->count; i++) {
        if (call->limits[i].rule == NULL)
            TRY(refund_without_rule(held_key_of(held, i), call->limits[i].cost, done));
        else if (call->receipt == NULL)
            TRY(refund_cost(held_state(held, i), call->limits[i].cost, done));
        else
            TRY(spend(held, i, false, done));
    }
    return RATION_OK;
}

ration_status table_extend_or_finish(struct held_job *job)
{
    const struct held_call *held = job->calls;
    held->answer->done = true;
    for (size_t i = 0; i < held->call->count; i++) {
        struct found_receipt found;
        TRY(receipt_find(held_state(held, i), *held->call->receipt, &found));
        bool is_lease = rule_kind(found.state.rule) == KIND_LEASE;
        if (found.paid.until_us == 0)
            held->answer->done &= !is_lease;
        else if (job->job->verb == VERB_EXTEND)
            lease_extend(&found);
        else if (is_lease)
            TRY(lease_kind.refund_receipt(&found, 0, &(bool){false}));
        else
            receipt_spend(&found, 0);
    }
    return RATION_OK;
}

/* What was too little is charged first, as a forced take, since only that can lack room. */
ration_status table_settle(struct held_job *job)
{
    struct held_call *held = job->calls;
    const struct call *call = held->call;
    struct limit limits[RATION_MAX_LIMITS];
    struct call forced = {call->scope, limits, call->count, .force = true};
    struct held_call rest = {&forced, .answer = held->answer};
    struct item items[RATION_MAX_LIMITS];
    size_t count = 0;
    bool any_found = false;
    for (size_t i = 0; i < call->count; i++) {
        struct found_receipt found;
        TRY(receipt_find(held_state(held, i), *call->receipt, &found));
        any_found |= found.paid.until_us != 0;
        limits[i].cost = call->limits[i].cost - found.paid.cost;
        if (found.paid.until_us == 0 || limits[i].cost <= 0)
            continue;
        held->answer->verdicts[i].wait_us = 0;
        TRY(check(&found.state));
        items[count++] = (struct item){&rest, found.state, .index = (uint8_t)i};
    }
    TRY(charge_all(job, items, count));
    for (size_t i = 0; i < call->count && !job->has_failed_call; i++)
        TRY(spend(held, i, true, &(bool){false}));
    held->answer->done = any_found && !job->has_failed_call;
    return RATION_OK;
}
