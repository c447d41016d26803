/* What a kind of state has to offer: this is where an algorithm meets its slot. Each kind is a file
 * of this folder, and a row in kinds.h. Every function needs the shard's lock. */
#ifndef RATION_KIND_H
#define RATION_KIND_H

#include "store/local/kinds/receipt_list.h"

/* What a take pays to one limit. */
struct charge {
    int64_t cost;
    int64_t at_us;     /* now, or the moment that a waiter has booked */
    uint64_t nonce;    /* of its receipt, or 0 */
    bool forced;       /* so it need not fit */
    bool no_log_space; /* there is no log space to be had, so err towards refusing instead */
};

struct kind_methods {
    /* Whether the state is itself a list of receipts, and so has none beside it. */
    bool is_receipt_list;

    /* Says how long `cost` has to wait. Without `figures` it may leave the rest unwritten. */
    ration_status (*judge)(const struct state *state, int64_t cost, bool figures,
                           struct verdict *verdict, ration_error *error);
    /* Gets the log space that `charge` will need, and changes nothing that counts. NULL if the
     * state fits a slot. It may move slots. */
    ration_status (*reserve)(struct state *state, struct charge charge, ration_error *error);
    /* Writes the figures as of the charge's moment, and leaves the wait. A missing slot has been
     * granted room. After a failure nothing that counts has changed. */
    ration_status (*charge)(struct state *state, struct charge charge, struct verdict *after,
                            ration_error *error);

    /* Adjusts the receipt of the charge just made, before which the state was to expire at
     * `expired_at_us`. NULL if there is nothing to adjust. */
    void (*note)(const struct state *state, int64_t expired_at_us, struct kept_receipt *receipt);

    /* The state of these two is live. Each sets `*refunded` if it lowers anything. The second
     * spends a good receipt, and refunds `cost` of what that paid. NULL if only a receipt can. */
    ration_status (*refund)(struct state *state, int64_t cost, bool *refunded, ration_error *error);
    ration_status (*refund_receipt)(struct state *state, struct found_receipt *found, int64_t cost,
                                    bool *refunded, ration_error *error);

    /* Checks all that the functions above take for granted of a slot. */
    ration_status (*verify)(const struct locked_shard *locked, const struct slot *slot,
                            ration_error *error);
    /* Makes a slot whose chunk is lost count as used up. NULL if it can only be dropped. */
    void (*salvage)(struct slot *slot);
};

#define fail_bad_count(error) fail_damaged(error, "a key's count is not valid; clear the key")

HOT bool is_plausible_time(int64_t time_us)
{
    return (uint64_t)time_us <= 2 * CLOCK_END_US;
}

/* An expiry that moves earlier lets the state lapse and start again while receipts for the old one
 * still look good, so it voids them first. */
HOT void before_expiry_moves(const struct state *state, int64_t expires_at_us)
{
    if (UNLIKELY(state->slot != NULL && expires_at_us < state->slot->expires_at_us))
        receipt_list_void(locked_copy(state->locked), state->id);
}

/* Writes a charged state that fits a slot, and adds the slot if it has none. */
HOT ration_status state_store(struct state *state, int64_t expires_at_us, uint64_t value,
                              ration_error *error)
{
    before_expiry_moves(state, expires_at_us);
    if (UNLIKELY(state->slot == NULL))
        return slot_insert(state->locked, state->id, expires_at_us, value, &state->slot, error);
    if (expires_at_us > state->slot->expires_at_us && LIKELY(value == state->slot->value)) {
        /* So it is for a client that has been idle, and one word needs no journal. */
        word_store(&state->slot->expires_at_us, (uint64_t)expires_at_us);
        return RATION_OK;
    }
    slot_update(state->locked, state->slot, expires_at_us, value);
    return RATION_OK;
}

#endif
