/* Leases in their slot: a list of receipts, each of which holds its cost for as long as it is good.
 * The slot expires with the last of them. An operation reads the whole list. */
#ifndef RATION_KINDS_LEASE_H
#define RATION_KINDS_LEASE_H

#include "store/local/kinds/kind.h"

ration_status lease_slot_judge(const struct state *state, int64_t cost, bool figures,
                               struct verdict *verdict, ration_error *error);
ration_status lease_slot_reserve(struct state *state, struct charge charge, ration_error *error);
ration_status lease_slot_charge(struct state *state, struct charge charge, struct verdict *after,
                                ration_error *error);
ration_status lease_slot_release(struct state *state, struct found_receipt *found, int64_t cost,
                                 bool *released, ration_error *error);

/* Makes a lease that is held end a period from now, unless it would end later anyway. */
void lease_slot_extend(const struct found_receipt *found);

#endif
