/* Purge, measure and verify. */
#include "api/failure.h"
#include "api/plan.h"

ration_status ration_purge(ration_store *store, uint64_t *released, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    uint64_t unwanted;
    if (released == NULL)
        released = &unwanted;
    *released = 0;
    TRY(store_check(store, error));
    if (store->methods->purge == NULL)
        return RATION_OK;
    return store_blame(store, store->methods->purge(store, released, error), error);
}

static ration_status local_check(const ration_store *store, ration_error *error)
{
    TRY(store_check(store, error));
    if (store->methods->measure == NULL)
        return fail(error, RATION_INVALID,
                    "%s: only memory: and file: stores can be measured and verified", store->name);
    return RATION_OK;
}

ration_status ration_measure(ration_store *store, ration_stats *stats, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    if (stats == NULL)
        return fail(error, RATION_INVALID, "the stats are NULL");
    *stats = (ration_stats){0};
    TRY(local_check(store, error));
    return store_blame(store, store->methods->measure(store, stats, error), error);
}

ration_status ration_verify(ration_store *store, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    TRY(local_check(store, error));
    return store_blame(store, store->methods->verify(store, error), error);
}
