/* Leases in their slot: a list of receipts, each of which holds its cost for as long as it is good.
 * The slot expires with the last of them. An operation reads the whole list. */
#include "store/local/kinds/kinds.h"

/* The leases that are held at some time. */
struct holders {
    int64_t used;
    int64_t first_end_us, last_end_us; /* that time, if there are none */
};

static struct holders holders_at(const struct ring *ring, int64_t time_us)
{
    struct holders holders = {.first_end_us = INT64_MAX, .last_end_us = time_us};
    for (size_t i = 0; i < ring->count; i++) {
        const struct kept_receipt *lease = receipt_at(ring, i);
        if (lease->until_us <= time_us)
            continue;
        holders.used += lease->cost & RATION_MAX_COUNT; /* A damaged cost must not overflow. */
        holders.first_end_us = least(holders.first_end_us, lease->until_us);
        holders.last_end_us = most(holders.last_end_us, lease->until_us);
    }
    holders.last_end_us = least(holders.last_end_us, 2 * CLOCK_END_US);
    holders.first_end_us = least(holders.first_end_us, holders.last_end_us);
    return holders;
}

/* The first time when no more than `bearable` is held. Extending leaves the list in no order of its
 * ends, so this searches the times. It is nearly always the first end, which is tried first. */
static int64_t fits_at_us(const struct ring *ring, struct holders now, int64_t bearable)
{
    int64_t early_us = now.first_end_us;
    int64_t late_us = now.last_end_us;
    for (int64_t tried_us = early_us; early_us < late_us;
         tried_us = early_us + (late_us - early_us) / 2) {
        if (holders_at(ring, tried_us).used <= bearable)
            late_us = tried_us;
        else
            early_us = tried_us + 1;
    }
    return late_us;
}

static ration_status lease_judge(const struct state *state, int64_t cost, bool figures,
                                 struct verdict *verdict)
{
    (void)figures;
    *verdict = (struct verdict){0};
    if (!state_is_live(state))
        return RATION_OK;
    struct ring ring;
    TRY(receipts_open(state, &ring));
    int64_t now_us = state->locked->now_us;
    int64_t bearable = state->rule->limit - cost;
    struct holders holders = holders_at(&ring, now_us);
    *verdict = (struct verdict){
        .wait_us = holders.used > bearable ? fits_at_us(&ring, holders, bearable) - now_us : 0,
        .used = holders.used,
        .reset_in_us = holders.last_end_us - now_us,
        .more_in_us = holders.first_end_us - now_us,
    };
    return RATION_OK;
}

static ration_status lease_reserve(struct state *state, struct charge charge)
{
    (void)charge;
    return receipts_reserve(state);
}

/* `after` still holds what judging found, since a lease is never booked ahead. */
static ration_status lease_charge(struct state *state, struct charge charge, struct verdict *after)
{
    int64_t lease_us = state->rule->period_us;
    struct kept_receipt lease = {.issued_at_us = charge.at_us,
                                 .nonce = charge.nonce,
                                 .moment_us = charge.at_us,
                                 .until_us = charge.at_us + lease_us,
                                 .cost = charge.cost};
    TRY(receipts_add(state, lease));
    after->more_in_us = after->used > 0 ? least(after->more_in_us, lease_us) : lease_us;
    after->reset_in_us = most(after->reset_in_us, lease_us);
    after->used += charge.cost;
    return RATION_OK;
}

static ration_status lease_release(struct found_receipt *found, int64_t cost, bool *released)
{
    (void)cost;
    const struct state *state = &found->state;
    receipt_spend(found, 0);
    *released = true;
    if (found->paid.until_us == state->slot->expires_at_us) {
        slot_set_expiry(state->locked, state->slot,
                        holders_at(&found->ring, state->locked->now_us).last_end_us);
        shard_commit(state->locked);
    }
    return RATION_OK;
}

void lease_extend(const struct found_receipt *found)
{
    const struct locked_shard *locked = found->state.locked;
    struct kept_receipt *lease = receipt_at(&found->ring, found->index);
    int64_t until_us = most(lease->until_us, locked->now_us + found->state.rule->period_us);
    shard_write(locked, &lease->until_us, (uint64_t)until_us);
    slot_set_expiry(locked, found->state.slot, most(found->state.slot->expires_at_us, until_us));
    shard_commit(locked);
}

const struct kind_methods lease_kind = {.judge = lease_judge,
                                        .reserve = lease_reserve,
                                        .charge = lease_charge,
                                        .refund_receipt = lease_release,
                                        .verify = receipts_verify};
