/* Takes and peeks on Redis, alone and in batches: the methods of store.h. */
#ifndef RATION_REDIS_TAKES_H
#define RATION_REDIS_TAKES_H

#include "store/store.h"

ration_status redis_take(ration_store *base, const struct call *calls, size_t count,
                         struct answer *answers, ration_error *error);
bool redis_are_together(ration_store *base, const struct call *calls, size_t count);
void redis_take_batch(ration_store *base, const struct call *calls, size_t count,
                      struct answer *answers, ration_error *error);

#endif
