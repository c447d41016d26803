#include "store/local/kinds/log.h"

#include "algorithm/log.h"
#include "store/local/space/sweep.h"

/* ---- A hit by itself ------------------------------------------------------------------------- */

/* A cost of 0 stands for hits that are unknown or too many. They count as the whole limit.
 * A period of 0 marks hits that were folded into one: then only its rule can tell when that was. */
#define SINGLE_MAX_COST 4095

static uint64_t single_value(int64_t period_us, int64_t cost)
{
    return (uint64_t)period_us << 13 | (uint64_t)(cost <= SINGLE_MAX_COST ? cost : 0) << 1 | 1;
}

static struct hit single_hit(const struct slot *slot, const ration_rule *rule)
{
    int64_t period_us = (int64_t)(slot->value >> 13);
    if (period_us == 0)
        period_us = rule != NULL ? most(rule->period_us, 1) : 1;
    uint64_t cost = slot->value >> 1 & SINGLE_MAX_COST;
    return (struct hit){.at_us = slot->expires_at_us - period_us,
                        .total = cost != 0 ? cost : RATION_MAX_COUNT};
}

void log_slot_salvage(struct slot *slot)
{
    word_store(&slot->value, single_value(1, 0));
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* A single hit reads as a ring of one without a header. It then points into this struct, which is
 * therefore never copied. */
struct hits {
    struct ring ring;
    struct hit single;
};

HOT ration_status hits_open(const struct locked_shard *locked, const struct slot *slot,
                            const ration_rule *rule, struct hits *hits, ration_error *error)
{
    if (!is_plausible_time(slot->expires_at_us))
        return fail_bad_count(error);
    if (slot->value % 2 == 0)
        return ring_open(locked, slot, sizeof(struct hit), &hits->ring, error);
    hits->single = single_hit(slot, rule);
    hits->ring = (struct ring){.entries = (uint8_t *)&hits->single,
                               .width = sizeof(struct hit),
                               .capacity = 1,
                               .count = 1};
    return RATION_OK;
}

static struct hit_log as_log(const struct ring *ring, const struct slot *slot)
{
    return (struct hit_log){
        .hits = (const struct hit *)ring->entries,
        .capacity = ring->capacity,
        .head = ring->head,
        .count = ring->count,
        .base = ring->header != NULL ? ring->header->base : 0,
        .expires_at_us = slot->expires_at_us,
    };
}

static ration_status judge_at(const struct state *state, int64_t cost, int64_t time_us,
                              struct verdict *verdict, ration_error *error)
{
    *verdict = (struct verdict){0};
    if (!state_is_live(state))
        return RATION_OK;
    struct hits hits;
    TRY(hits_open(state->locked, state->slot, state->rule, &hits, error));
    struct hit_log log = as_log(&hits.ring, state->slot);
    *verdict = log_judge(&log, state->rule, cost, time_us);
    return RATION_OK;
}

ration_status log_slot_judge(const struct state *state, int64_t cost, bool figures,
                             struct verdict *verdict, ration_error *error)
{
    (void)figures;
    return judge_at(state, cost, state->locked->now_us, verdict, error);
}

static bool is_folded_single(const struct slot *slot)
{
    return slot->value % 2 == 1 && slot->value >> 13 == 0;
}

bool log_slot_is_folded(const struct state *state)
{
    struct hits hits;
    if (!state_is_live(state) ||
        hits_open(state->locked, state->slot, state->rule, &hits, NULL) != RATION_OK)
        return false;
    if (hits.ring.header == NULL)
        return is_folded_single(state->slot);
    int64_t folded_at_us = (int64_t)hits.ring.header->mark;
    return folded_at_us != 0 && folded_at_us > state->locked->now_us - state->rule->period_us;
}

ration_status log_slot_verify(const struct locked_shard *locked, const struct slot *slot,
                              ration_error *error)
{
    struct hits hits;
    TRY(hits_open(locked, slot, NULL, &hits, error));
    struct hit_log log = as_log(&hits.ring, slot);
    int64_t previous_us = 0;
    for (size_t i = 0; i < log.count; i++) {
        int64_t at_us = log_hit(&log, i).at_us;
        if (at_us < previous_us || at_us >= slot->expires_at_us ||
            log_cost(&log, i, i + 1) > 4 * RATION_MAX_COUNT)
            return fail_damaged(error, "a key's log is out of order");
        previous_us = at_us;
    }
    return RATION_OK;
}

/* ---- Charging -------------------------------------------------------------------------------- */

static bool starts_single(const struct state *state, int64_t cost)
{
    return !state_is_live(state) && cost <= SINGLE_MAX_COST;
}

/* Opens the log with room for one more hit, once the first `*lapsed` are dropped. Without log space
 * a charge goes on without that room if the log has a hit to join. */
static ration_status open_with_room(struct state *state, struct charge charge, struct hits *hits,
                                    size_t *lapsed, ration_error *error)
{
    struct ring *ring = &hits->ring;
    *lapsed = 0;
    if (!state_is_live(state))
        return ring_start(state->locked, state->id, &state->slot, sizeof(struct hit), 1, ring,
                          error);
    TRY(hits_open(state->locked, state->slot, state->rule, hits, error));
    struct hit_log log = as_log(ring, state->slot);
    *lapsed = log_count_until(&log, state->locked->now_us - state->rule->period_us);
    if (charge.no_log_space)
        return RATION_OK;
    bool was_folded = is_folded_single(state->slot);
    TRY(ring_fit(state->locked, state->slot, ring, ring->count - *lapsed + 1, error));
    if (was_folded)
        ring->header->mark = (uint64_t)hits->single.at_us;
    return RATION_OK;
}

ration_status log_slot_reserve(struct state *state, struct charge charge, ration_error *error)
{
    if (charge.cost == 0)
        return RATION_OK;
    if (starts_single(state, charge.cost))
        return state->slot != NULL && slot_chunk(state->slot) != 0
                   ? slot_remove(state->locked, state->slot, error)
                   : RATION_OK;
    struct hits hits;
    size_t lapsed;
    bool can_fold = charge.no_log_space && state_is_live(state);
    charge.no_log_space = false;
    ration_status status = open_with_room(state, charge, &hits, &lapsed, error);
    return status == RATION_FULL && can_fold ? RATION_OK : status;
}

/* Where there is no room for another hit, the last one moves to the new one's time and takes on its
 * cost. It then counts for longer than it should, never for less. */
static ration_status add_hit(struct state *state, struct charge charge, struct hits *hits,
                             ration_error *error)
{
    const struct locked_shard *locked = state->locked;
    struct ring *ring = &hits->ring;
    size_t lapsed;
    TRY(open_with_room(state, charge, hits, &lapsed, error));
    struct hit_log log = as_log(ring, state->slot);
    bool has_last = lapsed < log.count;
    int64_t last_us = has_last ? log_hit(&log, log.count - 1).at_us : 0;
    int64_t joint_cost = charge.cost + (has_last ? log_cost(&log, log.count - 1, log.count) : 0);
    int64_t at_us = most(charge.at_us, last_us);
    int64_t expires_at_us = at_us + state->rule->period_us;
    if (ring->header == NULL) {
        bool folds = has_last && (last_us != at_us || joint_cost > SINGLE_MAX_COST ||
                                  is_folded_single(state->slot));
        return state_store(state, expires_at_us,
                           single_value(folds ? 0 : state->rule->period_us, joint_cost), error);
    }

    bool joins = has_last && (log.count - lapsed == ring->capacity ||
                              (last_us == at_us && joint_cost <= RATION_MAX_COUNT));
    uint64_t total = log_total_before(&log, log.count - joins) +
                     (uint64_t)(joins ? least(joint_cost, RATION_MAX_COUNT) : charge.cost);
    before_expiry_moves(state, expires_at_us);
    if (joins && last_us != at_us)
        word_store(&ring->header->mark, (uint64_t)at_us);
    shard_write(locked, &ring->header->base, log_total_before(&log, lapsed));
    ring_keep(locked, ring, lapsed, log.count + !joins);
    struct hit *last = ring_entry(ring, ring->count - 1);
    shard_write(locked, &last->at_us, (uint64_t)at_us);
    shard_write(locked, &last->total, total);
    slot_set_expiry(locked, state->slot, expires_at_us);
    shard_commit(locked);
    return RATION_OK;
}

static ration_status add_single(struct state *state, struct charge charge, ration_error *error)
{
    TRY(log_slot_reserve(state, charge, error));
    state->slot = slot_find(state->locked, state->id);
    int64_t period_us = state->rule->period_us;
    return state_store(state, charge.at_us + period_us, single_value(period_us, charge.cost),
                       error);
}

ration_status log_slot_charge(struct state *state, struct charge charge, struct verdict *after,
                              ration_error *error)
{
    struct hits hits;
    hits.ring.header = NULL;
    if (charge.cost != 0)
        TRY(starts_single(state, charge.cost) ? add_single(state, charge, error)
                                              : add_hit(state, charge, &hits, error));
    int64_t wait_us = after->wait_us;
    if (hits.ring.header != NULL) {
        struct hit_log log = as_log(&hits.ring, state->slot);
        *after = log_judge(&log, state->rule, 0, charge.at_us);
    } else {
        TRY(judge_at(state, 0, charge.at_us, after, error));
    }
    after->wait_us = wait_us;
    return RATION_OK;
}

/* A forced hit goes behind any bookings, so its moment can be later than the take's. */
void log_slot_note(const struct state *state, int64_t expired_at_us, struct kept_receipt *receipt)
{
    (void)expired_at_us;
    if (receipt->cost != 0)
        receipt->moment_us = receipt->until_us - state->rule->period_us;
}

/* ---- Refunding ------------------------------------------------------------------------------- */

/* Takes `amount` off one hit, and drops the hit if that is all of it.
 *
 * This can touch more words than a journal holds, so it is made of steps that each leave a sound
 * log: the amount is handed on from hit to hit, which only makes it count for longer, until it
 * falls off the end. */
static void take_off(const struct locked_shard *locked, struct slot *slot, struct ring *ring,
                     size_t index, int64_t amount, int64_t period_us)
{
    struct hit_log log = as_log(ring, slot);
    bool whole = log_cost(&log, index, index + 1) == amount;
    struct hit *own = ring_entry(ring, index);
    while (++index < ring->count) {
        struct hit *next = ring_entry(ring, index);
        if (whole)
            word_store(&own->at_us, (uint64_t)next->at_us);
        word_store(&own->total, (whole ? next->total : own->total) - (uint64_t)amount);
        own = next;
    }
    if (!whole) {
        word_store(&own->total, own->total - (uint64_t)amount);
        return;
    }
    ring_keep(locked, ring, 0, ring->count - 1);
    slot_set_expiry(locked, slot,
                    ring->count > 0 ? log_hit(&log, ring->count - 1).at_us + period_us : 0);
    shard_commit(locked);
}

/* Takes up to `cost` off the newest hits that are later than `after_us`, and no later than
 * `until_us`. */
static ration_status refund_between(const struct state *state, int64_t after_us, int64_t until_us,
                                    int64_t cost, bool *refunded, ration_error *error)
{
    const struct locked_shard *locked = state->locked;
    struct slot *slot = state->slot;
    struct hits hits;
    TRY(hits_open(locked, slot, state->rule, &hits, error));
    if (hits.ring.count == 0)
        return RATION_OK;
    struct hit_log log = as_log(&hits.ring, slot);
    int64_t period_us =
        least(slot->expires_at_us - log_hit(&log, log.count - 1).at_us, RATION_MAX_DURATION);
    size_t first = log_count_until(&log, most(after_us, locked->now_us - period_us));
    for (size_t end = log_count_until(&log, until_us); end > first && cost > 0; end--) {
        int64_t paid = log_cost(&log, end - 1, end);
        int64_t amount = least(paid, cost);
        if (hits.ring.header != NULL)
            take_off(locked, slot, &hits.ring, end - 1, amount, period_us);
        else if (paid <= SINGLE_MAX_COST)
            slot_update(locked, slot, amount < paid ? slot->expires_at_us : 0,
                        single_value(is_folded_single(slot) ? 0 : period_us, paid - amount));
        else
            break;
        cost -= amount;
        *refunded |= amount > 0;
    }
    return slot_is_live(locked, slot) ? RATION_OK : slot_remove(locked, slot, error);
}

/* Not the hits after now: they are the bookings of waiters who are still going to pass. */
ration_status log_slot_refund(struct state *state, int64_t cost, bool *refunded,
                              ration_error *error)
{
    return refund_between(state, -1, state->locked->now_us, cost, refunded, error);
}

ration_status log_slot_refund_receipt(struct state *state, struct found_receipt *found,
                                      int64_t cost, bool *refunded, ration_error *error)
{
    int64_t moment_us = found->paid.moment_us;
    receipt_list_spend(found, 0);
    return refund_between(state, moment_us - 1, moment_us, cost, refunded, error);
}
