/* Giving back, releasing, extending and settling on the table. */
#include "store/local/charge.h"
#include "store/local/former.h"
#include "store/local/kinds/kinds.h"
#include "store/local/space/sweep.h"

/* ---- By cost --------------------------------------------------------------------------------- */

static ration_status refund_cost(struct state state, int64_t cost, bool *refunded,
                                 ration_error *error)
{
    const struct kind_methods *kind = kind_of(state.rule);
    if (!state_is_live(&state) || kind->refund == NULL)
        return RATION_OK;
    /* Judging checks the slot. */
    TRY(kind->judge(&state, 0, false, &(struct verdict){0}, error));
    return kind->refund(&state, cost, refunded, error);
}

/* Refunding a window or a log by cost needs nothing from its rule but the kind. */
static ration_status refund_without_rule(const struct held_key *key, int64_t cost, bool *refunded,
                                         ration_error *error)
{
    static const ration_rule window = {.algorithm = RATION_FIXED};
    static const ration_rule log = {.algorithm = RATION_SLIDING};
    struct locked_shard *locked = key->locked;
    bool has_bucket = false;
    for (uint64_t last = 0;;) {
        /* In the order of their ids, since a log that is emptied is removed, which moves slots. */
        struct slot *next = NULL;
        for (struct slot *slot = NULL; (slot = slot_of_key(locked, key->hash, slot)) != NULL;)
            if (slot->id[1] > last && (next == NULL || slot->id[1] < next->id[1]))
                next = slot;
        if (next == NULL)
            break;
        last = next->id[1];
        if (last & ID_EXTENDED || (last & ID_FORMER && !is_former_lone_state(next, key->hash)))
            continue;
        unsigned type = slot_type(next);
        has_bucket |= type == KIND_BUCKET && slot_is_live(locked, next);
        struct state state = {locked, slot_id(next), next, type == KIND_LOG ? &log : &window};
        if (type == KIND_WINDOW || type == KIND_LOG)
            TRY(refund_cost(state, cost, refunded, error));
    }
    return !*refunded && has_bucket ? fail(error, RATION_INVALID, BUCKET_NEEDS_RULE) : RATION_OK;
}

/* ---- By receipt ------------------------------------------------------------------------------ */

/* `found` points to `state`. */
static ration_status find_receipt(const struct held_call *held, size_t index, struct state *state,
                                  struct found_receipt *found, ration_error *error)
{
    *state = held_state(held, index);
    return receipt_list_find(state, receipts_of(state), *held->call->receipt, found, error);
}

/* Spends a limit's receipt, and refunds what it paid beyond `real_cost` if that still counts. */
static ration_status spend(const struct held_call *held, size_t index, bool settling,
                           bool *refunded, ration_error *error)
{
    struct state state;
    struct found_receipt found;
    TRY(find_receipt(held, index, &state, &found, error));
    if (found.paid.until_us == 0)
        return RATION_OK;
    int64_t excess = found.paid.cost - (settling ? held->call->limits[index].cost : 0);
    if (excess <= 0 || !receipt_is_good(state.locked, &found.paid) || !state_is_live(&state)) {
        receipt_list_spend(&found, 0);
        return RATION_OK;
    }
    const struct kind_methods *kind = kind_of(state.rule);
    if (kind_fits_a_slot(rule_kind(state.rule)))
        TRY(kind->verify(state.locked, state.slot, error));
    found.settling = settling;
    return kind->refund_receipt(&state, &found, excess, refunded, error);
}

/* A program that only gives back for a while still releases expired keys as it goes. */
ration_status table_give_back(struct held_job *job)
{
    const struct held_call *held = job->calls;
    const struct call *call = held->call;
    bool *done = &held->answer->done;
    if (job->job->verb == VERB_GIVE_BACK && call->count > 0)
        (void)slots_tidy(held->keys->locked, NULL);
    for (size_t i = 0; i < call->count; i++) {
        const struct limit *limit = &call->limits[i];
        TRY(limit->rule == NULL
                ? refund_without_rule(held_key_of(held, i), limit->cost, done, job->error)
            : call->receipt == NULL
                ? refund_cost(held_state(held, i), limit->cost, done, job->error)
                : spend(held, i, false, done, job->error));
    }
    return RATION_OK;
}

ration_status table_extend(struct held_job *job)
{
    const struct held_call *held = job->calls;
    held->answer->done = true;
    for (size_t i = 0; i < held->call->count; i++) {
        struct state state;
        struct found_receipt found;
        TRY(find_receipt(held, i, &state, &found, job->error));
        if (found.paid.until_us != 0)
            lease_slot_extend(&found);
        else
            held->answer->done = false;
    }
    return RATION_OK;
}

ration_status table_finish(struct held_job *job)
{
    const struct held_call *held = job->calls;
    held->answer->done = true;
    for (size_t i = 0; i < held->call->count; i++) {
        struct state state;
        struct found_receipt found;
        TRY(find_receipt(held, i, &state, &found, job->error));
        bool is_lease = rule_kind(state.rule) == KIND_LEASE;
        if (found.paid.until_us == 0)
            held->answer->done &= !is_lease;
        else if (is_lease)
            TRY(lease_slot_release(&state, &found, 0, &(bool){false}, job->error));
        else
            receipt_list_spend(&found, 0);
    }
    return RATION_OK;
}

/* What was too little is charged first, as a forced take, since only that can lack room. */
ration_status table_settle(struct held_job *job)
{
    struct held_call *held = job->calls;
    const struct call *call = held->call;
    struct limit limits[RATION_MAX_LIMITS];
    struct item items[RATION_MAX_LIMITS];
    size_t count = 0;
    bool any_found = false;
    for (size_t i = 0; i < call->count; i++) {
        struct state state;
        struct found_receipt found;
        TRY(find_receipt(held, i, &state, &found, job->error));
        any_found |= found.paid.until_us != 0;
        limits[i] = call->limits[i];
        limits[i].cost -= found.paid.cost;
        if (found.paid.until_us == 0 || limits[i].cost <= 0)
            continue;
        /* Judging checks the slot. */
        TRY(kind_of(state.rule)->judge(&state, 0, false, &held->answer->verdicts[i], job->error));
        items[count++] = item_of(held, i);
    }
    struct call rest = {.scope = call->scope,
                        .limits = limits,
                        .count = call->count,
                        .key = call->key,
                        .force = true};
    held->call = &rest;
    ration_status status = charge_all(job, items, count);
    held->call = call;
    for (size_t i = 0; i < call->count && status == RATION_OK && !job->has_failed_call; i++)
        status = spend(held, i, true, &(bool){false}, job->error);
    held->answer->done = any_found && !job->has_failed_call;
    return status;
}
