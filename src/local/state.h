/* One limit's state in its slot: where the algorithms meet the table. Inline, because this is the
 * middle of every take. `slot` is what slot_find() gave: live, expired or NULL. */
#ifndef RATION_STATE_H
#define RATION_STATE_H

#include "algorithm/bucket.h"
#include "algorithm/window.h"
#include "local/ledger.h"
#include "local/logs.h"
#include "local/slots.h"

#define HOT static inline __attribute__((always_inline))

HOT struct window window_in(const struct slot *slot)
{
    return slot != NULL ? (struct window){slot->expires_at_us, (int64_t)slot->value}
                        : (struct window){0};
}

HOT struct bucket bucket_in(const struct slot *slot)
{
    if (slot == NULL)
        return (struct bucket){0};
    return (struct bucket){slot->expires_at_us, (uint32_t)(slot->value >> 32),
                           (uint32_t)slot->value};
}

HOT uint64_t bucket_value(struct bucket bucket)
{
    return (uint64_t)bucket.rate << 32 | bucket.spare;
}

/* Checks a live window or bucket before an algorithm is given it. Rings are checked on opening. */
HOT ration_status state_check(const struct slot *slot, ration_error *error)
{
    struct bucket bucket = bucket_in(slot);
    bool valid = slot_type(slot) == KIND_WINDOW   ? slot->value <= RATION_MAX_COUNT
                 : slot_type(slot) == KIND_BUCKET ? bucket.spare < bucket.rate
                                                  : true;
    if (!valid || slot->expires_at_us > 2 * CLOCK_END_US)
        return fail_damaged(error, "a key's count is not valid; clear the key");
    return RATION_OK;
}

HOT ration_status state_judge(const struct place *place, const struct slot *slot,
                              const ration_rule *rule, int64_t cost, struct verdict *verdict,
                              ration_error *error)
{
    if (slot_is_live(place, slot))
        TRY(state_check(slot, error));
    if (rule_kind(rule) == KIND_LOG)
        return logs_judge(place, slot, rule, cost, place->now_us, verdict, error);
    *verdict = rule_kind(rule) == KIND_WINDOW
                   ? window_judge(window_in(slot), rule, cost, place->now_us)
                   : bucket_judge(bucket_in(slot), rule, cost, place->now_us);
    return RATION_OK;
}

/* An expiry that moves earlier lets the state lapse and start again while receipts for the old one
 * still look good, so it voids them first. */
HOT void state_before_expiry_moves(const struct place *place, struct state_id id,
                                   const struct slot *slot, int64_t expires_at_us)
{
    if (slot != NULL && expires_at_us < slot->expires_at_us)
        ledger_void(place, id);
}

HOT ration_status state_store(struct place *place, struct state_id id, struct slot *slot,
                              int64_t expires_at_us, uint64_t value, ration_error *error)
{
    state_before_expiry_moves(place, id, slot, expires_at_us);
    if (slot == NULL)
        TRY(slot_insert(place, id, &slot, error));
    slot_update(place, slot, expires_at_us, value);
    return RATION_OK;
}

/* Charges a take that passes at `at_us`, and gives the state's verdict as of then. */
HOT ration_status state_charge(struct place *place, struct state_id id, struct slot *slot,
                               const ration_rule *rule, int64_t cost, int64_t at_us,
                               struct verdict *after, ration_error *error)
{
    if (rule_kind(rule) == KIND_WINDOW) {
        struct window window = window_charge(window_in(slot), rule, cost, at_us);
        *after = window_judge(window, rule, cost, at_us);
        return state_store(place, id, slot, window.closes_at_us, (uint64_t)window.count, error);
    }
    if (rule_kind(rule) == KIND_BUCKET) {
        struct bucket bucket = bucket_charge(bucket_in(slot), rule, cost, at_us);
        *after = bucket_judge(bucket, rule, cost, at_us);
        return state_store(place, id, slot, bucket.full_at_us, bucket_value(bucket), error);
    }
    state_before_expiry_moves(place, id, slot, at_us + rule->period_us);
    TRY(logs_charge(place, id, &slot, rule, cost, at_us, error));
    return logs_judge(place, slot, rule, cost, at_us, after, error);
}

#endif
