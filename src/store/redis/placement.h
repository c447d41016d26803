/* Whether keys lie on one server, so that one script can work on them all.
 *
 * In a Cluster their slots say so. But a sharding proxy sends a script wherever its first key
 * lives, and says nothing: the other keys would be counted on the wrong server. So we ask the
 * servers behind a single address who they are, before a script names more than one key's state. */
#ifndef RATION_PLACEMENT_H
#define RATION_PLACEMENT_H

#include "store/redis/handle.h"
#include "store/redis/script/request.h"

/* 0 outside a Cluster. */
unsigned placement_slot(const struct redis_store *store, struct key key);

/* Whether all the names of one key are known to lie on one server. */
static inline bool placement_keeps_names_together(const struct redis_store *store)
{
    return store->link->topology != TOPOLOGY_SINGLE || store->servers == SERVERS_ONE;
}

/* RATION_INVALID, with the way out, if the keys of the calls are apart. */
ration_status placement_check(struct redis_store *store, const struct call *calls, size_t count,
                              int64_t deadline_us, ration_error *error);

/* Asks the servers, unless it has lately. */
ration_status placement_survey(struct redis_store *store, int64_t deadline_us,
                               enum servers *servers, ration_error *error);

#endif
