/* Give-back and clear on the table. */
#include "store/local/kinds/log.h"
#include "store/local/kinds/receipt_list.h"
#include "store/local/kinds/state.h"
#include "store/local/lock_set.h"
#include "store/local/methods.h"
#include "store/local/space/room.h"

static void refund_window(const struct place *place, struct slot *slot, int64_t cost,
                          bool *refunded)
{
    *refunded |= slot->value > 0;
    slot_update(place, slot, slot->expires_at_us,
                (uint64_t)window_refund(window_in(slot), cost).count);
}

static void refund_bucket(const struct place *place, struct slot *slot, debt amount, bool *refunded)
{
    struct bucket bucket = bucket_refund(bucket_in(slot), amount, place->now_us);
    *refunded |= amount > 0;
    slot_update(place, slot, bucket.full_at_us, bucket_value(bucket));
}

static ration_status refund_cost(const struct place *place, struct slot *slot,
                                 const ration_rule *rule, int64_t cost, bool *refunded,
                                 ration_error *error)
{
    /* Not the hits after now: they are the bookings of waiters who are still going to pass. */
    if (slot_type(slot) == KIND_LOG)
        return logs_refund(place, slot, -1, place->now_us, cost, refunded, error);
    if (slot_type(slot) == KIND_WINDOW)
        refund_window(place, slot, cost, refunded);
    else
        refund_bucket(place, slot, product(cost, rule->period_us), refunded);
    return RATION_OK;
}

/* The receipt is spent before the refund is made, so a kill in between cannot refund it twice. */
static ration_status refund_receipt(const struct place *place, struct state_id id,
                                    struct slot *slot, const ration_rule *rule,
                                    struct receipt receipt, bool *refunded, ration_error *error)
{
    struct claim claim;
    TRY(receipt_list_find(place, id, receipt, &claim, error));
    struct kept_receipt paid = claim.entry;
    if (paid.until_us == 0)
        return RATION_OK;
    if (rule_kind(rule) == KIND_BUCKET) {
        struct bucket bucket = bucket_in(slot);
        debt worth = bucket_receipt_worth(bucket, rule, paid.cost, paid.until_us, place->now_us);
        /* Later debts move up, and are repaid that much sooner. */
        receipt_list_spend(place, &claim, (int64_t)(worth / bucket.rate));
        refund_bucket(place, slot, worth, refunded);
        return RATION_OK;
    }
    receipt_list_spend(place, &claim, 0);
    if (rule_kind(rule) == KIND_LOG)
        return logs_refund(place, slot, paid.moment_us - 1, paid.moment_us, paid.cost, refunded,
                           error);
    if (window_honours(window_in(slot), rule, paid.until_us))
        refund_window(place, slot, paid.cost, refunded);
    return RATION_OK;
}

static ration_status refund_state(const struct place *place, struct state_id id,
                                  const ration_rule *rule, const struct call *call, bool *refunded,
                                  ration_error *error)
{
    struct slot *slot = slot_find_live(place, id);
    if (slot == NULL)
        return RATION_OK;
    TRY(state_check(slot, error));
    return call->receipt != NULL
               ? refund_receipt(place, id, slot, rule, *call->receipt, refunded, error)
               : refund_cost(place, slot, rule, call->limits->cost, refunded, error);
}

static ration_status refund_without_rule(const struct held_key *held, const struct call *call,
                                         bool *refunded, ration_error *error)
{
    const struct place *place = held->place;
    /* Refunding a window or a log by cost reads nothing from its rule. */
    static const ration_rule any;
    TRY(refund_state(place, id_of(place, held->hash, 0, KIND_WINDOW), &any, call, refunded, error));
    TRY(refund_state(place, id_of(place, held->hash, 0, KIND_LOG), &any, call, refunded, error));
    if (!*refunded && slot_find_live(place, id_of(place, held->hash, 0, KIND_BUCKET)) != NULL)
        return fail(error, RATION_INVALID, BUCKET_NEEDS_RULE);
    return RATION_OK;
}

static ration_status refund_all(struct lock_set *locks, const struct call *call, void *refunded,
                                ration_error *error)
{
    if (call->limits->rule == NULL)
        return refund_without_rule(locks->keys, call, refunded, error);
    for (size_t i = 0; i < call->count; i++) {
        const struct limit *limit = &call->limits[i];
        struct state_id id = limit_id(locks->keys[i].place, locks->keys[i].hash, limit);
        TRY(refund_state(locks->keys[i].place, id, limit->rule, call, refunded, error));
    }
    return RATION_OK;
}

ration_status table_give_back(ration_store *store, const struct call *call,
                              enum amendment amendment, bool *refunded, ration_error *error)
{
    (void)amendment;
    return lock_set_run((struct table *)store, call, refund_all, refunded, error);
}

static ration_status remove_slots(const struct held_key *held, unsigned least_type,
                                  ration_error *error)
{
    for (struct slot *slot = NULL; (slot = slot_of_key(held->place, held->hash, slot)) != NULL;) {
        if (slot_type(slot) < least_type)
            continue;
        TRY(slot_remove(held->place, slot, error));
        slot = NULL;
    }
    return RATION_OK;
}

static ration_status clear_all(struct lock_set *locks, const struct call *call, void *unused,
                               ration_error *error)
{
    (void)unused;
    for (size_t i = 0; i < call->count; i++) {
        /* Receipts first: a kill must not leave them to refund the key's next user. */
        TRY(remove_slots(&locks->keys[i], SLOT_RECEIPTS, error));
        TRY(remove_slots(&locks->keys[i], KIND_WINDOW, error));
    }
    return RATION_OK;
}

ration_status table_clear(ration_store *store, const struct call *call, bool *found,
                          ration_error *error)
{
    return lock_set_run((struct table *)store, call, clear_all, found, error);
}
