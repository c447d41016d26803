/* The operator's orders on Redis: the methods of store.h. scripts/orders.lua keeps them. */
#ifndef RATION_REDIS_ORDERS_H
#define RATION_REDIS_ORDERS_H

#include "store/store.h"

ration_status redis_write_order(ration_store *base, const struct order *order, bool keep_longer,
                                int64_t *ended_in_us, ration_error *error);
ration_status redis_read_orders(ration_store *base, uint64_t *version, order_visitor *visit,
                                void *context, ration_error *error);

#endif
