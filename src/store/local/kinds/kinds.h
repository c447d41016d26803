/* The table of kinds. It is constant, and the two kinds that fit a slot are inline, so that the
 * compiler turns a common take into straight code. */
#ifndef RATION_KINDS_H
#define RATION_KINDS_H

#include "store/local/kinds/block.h"
#include "store/local/kinds/bucket.h"
#include "store/local/kinds/log.h"
#include "store/local/kinds/window.h"

extern const struct kind_methods lease_kind;

/* Makes a lease that is held end a period from now, unless it would end later anyway. */
void lease_extend(const struct found_receipt *found);

/* No rule has a block for its kind. */
static const struct kind_methods *const kinds[KIND_END] = {[KIND_WINDOW] = &window_kind,
                                                           [KIND_LOG] = &log_kind,
                                                           [KIND_BUCKET] = &bucket_kind,
                                                           [KIND_LEASE] = &lease_kind};
_Static_assert(KIND_END == KIND_BLOCK + 1, "see \"A new kind of state\" in file-store.md");

HOT const struct kind_methods *kind_of(const ration_rule *rule)
{
    return kinds[rule_kind(rule)];
}

/* Whether the slot's own two words hold it all, so that a charge moves no slot, and can fail only
 * for want of one. */
HOT bool kind_fits_a_slot(enum kind kind)
{
    return kind == KIND_WINDOW || kind == KIND_BUCKET;
}

/* Checks a taken slot of any type, whether or not it is live. */
static inline ration_status slot_verify(const struct locked_shard *locked, const struct slot *slot)
{
    unsigned kind = slot_type(slot) % SLOT_RECEIPTS;
    if (slot_type(slot) == SLOT_BLOCK_TEXT || slot_type(slot) == SLOT_ORDER)
        return ring_open(locked, slot, 1, &(struct ring){0});
    if (kind < KIND_WINDOW || kind >= KIND_END)
        return report_damage(locked, "a key's state is of no known kind");
    if (!is_plausible_time(slot->expires_at_us))
        return report_bad_count(locked);
    if (slot_type(slot) != kind)
        return receipts_verify(locked, slot);
    return kind == KIND_BLOCK ? block_verify(locked, slot) : kinds[kind]->verify(locked, slot);
}

#endif
