/* What a kind of state has to offer, and the receipts that any may have. Each kind is a file of
 * this folder, and a row in kinds.h. Every function needs the shard's lock. */
#ifndef RATION_KIND_H
#define RATION_KIND_H

#include "store/local/space/ring.h"

/* What a take pays to one limit. */
struct charge {
    int64_t cost;
    int64_t at_us;     /* now, or the moment that a waiter has booked */
    uint64_t nonce;    /* of its receipt, or 0 */
    bool forced;       /* so it need not fit */
    bool no_log_space; /* there is no more to be had, so err towards refusing instead */
};

/* One receipt of a state. It is good for as long as no slot moves. */
struct found_receipt {
    struct state state, list;
    struct ring ring;
    size_t index;
    struct kept_receipt paid; /* as it was found; until_us is 0 if it is not kept */
    bool settling;            /* the caller sets this if its take stands, at a lower cost */
};

struct kind_methods {
    /* Says how long `cost` has to wait. Without `figures` it may leave the rest unwritten. It also
     * checks what the methods below take for granted. */
    ration_status (*judge)(const struct state *state, int64_t cost, bool figures,
                           struct verdict *verdict);
    /* Gets the log space that `charge` will need, and changes nothing that counts. NULL if the
     * state fits a slot. It may move slots, and keeps the state's own up to date. */
    ration_status (*reserve)(struct state *state, struct charge charge);
    /* Writes the figures as of the charge's moment, and leaves the wait. A missing slot has been
     * granted room. After a failure nothing that counts has changed. */
    ration_status (*charge)(struct state *state, struct charge charge, struct verdict *after);
    /* Adjusts the receipt of the charge just made, before which the state was to expire at
     * `expired_at_us`. NULL if there is nothing to adjust. */
    void (*note)(const struct state *state, int64_t expired_at_us, struct kept_receipt *receipt);

    /* The state of these two is live. Each sets `*refunded` if it lowers anything. The first is
     * NULL if only a receipt can. The second spends a good receipt, and refunds `cost` of it. */
    ration_status (*refund)(const struct state *state, int64_t cost, bool *refunded);
    ration_status (*refund_receipt)(struct found_receipt *found, int64_t cost, bool *refunded);

    /* Checks all of a slot, without its rule. */
    ration_status (*verify)(const struct locked_shard *locked, const struct slot *slot);
};

HOT ration_status report_bad_count(const struct locked_shard *locked)
{
    return report_damage(locked, "a key's count is not valid; clear the key");
}

HOT bool is_plausible_time(int64_t time_us)
{
    return (uint64_t)time_us <= 2 * CLOCK_END_US;
}

/* ---- A list of receipts: receipts.c ---------------------------------------------------------- */

/* Every nonce is drawn with this bit. A kept one lacks it if its booking followed a gap in a
 * bucket. Cancelling a receipt clears all its other bits. */
#define RECEIPT_NO_GAP UINT64_C(1)

HOT ration_status receipts_open(const struct state *list, struct ring *ring)
{
    return ring_open(list->locked, list->slot, sizeof(struct kept_receipt), ring);
}

static inline struct kept_receipt *receipt_at(const struct ring *ring, size_t index)
{
    return (struct kept_receipt *)(ring->header + 1) + ring_index(ring, index);
}

/* Makes room for the one receipt that receipts_add() then adds. It may move slots, and a missing
 * one has been granted room. */
ration_status receipts_reserve(struct state *list);
ration_status receipts_add(const struct state *list, struct kept_receipt receipt);

/* Spends all the receipts of the state with this id. No slot moves. */
void receipts_void(struct locked_shard locked, struct state_id id);

ration_status receipts_verify(const struct locked_shard *locked, const struct slot *slot);

ration_status receipt_find(struct state state, struct receipt receipt, struct found_receipt *found);

/* Spends the receipt, and makes those issued after it expire `sooner_us` earlier. This comes before
 * the refund, so that a kill in between cannot refund it twice. */
void receipt_spend(struct found_receipt *found, int64_t sooner_us);

/* Moves `found` to the last good receipt of its list, and tells whether that was cancelled. */
bool receipt_find_last_cancelled(struct found_receipt *found);

/* ---- Writing a state ------------------------------------------------------------------------- */

/* An expiry that moves earlier lets the state lapse and start again while receipts for the old one
 * still look good, so it voids them first. */
HOT void before_expiry_moves(const struct state *state, int64_t expires_at_us)
{
    if (UNLIKELY(expires_at_us < state->slot->expires_at_us))
        receipts_void(locked_copy(state->locked), state->id);
}

/* Writes a charged state that fits a slot, and adds the slot if it has none. */
HOT ration_status state_store(struct state *state, int64_t expires_at_us, uint64_t value)
{
    if (UNLIKELY(state->slot == NULL))
        return state_insert(state, expires_at_us, value);
    before_expiry_moves(state, expires_at_us);
    /* So it is for a client that has been idle, and one word needs no journal. */
    if (expires_at_us > state->slot->expires_at_us && LIKELY(value == state->slot->value))
        word_store(&state->slot->expires_at_us, (uint64_t)expires_at_us);
    else
        slot_update(state->locked, state->slot, expires_at_us, value);
    return RATION_OK;
}

#endif
