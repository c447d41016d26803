/* A bucket in its slot: the expiry is when it is full, and the value is rate << 32 | spare. */
#ifndef RATION_KINDS_BUCKET_H
#define RATION_KINDS_BUCKET_H

#include "algorithm/bucket.h"
#include "store/local/kinds/kind.h"

HOT struct bucket bucket_in(const struct slot *slot)
{
    return (struct bucket){slot->expires_at_us, (uint32_t)(slot->value >> 32),
                           (uint32_t)slot->value};
}

HOT struct bucket bucket_of(const struct state *state)
{
    return state->slot != NULL ? bucket_in(state->slot) : (struct bucket){0};
}

HOT uint64_t bucket_value(struct bucket bucket)
{
    return (uint64_t)bucket.rate << 32 | bucket.spare;
}

HOT ration_status bucket_slot_verify(const struct locked_shard *locked, const struct slot *slot)
{
    struct bucket bucket = bucket_in(slot);
    if (UNLIKELY(bucket.spare >= bucket.rate || !is_plausible_time(bucket.full_at_us)))
        return report_bad_count(locked);
    return RATION_OK;
}

HOT ration_status bucket_slot_judge(const struct state *state, int64_t cost, bool figures,
                                    struct verdict *verdict)
{
    if (UNLIKELY(state_is_live(state)))
        TRY(bucket_slot_verify(state->locked, state->slot));
    struct bucket bucket = bucket_of(state);
    if (figures)
        *verdict = bucket_judge(bucket, state->rule, cost, state->locked->now_us);
    else
        verdict->wait_us = bucket_wait_us(bucket, state->rule, cost, state->locked->now_us);
    return RATION_OK;
}

HOT ration_status bucket_slot_charge(struct state *state, struct charge charge,
                                     struct verdict *after)
{
    if (charge.cost == 1 && LIKELY(!state_is_live(state))) {
        struct bucket bucket = bucket_charge_first(state->rule, charge.at_us, after);
        return state_store(state, bucket.full_at_us, bucket_value(bucket));
    }
    struct bucket bucket = bucket_charge(bucket_of(state), state->rule, charge.cost, charge.forced,
                                         charge.at_us, after);
    if (charge.cost == 0)
        return RATION_OK;
    return state_store(state, bucket.full_at_us, bucket_value(bucket));
}

/* A booking on a bucket that is full before its moment leaves a gap: another limit, or rounding,
 * has held it back. Its receipt then has the time when the bucket was full in place of its moment.
 */
static inline void bucket_slot_note(const struct state *state, int64_t expired_at_us,
                                    struct kept_receipt *receipt)
{
    int64_t now_us = state->locked->now_us;
    if (receipt->moment_us > now_us && expired_at_us <= receipt->moment_us && receipt->cost != 0) {
        receipt->moment_us = most(expired_at_us, now_us);
        receipt->nonce &= ~RECEIPT_NO_GAP;
    }
}

static inline void bucket_slot_lower(const struct state *state, debt amount, bool *refunded)
{
    struct bucket bucket = bucket_in(state->slot);
    debt owed = bucket_debt(bucket, state->locked->now_us);
    bucket = bucket_owing(owed > amount ? owed - amount : 0, bucket.rate, state->locked->now_us);
    *refunded |= amount > 0;
    slot_update(state->locked, state->slot, bucket.full_at_us, bucket_value(bucket));
}

static inline ration_status bucket_slot_refund(const struct state *state, int64_t cost,
                                               bool *refunded)
{
    bucket_slot_lower(state, product(cost, state->rule->period_us), refunded);
    return RATION_OK;
}

/* Whether waiters are booked, and some of them after this take. It cannot be undone yet: the room
 * that it left would be booked a second time at the queue's end. */
static inline bool bucket_is_queued_behind(const struct found_receipt *found)
{
    const ration_rule *rule = found->state.rule;
    struct bucket bucket = bucket_in(found->state.slot);
    return bucket.full_at_us > found->paid.until_us &&
           bucket_debt(bucket, found->state.locked->now_us) >
               product(rule_capacity(rule), rule->period_us);
}

static inline void bucket_repay(struct found_receipt *found, int64_t cost, bool *refunded)
{
    struct bucket bucket = bucket_in(found->state.slot);
    int64_t now_us = found->state.locked->now_us;
    /* Debts are repaid oldest first, so it cannot refund what has refilled already. */
    debt paid = product(cost, found->state.rule->period_us);
    debt unrepaid = product(found->paid.until_us - now_us, bucket.rate);
    debt worth = paid < unrepaid ? paid : unrepaid;
    /* The last booking takes with it the idle time that it left before its own moment. */
    if ((found->paid.nonce & RECEIPT_NO_GAP) == 0 && !found->settling &&
        bucket.full_at_us == found->paid.until_us) {
        debt owed = bucket_debt(bucket, now_us);
        debt before = product(most(found->paid.moment_us - now_us, 0), bucket.rate);
        worth = owed > before + worth ? owed - before : worth;
    }
    /* Later debts move up, and are repaid that much sooner. */
    receipt_spend(found, (int64_t)(worth / bucket.rate));
    bucket_slot_lower(&found->state, worth, refunded);
}

/* A booking in the middle of a queue is only cancelled, so that nobody can claim it. It is refunded
 * when those behind it have been, so the queue is gone once all its waiters are, in any order. */
static inline ration_status bucket_slot_refund_receipt(struct found_receipt *found, int64_t cost,
                                                       bool *refunded)
{
    if (!found->settling && bucket_is_queued_behind(found))
        word_store(&receipt_at(&found->ring, found->index)->nonce,
                   found->paid.nonce & RECEIPT_NO_GAP);
    else
        bucket_repay(found, cost, refunded);
    found->settling = false;
    while (state_is_live(&found->state) && receipt_find_last_cancelled(found) &&
           !bucket_is_queued_behind(found))
        bucket_repay(found, found->paid.cost, refunded);
    return RATION_OK;
}

static const struct kind_methods bucket_kind = {.judge = bucket_slot_judge,
                                                .charge = bucket_slot_charge,
                                                .note = bucket_slot_note,
                                                .refund = bucket_slot_refund,
                                                .refund_receipt = bucket_slot_refund_receipt,
                                                .verify = bucket_slot_verify};

#endif
