/* The shards of all a call's limits, locked together. */
#ifndef RATION_HOLD_H
#define RATION_HOLD_H

#include "local/table.h"

struct hold {
    struct place places[RATION_MAX_LIMITS]; /* one for each shard, all at the same time */
    size_t place_count;
    struct held_limit {
        struct place *place;
        struct digest hash;
    } limits[RATION_MAX_LIMITS];
};

typedef ration_status hold_work(struct hold *hold, const struct call *call, void *context,
                                ration_error *error);

/* Runs `work` with every lock held. They are taken in rising order, whatever the order of the
 * limits, so no two callers can each wait for the other. */
ration_status hold_run(struct table *table, const struct call *call, hold_work *work, void *context,
                       ration_error *error);

#endif
