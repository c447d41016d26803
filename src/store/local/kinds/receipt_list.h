/* A state's receipts that may still be given back. `id` names the state. */
#ifndef RATION_LEDGER_H
#define RATION_LEDGER_H

#include "local/ring.h"

/* Makes room for one more receipt, so that ledger_add() needs no more. */
ration_status ledger_reserve(struct place *place, struct state_id id, ration_error *error);
ration_status ledger_add(struct place *place, struct state_id id, struct ledger_entry entry,
                         ration_error *error);

/* Makes all the state's receipts worthless. No slot moves. */
void ledger_void(const struct place *place, struct state_id id);

/* One receipt, found. */
struct claim {
    struct ring ring;
    size_t index;
    struct ledger_entry
        entry; /* until_us is 0 if there is no such receipt, or it is no longer good */
};

ration_status ledger_find(const struct place *place, struct state_id id, struct ticket ticket,
                          struct claim *claim, ration_error *error);

/* Spends the receipt, and makes those issued after it expire `sooner_us` earlier. */
void ledger_spend(const struct place *place, struct claim *claim, int64_t sooner_us);

#endif
