/* A sliding log in its slot: the value is a ring of hits or, as for most keys, a single hit. */
#ifndef RATION_KINDS_LOG_H
#define RATION_KINDS_LOG_H

#include "store/local/kinds/kind.h"

ration_status log_slot_judge(const struct state *state, int64_t cost, bool figures,
                             struct verdict *verdict, ration_error *error);
ration_status log_slot_reserve(struct state *state, struct charge charge, ration_error *error);
ration_status log_slot_charge(struct state *state, struct charge charge, struct verdict *after,
                              ration_error *error);
void log_slot_note(const struct state *state, int64_t expired_at_us, struct kept_receipt *receipt);

/* Whether hits that were folded for want of log space still count. */
bool log_slot_is_folded(const struct state *state);

/* These two take time in proportion to the hits after the ones that they refund. */
ration_status log_slot_refund(struct state *state, int64_t cost, bool *refunded,
                              ration_error *error);
ration_status log_slot_refund_receipt(struct state *state, struct found_receipt *found,
                                      int64_t cost, bool *refunded, ration_error *error);

ration_status log_slot_verify(const struct place *place, const struct slot *slot,
                              ration_error *error);
void log_slot_salvage(struct slot *slot);

#endif
