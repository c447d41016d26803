#include "store/local/kinds/kinds.h"

/* NULL for a type that holds no kind of state. */
static const struct kind_methods *row_of(unsigned type)
{
    return type < KIND_END && kinds[type].verify != NULL ? &kinds[type] : NULL;
}

ration_status slot_verify(const struct locked_shard *locked, const struct slot *slot,
                          ration_error *error)
{
    unsigned kind = slot_type(slot) % SLOT_RECEIPTS;
    if (slot_type(slot) == SLOT_BLOCK_TEXT || slot_type(slot) == SLOT_ORDER)
        return ring_open(locked, slot, 1, &(struct ring){0}, error);
    if (row_of(kind) == NULL)
        return fail_damaged(error, "a key's state is of no known kind");
    if (!is_plausible_time(slot->expires_at_us))
        return fail_bad_count(error);
    return slot_type(slot) == kind ? kinds[kind].verify(locked, slot, error)
                                   : receipt_list_verify(locked, slot, error);
}

void slot_salvage(const struct locked_shard *locked, struct slot *slot)
{
    const struct kind_methods *row = row_of(slot_type(slot));
    if (row != NULL && row->salvage != NULL)
        row->salvage(slot);
    else
        slot_bury(locked, slot);
}
