/* Removing slots, and so getting the expired ones back. Each removal may move the others. */
#ifndef RATION_SWEEP_H
#define RATION_SWEEP_H

#include "store/local/table/slots.h"

/* Removes a slot and frees its chunk. It fails only if the log space's lock is not to be had. */
ration_status slot_remove(const struct locked_shard *locked, struct slot *slot,
                          ration_error *error);

HOT bool slots_may_have_expired(const struct locked_shard *locked)
{
    return locked->shard->next_expiry_us <= locked->now_us;
}

/* Removes a few expired slots, if there may be any. Each new key pays for this, so no thread has
 * to. On the heap it also gives back an array that has become far too large. */
ration_status slots_tidy(struct locked_shard *locked, ration_error *error);

/* The same for every expired slot. It adds to `*released` those that were states. */
ration_status slots_sweep(struct locked_shard *locked, uint64_t *released, ration_error *error);

/* A sweep for room, which also sets when the next is due. */
ration_status slots_sweep_and_rest(struct locked_shard *locked, ration_error *error);

#endif
