/* A ring of receipts, in the order of their issue. `id` names the list's own slot.
 *
 * A receipt is good while its take still counts, and only then can it be refunded. Under a rule
 * with a unit it is kept for longer, so that a take that has lapsed can still be settled upwards.
 */
#ifndef RATION_RECEIPT_LIST_H
#define RATION_RECEIPT_LIST_H

#include "store/local/kinds/state.h"
#include "store/local/space/ring.h"

/* Every nonce is drawn with this bit. A kept one lacks it if its booking followed a gap in a
 * bucket. Cancelling a receipt clears all its other bits. */
#define RECEIPT_NO_GAP UINT64_C(1)

static inline bool receipt_follows_a_gap(const struct kept_receipt *receipt)
{
    return (receipt->nonce & RECEIPT_NO_GAP) == 0;
}

static inline bool receipt_is_cancelled(const struct kept_receipt *receipt)
{
    return receipt->nonce <= RECEIPT_NO_GAP;
}

static inline bool receipt_is_good(const struct locked_shard *locked,
                                   const struct kept_receipt *receipt)
{
    return receipt->until_us > locked->now_us;
}

ration_status receipt_list_open(const struct locked_shard *locked, const struct slot *slot,
                                struct ring *ring, ration_error *error);

/* Makes room for one more receipt, so that receipt_list_add() needs no more. Either may move slots,
 * and needs room for the list's slot if that is missing. */
ration_status receipt_list_reserve(const struct state *state, struct state_id id,
                                   ration_error *error);
ration_status receipt_list_add(const struct state *state, struct state_id id,
                               struct kept_receipt receipt, ration_error *error);

/* Spends all the receipts of the state with this id. No slot moves. */
void receipt_list_void(struct locked_shard locked, struct state_id state_id);

/* One receipt of a list. It is good for as long as no slot moves. */
struct found_receipt {
    const struct state *state;
    struct slot *slot;
    struct ring ring;
    size_t index;
    struct kept_receipt paid; /* as it was found; until_us is 0 if it is not kept */
    bool settling;            /* the caller sets this if its take stands, at a lower cost */
};

ration_status receipt_list_find(const struct state *state, struct state_id id,
                                struct receipt receipt, struct found_receipt *found,
                                ration_error *error);

/* Spends the receipt, and makes those issued after it expire `sooner_us` earlier. This comes before
 * the refund, so that a kill in between cannot refund it twice. */
void receipt_list_spend(struct found_receipt *found, int64_t sooner_us);

/* Leaves the receipt in its place, where nobody can claim it. */
void receipt_list_cancel(const struct found_receipt *found);
/* Moves `found` to the last good receipt of its list, and tells whether that was cancelled. */
bool receipt_list_find_last_cancelled(struct found_receipt *found);

ration_status receipt_list_verify(const struct locked_shard *locked, const struct slot *slot,
                                  ration_error *error);

#endif
