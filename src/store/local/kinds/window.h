/* Fixed, renewable and calendar windows: one count, which lapses when the window closes. The slot's
 * expiry is the close, and its value is the count. */
#ifndef RATION_KINDS_WINDOW_H
#define RATION_KINDS_WINDOW_H

#include "algorithm/calendar.h"
#include "store/local/kinds/kind.h"

/* The store's clock is not the wall clock, so a window can close a few microseconds before its
 * calendar period does. One that opens this near the end belongs to the next period: otherwise the
 * old period would get a second count. */
#define CALENDAR_GUARD_US RATION_MILLISECOND

HOT void window_report(int64_t count, int64_t left_us, struct verdict *verdict)
{
    verdict->used = count;
    verdict->reset_in_us = left_us;
    verdict->more_in_us = count > 0 ? left_us : 0;
}

HOT ration_status window_judge(const struct state *state, int64_t cost, bool figures,
                               struct verdict *verdict)
{
    if (UNLIKELY(!state_is_live(state))) {
        *verdict = (struct verdict){0};
        return RATION_OK;
    }
    uint64_t count = state->slot->value;
    bool is_valid = count <= RATION_MAX_COUNT || count <= (uint64_t)rule_max_count(state->rule);
    if (UNLIKELY(!is_valid || !is_plausible_time(state->slot->expires_at_us)))
        return report_bad_count(state->locked);
    int64_t left_us = state->slot->expires_at_us - state->locked->now_us;
    verdict->wait_us = (int64_t)count + cost > state->rule->limit ? left_us : 0;
    if (figures)
        window_report((int64_t)count, left_us, verdict);
    return RATION_OK;
}

static inline int64_t calendar_close_us(struct table *table, ration_rule rule, int64_t now_us)
{
    if (table->store.clock.now_us != NULL)
        return calendar_next_start_us(&rule, now_us);
    /* In this order, a delay between the two readings can only make the close later. */
    int64_t unix_us = system_time_us(CLOCK_REALTIME);
    now_us = most(now_us, table_now_us(table));
    return now_us + calendar_next_start_us(&rule, unix_us + CALENDAR_GUARD_US) - unix_us;
}

HOT ration_status window_charge(struct state *state, struct charge charge, struct verdict *after)
{
    const ration_rule *rule = state->rule;
    bool is_open = LIKELY(state->slot != NULL && state->slot->expires_at_us > charge.at_us);
    int64_t closes_at_us = charge.at_us + rule->period_us;
    if (is_open && LIKELY(rule->algorithm != RATION_RENEW))
        closes_at_us = state->slot->expires_at_us;
    else if (rule->algorithm == RATION_CALENDAR)
        closes_at_us = calendar_close_us(state->locked->table, *rule, charge.at_us);
    int64_t count = (is_open ? (int64_t)state->slot->value : 0) + charge.cost;
    if (charge.forced)
        count = least(count, rule_max_count(rule));
    window_report(count, closes_at_us - charge.at_us, after);
    return state_store(state, closes_at_us, (uint64_t)count);
}

static inline ration_status window_refund(const struct state *state, int64_t cost, bool *refunded)
{
    uint64_t amount = smaller(state->slot->value, (uint64_t)cost);
    *refunded |= amount > 0;
    word_store(&state->slot->value, state->slot->value - amount);
    return RATION_OK;
}

/* A receipt is good until the close that its take saw. Only a close that moves earlier lets a later
 * window open before then, and that voids the receipts. */
static inline ration_status window_refund_receipt(struct found_receipt *found, int64_t cost,
                                                  bool *refunded)
{
    int64_t moved_us = found->state.slot->expires_at_us - found->paid.until_us;
    bool is_its_window =
        found->state.rule->algorithm == RATION_RENEW ? moved_us >= 0 : moved_us == 0;
    receipt_spend(found, 0);
    return is_its_window ? window_refund(&found->state, cost, refunded) : RATION_OK;
}

static inline ration_status window_verify(const struct locked_shard *locked,
                                          const struct slot *slot)
{
    uint64_t max_count =
        slot->id[1] & (ID_EXTENDED | ID_FORMER) ? RATION_MAX_QUOTA : RATION_MAX_COUNT;
    return slot->value <= max_count ? RATION_OK : report_bad_count(locked);
}

static const struct kind_methods window_kind = {.judge = window_judge,
                                                .charge = window_charge,
                                                .refund = window_refund,
                                                .refund_receipt = window_refund_receipt,
                                                .verify = window_verify};

#endif
