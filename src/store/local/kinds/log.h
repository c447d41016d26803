/* Sliding logs in the table. `slot` is what slot_find() gave for the log, or a live one. */
#ifndef RATION_LOGS_H
#define RATION_LOGS_H

#include "store/local/table/ids.h"

ration_status logs_judge(const struct place *place, const struct slot *slot,
                         const ration_rule *rule, int64_t cost, struct verdict *verdict,
                         ration_error *error);

/* Gets the chunk that logs_charge() will need, without changing what the log holds. */
ration_status logs_reserve(struct place *place, struct state_id id, const ration_rule *rule,
                           int64_t cost, ration_error *error);

/* Records a hit at `at_us`, which no hit in the log is later than. `after` gets the use and reset
 * as of then. */
ration_status logs_charge(struct place *place, struct state_id id, struct slot *slot,
                          const ration_rule *rule, int64_t cost, int64_t at_us,
                          struct verdict *after, ration_error *error);

/* Takes up to `cost` off the newest hits that are later than `after_us` and no later than
 * `until_us`. It takes time in proportion to the hits after those. */
ration_status logs_refund(const struct place *place, struct slot *slot, int64_t after_us,
                          int64_t until_us, int64_t cost, bool *refunded, ration_error *error);

#endif
