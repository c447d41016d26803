/* Forgetting keys on the table. */
#include "store/local/held_call.h"
#include "store/local/methods.h"
#include "store/local/space/sweep.h"

/* Removes the key's slots whose type is at least `least_type`. */
static ration_status remove_slots(const struct held_key *key, unsigned least_type, bool *found,
                                  ration_error *error)
{
    for (struct slot *slot = NULL; (slot = slot_of_key(key->place, key->hash, slot)) != NULL;) {
        if (slot_type(slot) < least_type)
            continue;
        *found |= slot_type(slot) < SLOT_RECEIPTS && slot_is_live(key->place, slot);
        TRY(slot_remove(key->place, slot, error));
        slot = NULL;
    }
    return RATION_OK;
}

static ration_status clear(const struct held_call *held, size_t count, void *found,
                           struct shortfall *shortfall, ration_error *error)
{
    (void)count;
    (void)shortfall;
    for (size_t i = 0; i < held->call->count; i++) {
        /* Receipts first: a kill must not leave them to refund the key's next user. */
        TRY(remove_slots(held_key_of(held, i), SLOT_RECEIPTS, found, error));
        TRY(remove_slots(held_key_of(held, i), KIND_WINDOW, found, error));
    }
    return RATION_OK;
}

ration_status table_clear(ration_store *store, const struct call *call, bool *found,
                          ration_error *error)
{
    return held_calls_run((struct table *)store, call, 1, clear, found, error);
}
