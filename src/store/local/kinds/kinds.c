#include "store/local/kinds/state.h"

#include "store/local/kinds/log.h"
#include "store/local/kinds/receipt_list.h"
#include "store/local/space/room.h"

ration_status state_judge(const struct place *place, const struct slot *slot,
                          const ration_rule *rule, int64_t cost, struct verdict *verdict,
                          ration_error *error)
{
    if (slot_is_live(place, slot))
        TRY(state_check(slot, error));
    if (rule_kind(rule) == KIND_LOG)
        return logs_judge(place, slot, rule, cost, verdict, error);
    *verdict = rule_kind(rule) == KIND_WINDOW
                   ? window_judge(window_in(slot), rule, cost, place->now_us)
                   : bucket_judge(bucket_in(slot), rule, cost, place->now_us);
    return RATION_OK;
}

/* An expiry that moves earlier lets the state lapse and start again while receipts for the old one
 * still look good, so it voids them first. */
static void before_expiry_moves(const struct place *place, struct state_id id,
                                const struct slot *slot, int64_t expires_at_us)
{
    if (slot != NULL && expires_at_us < slot->expires_at_us)
        receipt_list_void(place, id);
}

static ration_status store_value(struct place *place, struct state_id id, struct slot *slot,
                                 int64_t expires_at_us, uint64_t value, ration_error *error)
{
    before_expiry_moves(place, id, slot, expires_at_us);
    if (slot == NULL)
        TRY(slot_insert(place, id, &slot, error));
    slot_update(place, slot, expires_at_us, value);
    return RATION_OK;
}

ration_status state_charge(struct place *place, struct state_id id, const ration_rule *rule,
                           int64_t cost, int64_t at_us, struct verdict *after, ration_error *error)
{
    struct slot *slot = slot_find(place, id);
    if (rule_kind(rule) == KIND_WINDOW) {
        struct window window = window_charge(window_in(slot), rule, cost, at_us);
        window_report(window, at_us, after);
        return store_value(place, id, slot, window.closes_at_us, (uint64_t)window.count, error);
    }
    if (rule_kind(rule) == KIND_BUCKET) {
        struct bucket bucket = bucket_charge(bucket_in(slot), rule, cost, at_us, after);
        return store_value(place, id, slot, bucket.full_at_us, bucket_value(bucket), error);
    }
    before_expiry_moves(place, id, slot, at_us + rule->period_us);
    return logs_charge(place, id, slot, rule, cost, at_us, after, error);
}
