/* A sliding log in its slot: the value is a ring of hits or, as for most keys, a single hit. */
#ifndef RATION_KINDS_LOG_H
#define RATION_KINDS_LOG_H

#include "algorithm/log.h"
#include "store/local/kinds/kind.h"

ration_status log_slot_judge(const struct state *state, int64_t cost, bool figures,
                             struct verdict *verdict, ration_error *error);
ration_status log_slot_reserve(struct state *state, struct charge charge, ration_error *error);
ration_status log_slot_charge(struct state *state, struct charge charge, struct verdict *after,
                              ration_error *error);
void log_slot_note(const struct state *state, int64_t expired_at_us, struct kept_receipt *receipt);

/* Hits that one take drops in passing. More are searched for. */
#define FEW_LAPSED 8

/* Judges and charges a take of now in one pass. False, with nothing changed, unless it is accepted
 * and its hit is one more in a ring that suits it. */
HOT bool log_slot_append(const struct state *state, int64_t cost, struct verdict *after)
{
    const struct locked_shard *locked = state->locked;
    struct slot *slot = state->slot;
    int64_t now_us = locked->now_us;
    int64_t period_us = state->rule->period_us;
    struct ring ring;
    if (!state_is_live(state) || slot->value % 2 != 0 || slot->expires_at_us > now_us + period_us ||
        ring_open(locked, slot, sizeof(struct hit), &ring, NULL) != RATION_OK || ring.count == 0)
        return false;
    const struct hit *last = ring_entry(&ring, ring.count - 1);
    const struct hit *first = ring_entry(&ring, 0);
    if (last->at_us >= now_us || last->at_us <= now_us - period_us)
        return false;
    uint64_t base = ring.header->base;
    size_t lapsed = 0;
    for (; first->at_us <= now_us - period_us; first = ring_entry(&ring, lapsed)) {
        base = first->total;
        if (++lapsed > FEW_LAPSED)
            return false;
    }
    uint64_t used = last->total - base;
    if (used > (uint64_t)(state->rule->limit - cost) || first->at_us > now_us ||
        ring.count == ring.capacity || (ring.count + 1) * RING_SHRINK_RATIO <= ring.capacity)
        return false;

    /* No one looks at the entry after the last. */
    *(struct hit *)ring_entry(&ring, ring.count) =
        (struct hit){now_us, last->total + (uint64_t)cost};
    shard_write(locked, &ring.header->base, base);
    ring_keep(locked, &ring, lapsed, ring.count + 1);
    shard_write(locked, &slot->expires_at_us, (uint64_t)(now_us + period_us));
    shard_commit(locked);
    *after = (struct verdict){.used = (int64_t)used + cost,
                              .reset_in_us = period_us,
                              .more_in_us = first->at_us + period_us - now_us};
    return true;
}

/* Whether hits that were folded for want of log space still count. */
bool log_slot_is_folded(const struct state *state);

/* These two take time in proportion to the hits after the ones that they refund. */
ration_status log_slot_refund(struct state *state, int64_t cost, bool *refunded,
                              ration_error *error);
ration_status log_slot_refund_receipt(struct state *state, struct found_receipt *found,
                                      int64_t cost, bool *refunded, ration_error *error);

ration_status log_slot_verify(const struct locked_shard *locked, const struct slot *slot,
                              ration_error *error);
void log_slot_salvage(struct slot *slot);

#endif
