/* The shards of all a call's limits, locked together. */
#ifndef RATION_LOCK_SET_H
#define RATION_LOCK_SET_H

#include "store/local/table/lock_set.h"

typedef ration_status lock_set_work(struct lock_set *locks, const struct call *call, void *context,
                                    ration_error *error);

/* Runs `work` with every lock held. They are taken in rising order, whatever the order of the
 * limits, so no two callers can each wait for the other. */
ration_status lock_set_run(struct table *table, const struct call *call, lock_set_work *work,
                           void *context, ration_error *error);

#endif
