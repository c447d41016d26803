/* A state's receipts that may still be given back. `id` names the state. */
#ifndef RATION_RECEIPT_LIST_H
#define RATION_RECEIPT_LIST_H

#include "store/local/space/ring.h"

/* Makes room for one more receipt, so that receipt_list_add() needs no more. */
ration_status receipt_list_reserve(struct place *place, struct state_id id, ration_error *error);
ration_status receipt_list_add(struct place *place, struct state_id id, struct kept_receipt entry,
                               ration_error *error);

/* Makes all the state's receipts worthless. No slot moves. */
void receipt_list_void(const struct place *place, struct state_id id);

/* One receipt, found. */
struct claim {
    struct ring ring;
    size_t index;
    struct kept_receipt
        entry; /* until_us is 0 if there is no such receipt, or it is no longer good */
};

ration_status receipt_list_find(const struct place *place, struct state_id id,
                                struct receipt receipt, struct claim *claim, ration_error *error);

/* Spends the receipt, and makes those issued after it expire `sooner_us` earlier. */
void receipt_list_spend(const struct place *place, struct claim *claim, int64_t sooner_us);

#endif
