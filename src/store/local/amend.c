/* Giving back, releasing, extending and settling on the table. */
#include "store/local/charge.h"
#include "store/local/kinds/kinds.h"
#include "store/local/methods.h"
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
static struct state plain_state(const struct held_key *key, ration_algorithm algorithm)
{
    static const ration_rule rules[] = {[RATION_FIXED] = {.algorithm = RATION_FIXED},
                                        [RATION_SLIDING] = {.algorithm = RATION_SLIDING},
                                        [RATION_BUCKET] = {.algorithm = RATION_BUCKET}};
    return state_find(key->place, key->hash, &(struct limit){.rule = &rules[algorithm]});
}

static ration_status refund_without_rule(const struct held_key *key, int64_t cost, bool *refunded,
                                         ration_error *error)
{
    TRY(refund_cost(plain_state(key, RATION_FIXED), cost, refunded, error));
    TRY(refund_cost(plain_state(key, RATION_SLIDING), cost, refunded, error));
    if (!*refunded && slot_is_live(key->place, plain_state(key, RATION_BUCKET).slot))
        return fail(error, RATION_INVALID, BUCKET_NEEDS_RULE);
    return RATION_OK;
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
    if (excess <= 0 || !receipt_is_good(state.place, &found.paid) || !state_is_live(&state)) {
        receipt_list_spend(&found, 0);
        return RATION_OK;
    }
    const struct kind_methods *kind = kind_of(state.rule);
    if (kind->fits_a_slot)
        TRY(kind->verify(state.place, state.slot, error));
    found.settling = settling;
    return kind->refund_receipt(&state, &found, excess, refunded, error);
}

static ration_status give_back(const struct held_call *held, size_t count, void *refunded,
                               struct shortfall *shortfall, ration_error *error)
{
    (void)count;
    (void)shortfall;
    const struct call *call = held->call;
    for (size_t i = 0; i < call->count; i++) {
        int64_t cost = call->limits[i].cost;
        TRY(call->limits[i].rule == NULL ? refund_without_rule(held->keys, cost, refunded, error)
            : call->receipt == NULL      ? refund_cost(held_state(held, i), cost, refunded, error)
                                         : spend(held, i, false, refunded, error));
    }
    return RATION_OK;
}

/* A program that only gives back for a while still releases expired keys as it goes. */
static ration_status give_back_and_tidy(const struct held_call *held, size_t count, void *refunded,
                                        struct shortfall *shortfall, ration_error *error)
{
    (void)slots_tidy(held->keys->place, NULL);
    return give_back(held, count, refunded, shortfall, error);
}

static ration_status extend(const struct held_call *held, size_t count, void *all_held,
                            struct shortfall *shortfall, ration_error *error)
{
    (void)count;
    (void)shortfall;
    size_t extended = 0;
    for (size_t i = 0; i < held->call->count; i++) {
        struct state state;
        struct found_receipt found;
        TRY(find_receipt(held, i, &state, &found, error));
        if (found.paid.until_us != 0) {
            lease_slot_extend(&found);
            extended++;
        }
    }
    *(bool *)all_held = extended == held->call->count;
    return RATION_OK;
}

/* What was too little is charged first, as a forced take, since only that can lack room. */
static ration_status settle(const struct held_call *held, size_t count, void *settled,
                            struct shortfall *shortfall, ration_error *error)
{
    (void)count;
    struct limit limits[RATION_MAX_LIMITS];
    struct held_key keys[RATION_MAX_LIMITS];
    struct call rest = {.scope = held->call->scope, .limits = limits, .force = true};
    struct answer answer = {0};
    bool any_found = false;
    for (size_t i = 0; i < held->call->count; i++) {
        struct state state;
        struct found_receipt found;
        TRY(find_receipt(held, i, &state, &found, error));
        any_found |= found.paid.until_us != 0;
        if (found.paid.until_us == 0 || held->call->limits[i].cost <= found.paid.cost)
            continue;
        /* Judging checks the slot. */
        TRY(kind_of(state.rule)->judge(&state, 0, false, &(struct verdict){0}, error));
        keys[rest.count] = *held_key_of(held, i);
        limits[rest.count] = held->call->limits[i];
        limits[rest.count++].cost -= found.paid.cost;
    }
    TRY(charge_all(&(struct held_call){&rest, keys}, 1, &answer, shortfall, error));
    for (size_t i = 0; i < held->call->count; i++)
        TRY(spend(held, i, true, &(bool){false}, error));
    *(bool *)settled = any_found;
    return RATION_OK;
}

ration_status table_amend(ration_store *store, const struct call *call, enum amendment amendment,
                          bool *done, ration_error *error)
{
    static held_work *const works[] = {[AMEND_GIVE_BACK] = give_back_and_tidy,
                                       [AMEND_RELEASE] = give_back,
                                       [AMEND_EXTEND] = extend,
                                       [AMEND_SETTLE] = settle};
    return held_calls_run((struct table *)store, call, 1, works[amendment], done, error);
}
