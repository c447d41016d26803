#include "store/local/lock_set.h"

ration_status lock_set_run(struct table *table, const struct call *call, lock_set_work *work,
                           void *context, ration_error *error)
{
    struct held_key keys[RATION_MAX_LIMITS];
    struct place places[RATION_MAX_LIMITS];
    struct lock_set locks = {.keys = keys, .key_count = call->count, .places = places};
    for (size_t i = 0; i < call->count; i++)
        keys[i].hash = table_hash(table, call->scope, call->limits[i].key, call->limits[i].key_len);
    TRY(lock_set_enter(&locks, table, call->at_once, error));
    ration_status status = work(&locks, call, context, error);
    lock_set_leave(&locks);
    return status;
}
