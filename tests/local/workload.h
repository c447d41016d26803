/* A mix of every operation, for stores that may be damaged or under fire. */
#ifndef TESTS_WORKLOAD_H
#define TESTS_WORKLOAD_H

#include "ration.h"

/* Does the operation that `choice` picks, on one of `key_count` keys that expire in a second or so.
 */
ration_status workload_step(ration_store *store, uint64_t choice, unsigned key_count,
                            ration_error *error);
bool workload_is_batch(uint64_t choice);

/* The same, and now and then a lease, a block, a penalty, a calendar
 * window, a settlement or the clearing of a policy. */
ration_status workload_extended_step(ration_store *store, uint64_t choice, unsigned key_count,
                                     ration_error *error);

#endif
