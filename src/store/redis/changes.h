/* What changes a key on Redis, other than a take: the methods of store.h. */
#ifndef RATION_REDIS_CHANGES_H
#define RATION_REDIS_CHANGES_H

#include "store/store.h"

ration_status redis_amend(ration_store *base, const struct call *call, enum amendment amendment,
                          bool *done, ration_error *error);
ration_status redis_clear(ration_store *base, const struct call *call, bool *found,
                          ration_error *error);
ration_status redis_block(ration_store *base, const struct call *call, int64_t duration_us,
                          int64_t *ends_in_us, ration_error *error);
ration_status redis_unblock(ration_store *base, const struct call *call, bool *was_blocked,
                            ration_error *error);

#endif
