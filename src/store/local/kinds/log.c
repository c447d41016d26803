#include "store/local/kinds/log.h"

#include "store/local/space/ring.h"
#include "store/local/space/room.h"

ration_status logs_judge(const struct place *place, const struct slot *slot,
                         const ration_rule *rule, int64_t cost, struct verdict *verdict,
                         ration_error *error)
{
    *verdict = (struct verdict){0};
    if (!slot_is_live(place, slot))
        return RATION_OK;
    struct ring ring;
    TRY(ring_open(place, slot, &ring, error));
    struct hit_log log = ring_as_log(&ring, slot);
    *verdict = log_judge(&log, rule, cost, place->now_us);
    return RATION_OK;
}

static bool starts_single(const struct place *place, const struct slot *slot, int64_t cost)
{
    return !slot_is_live(place, slot) && cost <= SINGLE_MAX_COST;
}

/* Opens the log's ring with room for one more hit, once the first `*lapsed` are dropped. */
static ration_status open_with_room(struct place *place, struct state_id id, struct slot **slot,
                                    const ration_rule *rule, struct ring *ring, size_t *lapsed,
                                    ration_error *error)
{
    TRY(ring_open_or_add(place, id, slot, ring, error));
    struct hit_log log = ring_as_log(ring, *slot);
    *lapsed = log_count_until(&log, place->now_us - rule->period_us);
    return ring_fit(place, *slot, ring, ring->count - *lapsed + 1, error);
}

ration_status logs_reserve(struct place *place, struct state_id id, const ration_rule *rule,
                           int64_t cost, ration_error *error)
{
    struct slot *slot = slot_find(place, id);
    if (starts_single(place, slot, cost))
        return slot != NULL ? slot_remove(place, slot, error) : RATION_OK;
    struct ring ring;
    size_t lapsed;
    return open_with_room(place, id, &slot, rule, &ring, &lapsed, error);
}

ration_status logs_charge(struct place *place, struct state_id id, struct slot *slot,
                          const ration_rule *rule, int64_t cost, int64_t at_us,
                          struct verdict *after, ration_error *error)
{
    after->used = cost;
    after->reset_in_us = rule->period_us;
    if (starts_single(place, slot, cost)) {
        if (slot != NULL)
            TRY(slot_remove(place, slot, error));
        TRY(slot_insert(place, id, &slot, error));
        slot_update(place, slot, at_us + rule->period_us, single_value(rule->period_us, cost));
        return RATION_OK;
    }

    struct ring ring;
    size_t lapsed;
    TRY(open_with_room(place, id, &slot, rule, &ring, &lapsed, error));
    struct hit_log log = ring_as_log(&ring, slot);
    size_t lapsed_by_then =
        at_us == place->now_us ? lapsed : log_count_until(&log, at_us - rule->period_us);
    after->used += log_cost(&log, lapsed_by_then, log.count);

    uint64_t total = log_total_before(&log, log.count) + (uint64_t)cost;
    bool joins_last = lapsed < log.count && log_hit(&log, log.count - 1).at_us == at_us;
    place_write(place, &ring.header->base, log_total_before(&log, lapsed));
    ring_keep(place, &ring, lapsed, log.count + !joins_last);
    struct hit *last = ring_entry(&ring, ring.count - 1);
    place_write(place, &last->at_us, (uint64_t)at_us);
    place_write(place, &last->total, total);
    slot_set_expiry(place, slot, at_us + rule->period_us);
    place_commit(place);
    return RATION_OK;
}

/* Takes `amount` off one hit, and drops the hit if that is all of it.
 *
 * This can touch more words than a journal holds, so it is made of steps that each leave a sound
 * log: the amount is handed on from hit to hit, which only makes it count for longer, until it
 * falls off the end. */
static void take_off(const struct place *place, struct slot *slot, struct ring *ring, size_t index,
                     int64_t amount, int64_t period_us)
{
    struct hit_log log = ring_as_log(ring, slot);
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
    ring_keep(place, ring, 0, ring->count - 1);
    slot_set_expiry(place, slot,
                    ring->count > 0 ? log_hit(&log, ring->count - 1).at_us + period_us : 0);
    place_commit(place);
}

ration_status logs_refund(const struct place *place, struct slot *slot, int64_t after_us,
                          int64_t until_us, int64_t cost, bool *refunded, ration_error *error)
{
    struct ring ring;
    TRY(ring_open(place, slot, &ring, error));
    if (ring.count == 0)
        return RATION_OK;
    struct hit_log log = ring_as_log(&ring, slot);
    int64_t period_us =
        least(slot->expires_at_us - log_hit(&log, log.count - 1).at_us, RATION_MAX_DURATION);
    size_t first = log_count_until(&log, most(after_us, place->now_us - period_us));
    for (size_t end = log_count_until(&log, until_us); end > first && cost > 0; end--) {
        int64_t paid = log_cost(&log, end - 1, end);
        int64_t amount = least(paid, cost);
        if (ring.header != NULL)
            take_off(place, slot, &ring, end - 1, amount, period_us);
        else
            slot_update(place, slot, amount < paid ? slot->expires_at_us : 0,
                        single_value(period_us, paid - amount));
        cost -= amount;
        *refunded |= amount > 0;
    }
    return slot_is_live(place, slot) ? RATION_OK : slot_remove(place, slot, error);
}
