#include "store/local/kinds/log.h"

/* ---- Reading --------------------------------------------------------------------------------- */

/* In a single hit, a cost of 0 stands for hits that are unknown or too many. They count as the
 * whole limit. A period of 0 marks hits that were folded into one: then only its rule can tell when
 * that was. */
#define SINGLE_MAX_COST 4095
#define SINGLE_PERIOD_SHIFT 13

static uint64_t single_value(int64_t period_us, int64_t cost)
{
    uint64_t kept_cost = cost <= SINGLE_MAX_COST ? (uint64_t)cost : 0;
    return (uint64_t)period_us << SINGLE_PERIOD_SHIFT | kept_cost << 1 | 1;
}

static bool is_single(const struct slot *slot)
{
    return slot->value % 2 == 1;
}

void log_salvage(struct slot *slot)
{
    word_store(&slot->value, single_value(1, 0));
}

/* A single hit reads as a ring of one. That points into this struct, which is never copied. */
struct hits {
    struct ring ring;
    struct ring_header header;
    struct hit single;
};

HOT ration_status hits_open(const struct locked_shard *locked, const struct slot *slot,
                            int64_t rule_period_us, struct hits *hits)
{
    if (!is_plausible_time(slot->expires_at_us))
        return report_bad_count(locked);
    if (!is_single(slot))
        return ring_open(locked, slot, sizeof(struct hit), &hits->ring);
    int64_t period_us = (int64_t)(slot->value >> SINGLE_PERIOD_SHIFT);
    int64_t at_us = slot->expires_at_us - (period_us != 0 ? period_us : most(rule_period_us, 1));
    uint64_t cost = slot->value >> 1 & SINGLE_MAX_COST;
    *hits = (struct hits){.ring = {&hits->header, sizeof(struct hit), .capacity = 1, .count = 1},
                          .header = {.mark = period_us == 0 ? (uint64_t)most(at_us, 1) : 0},
                          .single = {at_us, cost != 0 ? cost : RATION_MAX_COUNT}};
    return RATION_OK;
}

/* A damaged time must not overflow the sums that it goes into. */
HOT int64_t time_of(const struct ring *log, size_t index)
{
    return hit_at(log, index)->at_us & INT64_MAX >> 2;
}

HOT uint64_t total_before(const struct ring *log, size_t index)
{
    return index == 0 ? log->header->base : hit_at(log, index - 1)->total;
}

/* The cost of the hits from `first` up to, but not including, `end`. */
HOT int64_t cost_between(const struct ring *log, size_t first, size_t end)
{
    return (int64_t)((total_before(log, end) - total_before(log, first)) & INT64_MAX >> 1);
}

enum measure { BY_TIME, BY_COST };

HOT bool is_past(const struct ring *log, size_t first, size_t index, enum measure by, int64_t bound)
{
    return (by == BY_TIME ? time_of(log, index) : cost_between(log, first, index + 1)) > bound;
}

/* The first hit from `first` on whose time, or whose cost together with those from `first` on, is
 * past the bound; else the count. Strides double and then halve, so the search takes time in
 * proportion to the logarithm of the answer, not of the log's length. */
