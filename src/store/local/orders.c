#include "store/local/methods.h"

const _Atomic uint64_t no_orders;

ration_status table_write_order(ration_store *store, const struct order *order, bool keep_longer,
                                int64_t *ended_in_us, ration_error *error)
{
    (void)store, (void)order, (void)keep_longer, (void)ended_in_us;
    return fail(error, RATION_INVALID, "this format keeps no orders");
}

ration_status table_read_orders(ration_store *store, uint64_t *version, order_visitor *visit,
                                void *context, ration_error *error)
{
    (void)store, (void)version, (void)visit, (void)context, (void)error;
    return RATION_OK;
}
