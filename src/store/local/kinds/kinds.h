/* One limit's state in its slot: where the algorithms meet the table.
 * `slot` is what slot_find() gave: live, expired or NULL. */
#ifndef RATION_STATE_H
#define RATION_STATE_H

#include "algorithm/bucket.h"
#include "algorithm/window.h"
#include "store/local/table/slots.h"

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

HOT bool window_is_valid(struct window window)
{
    return (uint64_t)window.count <= RATION_MAX_COUNT &&
           (uint64_t)window.closes_at_us <= 2 * CLOCK_END_US;
}

HOT bool bucket_is_valid(struct bucket bucket)
{
    return bucket.spare < bucket.rate && (uint64_t)bucket.full_at_us <= 2 * CLOCK_END_US;
}

/* Checks a live slot before an algorithm is given it. A ring is checked when it is opened. */
static inline ration_status state_check(const struct slot *slot, ration_error *error)
{
    bool valid = slot_type(slot) == KIND_WINDOW   ? window_is_valid(window_in(slot))
                 : slot_type(slot) == KIND_BUCKET ? bucket_is_valid(bucket_in(slot))
                                                  : slot->expires_at_us <= 2 * CLOCK_END_US;
    return valid ? RATION_OK : fail_damaged(error, "a key's count is not valid; clear the key");
}

ration_status state_judge(const struct place *place, const struct slot *slot,
                          const ration_rule *rule, int64_t cost, struct verdict *verdict,
                          ration_error *error);

/* Charges a take that passes at `at_us`. `after` gets the use and reset as of then. */
ration_status state_charge(struct place *place, struct state_id id, const ration_rule *rule,
                           int64_t cost, int64_t at_us, struct verdict *after, ration_error *error);

#endif
