/* The sliding log: each hit's time, with a running total of costs so that any span's sum is one
 * subtraction. Hits are in order of time, and those in the future are waiters' bookings. The slot's
 * value is a ring of them or, as for most keys, a single hit. It expires with the last hit, under
 * the period that that was taken with. */
#ifndef RATION_KINDS_LOG_H
#define RATION_KINDS_LOG_H

#include "store/local/kinds/kind.h"

struct hit {
    int64_t at_us;
    uint64_t total; /* of this hit's cost and all before it; it may wrap */
};

extern const struct kind_methods log_kind;

/* Whether hits that were folded for want of log space still count. */
bool log_is_folded(const struct state *state);

/* Makes a log whose chunk is lost count as used up. */
void log_salvage(struct slot *slot);

static inline struct hit *hit_at(const struct ring *ring, size_t index)
{
    return (struct hit *)(ring->header + 1) + ring_index(ring, index);
}

/* Hits that one take drops in passing. More are searched for. */
#define FEW_LAPSED 8

/* Judges and charges a take of now in one pass. False, with nothing changed, unless it is accepted
 * and its hit is one more in a ring that suits it. */
HOT bool log_append(const struct state *state, int64_t cost, struct verdict *after)
{
    const struct locked_shard *locked = state->locked;
    struct slot *slot = state->slot;
    int64_t now_us = locked->now_us;
    int64_t period_us = state->rule->period_us;
    struct ring ring;
    if (!state_is_live(state) || slot->value % 2 != 0 || slot->expires_at_us > now_us + period_us ||
        ring_open(locked, slot, sizeof(struct hit), &ring) != RATION_OK || ring.count == 0)
        return false;
    const struct hit *last = hit_at(&ring, ring.count - 1);
    const struct hit *first = hit_at(&ring, 0);
    if (last->at_us >= now_us || last->at_us <= now_us - period_us)
        return false;
    uint64_t base = ring.header->base;
    size_t lapsed = 0;
    for (; first->at_us <= now_us - period_us; first = hit_at(&ring, lapsed)) {
        base = first->total;
        if (++lapsed > FEW_LAPSED)
            return false;
    }
    uint64_t used = last->total - base;
    if (used > (uint64_t)(state->rule->limit - cost) || first->at_us > now_us ||
        ring.count == ring.capacity || (ring.count + 1) * RING_SHRINK_RATIO <= ring.capacity)
        return false;

    /* No one looks at the entry after the last. */
    *hit_at(&ring, ring.count) = (struct hit){now_us, last->total + (uint64_t)cost};
    shard_write(locked, &ring.header->base, base);
    ring_keep(locked, &ring, lapsed, ring.count + 1);
    shard_write(locked, &slot->expires_at_us, (uint64_t)(now_us + period_us));
    shard_commit(locked);
    *after = (struct verdict){.used = (int64_t)used + cost,
                              .reset_in_us = period_us,
                              .more_in_us = first->at_us + period_us - now_us};
    return true;
}

#endif