HOT size_t first_past(const struct ring *log, size_t first, enum measure by, int64_t bound)
{
    size_t low = first;
    size_t high = first;
    for (size_t stride = 1; high < log->count && !is_past(log, first, high, by, bound);
         stride *= 2) {
        low = high + 1;
        high += stride;
    }
    for (high = smaller(high, log->count); low < high;) {
        size_t middle = (low + high) / 2;
        if (is_past(log, first, middle, by, bound))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* How many hits are at or before that time. */
static size_t count_until(const struct ring *log, int64_t time_us)
{
    return first_past(log, 0, BY_TIME, time_us);
}

/* Nobody passes before the last booking, so waiters keep their order. */
static ration_status judge_at(const struct state *state, int64_t cost, int64_t now_us,
                              struct verdict *verdict)
{
    *verdict = (struct verdict){0};
    if (state->slot == NULL || state->slot->expires_at_us <= most(now_us, state->locked->now_us))
        return RATION_OK;
    int64_t period_us = state->rule->period_us;
    struct hits hits;
    const struct ring *log = &hits.ring;
    TRY(hits_open(state->locked, state->slot, period_us, &hits));
    size_t first = first_past(log, 0, BY_TIME, now_us - period_us);
    if (first == log->count)
        return RATION_OK;
    int64_t used = cost_between(log, first, log->count);
    int64_t last_us = time_of(log, log->count - 1);
    /* Under a longer period than the hits were taken with, the log expires before they lapse. */
    int64_t empty_at_us = least(last_us + period_us, state->slot->expires_at_us);
    int64_t fits_at_us = last_us;
    if (used + cost > state->rule->limit) {
        size_t lapsing = first_past(log, first, BY_COST, used + cost - state->rule->limit - 1);
        fits_at_us =
            most(last_us, lapsing < log->count ? time_of(log, lapsing) + period_us : empty_at_us);
    }
    *verdict = (struct verdict){
        .wait_us = most(least(fits_at_us, empty_at_us) - now_us, 0),
        .used = used,
        .reset_in_us = most(empty_at_us - now_us, 0),
        .more_in_us = most(least(time_of(log, first) + period_us, empty_at_us) - now_us, 0)};
    return RATION_OK;
}

static ration_status log_judge(const struct state *state, int64_t cost, bool figures,
                               struct verdict *verdict)
{
    (void)figures;
    return judge_at(state, cost, state->locked->now_us, verdict);
}

bool log_is_folded(const struct state *state)
{
    int64_t period_us = state->rule->period_us;
    struct hits hits;
    if (!state_is_live(state) ||
        hits_open(state->locked, state->slot, period_us, &hits) != RATION_OK)
        return false;
    return (int64_t)hits.ring.header->mark > most(state->locked->now_us - period_us, 0);
}

static ration_status log_verify(const struct locked_shard *locked, const struct slot *slot)
{
    struct hits hits;
    const struct ring *log = &hits.ring;
    TRY(hits_open(locked, slot, 1, &hits));
    for (size_t i = 0; i < log->count; i++)
        if ((i > 0 && time_of(log, i) < time_of(log, i - 1)) ||
            time_of(log, i) >= slot->expires_at_us ||
            cost_between(log, i, i + 1) > 4 * RATION_MAX_COUNT)
            return report_damage(locked, "a key's log is out of order");
    return RATION_OK;
}

/* ---- Charging -------------------------------------------------------------------------------- */

static ration_status log_reserve(struct state *state, struct charge charge)
{
    if (charge.cost == 0)
        return RATION_OK;
    if (!state_is_live(state) && charge.cost > SINGLE_MAX_COST)
        return ring_start(state, sizeof(struct hit));
    if (!state_is_live(state)) {
        /* It starts again as a single hit. */
        if (state->slot != NULL && slot_chunk(state->slot) != 0) {
            TRY(slot_remove(state->locked, state->slot));
            state->slot = NULL;
        }
        return RATION_OK;
    }
    struct hits hits;
    const struct ring *log = &hits.ring;
    TRY(hits_open(state->locked, state->slot, state->rule->period_us, &hits));
    bool is_full = log->count == log->capacity &&
                   time_of(log, 0) > state->locked->now_us - state->rule->period_us;
    if (!is_full && !is_single(state->slot)) {
        ring_shrink(state, log);
        return RATION_OK;
    }
    ration_status status = ring_move(state, log, log->count + 1, NULL);
    return status == RATION_FULL && charge.no_log_space ? RATION_OK : status;
}

/* Where there is no room for another hit, the last one moves to the new one's time and takes on its
 * cost. It then counts for longer than it should, never for less. */
static ration_status add_hit(struct state *state, struct charge charge)
{
    const struct locked_shard *locked = state->locked;
    int64_t period_us = state->rule->period_us;
    if (!state_is_live(state))
        return state_store(state, charge.at_us + period_us, single_value(period_us, charge.cost));
    struct hits hits;
    struct ring *log = &hits.ring;
    TRY(hits_open(locked, state->slot, period_us, &hits));
    size_t lapsed = count_until(log, locked->now_us - period_us);
    bool has_last = lapsed < log->count;
    int64_t last_us = has_last ? time_of(log, log->count - 1) : 0;
    int64_t joint_cost =
        charge.cost + (has_last ? cost_between(log, log->count - 1, log->count) : 0);
    int64_t at_us = most(charge.at_us, last_us);
    if (is_single(state->slot)) {
        bool folds = has_last &&
                     (last_us != at_us || joint_cost > SINGLE_MAX_COST || log->header->mark != 0);
        return state_store(state, at_us + period_us,
                           single_value(folds ? 0 : period_us, joint_cost));
    }

    bool joins = has_last && (log->count - lapsed == log->capacity ||
                              (last_us == at_us && joint_cost <= RATION_MAX_COUNT));
    uint64_t total = total_before(log, log->count - joins) +
                     (uint64_t)(joins ? least(joint_cost, RATION_MAX_COUNT) : charge.cost);
    before_expiry_moves(state, at_us + period_us);
    if (joins && last_us != at_us)
        word_store(&log->header->mark, (uint64_t)at_us);
    shard_write(locked, &log->header->base, total_before(log, lapsed));
    ring_keep(locked, log, lapsed, log->count + !joins);
    struct hit *last = hit_at(log, log->count - 1);
    shard_write(locked, &last->at_us, (uint64_t)at_us);
    shard_write(locked, &last->total, total);
    slot_set_expiry(locked, state->slot, at_us + period_us);
    shard_commit(locked);
    return RATION_OK;
}

static ration_status log_charge(struct state *state, struct charge charge, struct verdict *after)
{
    int64_t wait_us = after->wait_us;
    if (charge.cost != 0)
        TRY(add_hit(state, charge));
    TRY(judge_at(state, 0, charge.at_us, after));
    after->wait_us = wait_us;
    return RATION_OK;
}

/* A forced hit goes behind any bookings, so its moment can be later than the take's. */
static void log_note(const struct state *state, int64_t expired_at_us, struct kept_receipt *receipt)
{
    (void)expired_at_us;
    if (receipt->cost != 0)
        receipt->moment_us = receipt->until_us - state->rule->period_us;
}

/* ---- Refunding, in time that grows with the hits after those refunded ------------------------ */

/* Takes `amount` off one hit, and drops the hit if that is all of it.
 *
 * This can touch more words than a journal holds, so it is made of steps that each leave a sound
 * log: the amount is handed on from hit to hit, which only makes it count for longer, until it
 * falls off the end. */
static void take_off(const struct state *state, struct ring *log, size_t index, int64_t amount,
                     int64_t period_us)
{
    bool whole = cost_between(log, index, index + 1) == amount;
    struct hit *own = hit_at(log, index);
    while (++index < log->count) {
        struct hit *next = hit_at(log, index);
        if (whole)
            word_store(&own->at_us, (uint64_t)next->at_us);
        word_store(&own->total, (whole ? next->total : own->total) - (uint64_t)amount);
        own = next;
    }
    if (!whole) {
        word_store(&own->total, own->total - (uint64_t)amount);
        return;
    }
    ring_keep(state->locked, log, 0, log->count - 1);
    slot_set_expiry(state->locked, state->slot,
                    log->count > 0 ? time_of(log, log->count - 1) + period_us : 0);
    shard_commit(state->locked);
}

/* Takes up to `cost` off the newest hits that are later than `after_us`, and no later than
 * `until_us`. */
static ration_status refund_between(const struct state *state, int64_t after_us, int64_t until_us,
                                    int64_t cost, bool *refunded)
{
    const struct locked_shard *locked = state->locked;
    struct slot *slot = state->slot;
    struct hits hits;
    struct ring *log = &hits.ring;
    TRY(hits_open(locked, slot, state->rule->period_us, &hits));
    if (log->count == 0)
        return RATION_OK;
    int64_t period_us =
        least(slot->expires_at_us - time_of(log, log->count - 1), RATION_MAX_DURATION);
    size_t first = count_until(log, most(after_us, locked->now_us - period_us));
    for (size_t end = count_until(log, until_us); end > first && cost > 0; end--) {
        int64_t paid = cost_between(log, end - 1, end);
        int64_t amount = least(paid, cost);
        if (!is_single(slot))
            take_off(state, log, end - 1, amount, period_us);
        else if (paid <= SINGLE_MAX_COST)
            slot_update(locked, slot, amount < paid ? slot->expires_at_us : 0,
                        single_value(log->header->mark != 0 ? 0 : period_us, paid - amount));
        else
            break;
        cost -= amount;
        *refunded |= amount > 0;
    }
    return state_is_live(state) ? RATION_OK : slot_remove(locked, slot);
}

/* Not the hits after now: they are the bookings of waiters who are still going to pass. */
static ration_status log_refund(const struct state *state, int64_t cost, bool *refunded)
{
    return refund_between(state, -1, state->locked->now_us, cost, refunded);
}

static ration_status log_refund_receipt(struct found_receipt *found, int64_t cost, bool *refunded)
{
    int64_t moment_us = found->paid.moment_us;
    receipt_spend(found, 0);
    return refund_between(&found->state, moment_us - 1, moment_us, cost, refunded);
}

const struct kind_methods log_kind = {.judge = log_judge,
                                      .reserve = log_reserve,
                                      .charge = log_charge,
                                      .note = log_note,
                                      .refund = log_refund,
                                      .refund_receipt = log_refund_receipt,
                                      .verify = log_verify};
