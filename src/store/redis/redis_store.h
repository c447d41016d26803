/* The Redis store's table of methods. */
#ifndef RATION_REDIS_STORE_H
#define RATION_REDIS_STORE_H

#include "store/redis/handle.h"

/* Makes a store without a link or a name. Its opener adds those, or closes it. */
ration_status redis_store_create(const void *prefix, size_t prefix_len, struct redis_store **store,
                                 ration_error *error);

#endif
