/* The table of kinds. It is constant, and the two kinds that fit a slot are inline, so that the
 * compiler turns a common take into straight code. */
#ifndef RATION_KINDS_H
#define RATION_KINDS_H

#include "store/local/kinds/block.h"
#include "store/local/kinds/bucket.h"
#include "store/local/kinds/lease.h"
#include "store/local/kinds/log.h"
#include "store/local/kinds/window.h"

static const struct kind_methods kinds[KIND_END] = {
    [KIND_WINDOW] = {.judge = window_slot_judge,
                     .charge = window_slot_charge,
                     .refund = window_slot_refund,
                     .refund_receipt = window_slot_refund_receipt,
                     .verify = window_slot_verify},
    [KIND_BUCKET] = {.judge = bucket_slot_judge,
                     .charge = bucket_slot_charge,
                     .note = bucket_slot_note,
                     .refund = bucket_slot_refund,
                     .refund_receipt = bucket_slot_refund_receipt,
                     .verify = bucket_slot_verify},
    [KIND_LOG] = {.judge = log_slot_judge,
                  .reserve = log_slot_reserve,
                  .charge = log_slot_charge,
                  .note = log_slot_note,
                  .refund = log_slot_refund,
                  .refund_receipt = log_slot_refund_receipt,
                  .verify = log_slot_verify,
                  .salvage = log_slot_salvage},
    [KIND_LEASE] = {.is_receipt_list = true,
                    .judge = lease_slot_judge,
                    .reserve = lease_slot_reserve,
                    .charge = lease_slot_charge,
                    .refund_receipt = lease_slot_release,
                    .verify = receipt_list_verify},
    [KIND_BLOCK] = {.verify = block_slot_verify},
};

HOT const struct kind_methods *kind_of(const ration_rule *rule)
{
    return &kinds[rule_kind(rule)];
}

/* Whether the slot's own two words hold it all, so that a charge moves no slot, and can fail only
 * for want of one. */
HOT bool kind_fits_a_slot(enum kind kind)
{
    return kind == KIND_WINDOW || kind == KIND_BUCKET;
}

/* Call a row's method, by name where that lets the compiler inline it. The first is for a kind that
 * is known to fit a slot. */
#define SLOT_KIND_CALL(kind, method, ...)                                                          \
    ((kind) == KIND_WINDOW ? kinds[KIND_WINDOW].method(__VA_ARGS__)                                \
                           : kinds[KIND_BUCKET].method(__VA_ARGS__))
_Static_assert(KIND_END == KIND_BLOCK + 1,
               "name a new kind above if it fits a slot, and in slot_has_ring() if not");
#define KIND_CALL(kind, method, ...)                                                               \
    (kind_fits_a_slot(kind) ? SLOT_KIND_CALL(kind, method, __VA_ARGS__)                            \
                            : kinds[kind].method(__VA_ARGS__))

/* The id of the slot that keeps a state's receipts. */
static inline struct state_id receipts_of(const struct state *state)
{
    return kind_of(state->rule)->is_receipt_list ? state->id : receipt_list_id(state->id);
}

/* Checks a taken slot of any type, whether or not it is live. An unknown type is an error here. */
ration_status slot_verify(const struct locked_shard *locked, const struct slot *slot,
                          ration_error *error);

/* Deals with a slot whose chunk is lost, so that its key is never over a limit. It commits. */
void slot_salvage(const struct locked_shard *locked, struct slot *slot);

#endif
