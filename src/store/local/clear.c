/* Forgetting keys on the table. */
#include "store/local/held_job.h"
#include "store/local/space/sweep.h"

/* Removes the key's slots whose type is at least `least_type`. */
static ration_status remove_slots(const struct held_key *key, unsigned least_type, bool *found,
                                  ration_error *error)
{
    for (struct slot *slot = NULL; (slot = slot_of_key(key->locked, key->hash, slot)) != NULL;) {
        if (slot_type(slot) < least_type)
            continue;
        *found |= slot_type(slot) < SLOT_RECEIPTS && slot_is_live(key->locked, slot);
        TRY(slot_remove(key->locked, slot, error));
        slot = NULL;
    }
    return RATION_OK;
}

ration_status table_clear(struct held_job *job)
{
    const struct held_call *held = job->calls;
    for (const struct held_key *key = held->keys; key < held->keys + held->key_count; key++) {
        /* Receipts first: a kill must not leave them to refund the key's next user. */
        TRY(remove_slots(key, SLOT_RECEIPTS, &held->answer->done, job->error));
        TRY(remove_slots(key, KIND_WINDOW, &held->answer->done, job->error));
    }
    return RATION_OK;
}
