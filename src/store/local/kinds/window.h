/* A window in its slot: the expiry is the close, and the value is the count. */
#ifndef RATION_KINDS_WINDOW_H
#define RATION_KINDS_WINDOW_H

#include "algorithm/calendar.h"
#include "algorithm/window.h"
#include "store/local/kinds/kind.h"
#include "store/local/table/time.h"

HOT struct window window_in(const struct slot *slot)
{
    return (struct window){slot->expires_at_us, (int64_t)slot->value};
}

HOT struct window window_of(const struct state *state)
{
    return state->slot != NULL ? window_in(state->slot) : (struct window){0};
}

HOT ration_status window_slot_judge(const struct state *state, int64_t cost, bool figures,
                                    struct verdict *verdict, ration_error *error)
{
    struct window window = window_of(state);
    bool valid = (uint64_t)window.count <= RATION_MAX_COUNT ||
                 (uint64_t)window.count <= (uint64_t)rule_max_count(state->rule);
    if (UNLIKELY(!valid || !is_plausible_time(window.closes_at_us)) && state_is_live(state))
        return fail_bad_count(error);
    struct verdict own = window_judge(window, state->rule, cost, state->locked->now_us);
    if (figures)
        *verdict = own;
    verdict->wait_us = own.wait_us;
    return RATION_OK;
}

/* The store's clock is not the wall clock, so a window can close a few microseconds before its
 * calendar period does. One that opens this near the end belongs to the next period: otherwise the
 * old period would get a second count. */
#define CALENDAR_GUARD_US RATION_MILLISECOND

static inline int64_t calendar_close_us(struct table *table, ration_rule rule, int64_t now_us)
{
    if (table->store.clock.now_us != NULL)
        return calendar_next_start_us(&rule, now_us);
    /* In this order, a delay between the two readings can only make the close later. */
    int64_t unix_us = system_time_us(CLOCK_REALTIME);
    now_us = most(now_us, table_now_us(table));
    return now_us + calendar_next_start_us(&rule, unix_us + CALENDAR_GUARD_US) - unix_us;
}

HOT ration_status window_slot_charge(struct state *state, struct charge charge,
                                     struct verdict *after, ration_error *error)
{
    const ration_rule *rule = state->rule;
    struct window window = window_of(state);
    if (UNLIKELY(window.closes_at_us <= charge.at_us && rule->algorithm == RATION_CALENDAR))
        window = (struct window){calendar_close_us(state->locked->table, *rule, charge.at_us), 0};
    window = window_charge(window, rule, charge.cost, charge.at_us);
    if (charge.forced)
        window.count = least(window.count, rule_max_count(rule));
    window_report(window, charge.at_us, after);
    return state_store(state, window.closes_at_us, (uint64_t)window.count, error);
}

static inline ration_status window_slot_refund(struct state *state, int64_t cost, bool *refunded,
                                               ration_error *error)
{
    (void)error;
    struct window window = window_in(state->slot);
    *refunded |= window.count > 0 && cost > 0;
    slot_update(state->locked, state->slot, window.closes_at_us,
                (uint64_t)window_refund(window, cost).count);
    return RATION_OK;
}

static inline ration_status window_slot_refund_receipt(struct state *state,
                                                       struct found_receipt *found, int64_t cost,
                                                       bool *refunded, ration_error *error)
{
    receipt_list_spend(found, 0);
    if (!window_honours(window_in(state->slot), state->rule, found->paid.until_us))
        return RATION_OK;
    return window_slot_refund(state, cost, refunded, error);
}

static inline ration_status window_slot_verify(const struct locked_shard *locked,
                                               const struct slot *slot, ration_error *error)
{
    (void)locked;
    bool may_be_quota = (slot->id[1] & (ID_EXTENDED | ID_FORMER)) != 0;
    return slot->value <= (uint64_t)(may_be_quota ? RATION_MAX_QUOTA : RATION_MAX_COUNT)
               ? RATION_OK
               : fail_bad_count(error);
}

#endif
