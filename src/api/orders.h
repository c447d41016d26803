/* What operators have ordered for every process: networks that are blocked, and keys and networks
 * that are in another tier. A store keeps them as a list, and each handle has a copy to look in. */
#ifndef RATION_ORDERS_H
#define RATION_ORDERS_H

#include "api/group.h"
#include "base/network.h"

/* One comparison, on a local store that has none. */
HOT bool orders_are_none(const ration_store *store)
{
    return store->orders_version != NULL &&
           atomic_load_explicit(store->orders_version, memory_order_relaxed) ==
               atomic_load_explicit(&store->orders_empty_version, memory_order_relaxed);
}

/* For a step: gives the members their networks' blocks and, if the operation `begins`, their tiers.
 * If this is false, the step returns and is repeated. */
bool orders_consult(struct group *group, bool begins);

/* Fails if the store works, but its orders could not be read the last time. */
ration_status orders_fault(ration_store *store, ration_error *error);

/* Whether the key is a network that takes in more than one of the policy's keys. */
bool orders_network_of(const ration_policy *policy, const void *key, size_t key_len,
                       struct network *network);

/* A `duration_us` of 0 ends the order. `policy` is NULL for a block under every policy. `left_us`
 * gets what was left of the order before. */
ration_status orders_block(ration_store *store, const ration_policy *policy,
                           const struct network *network, int64_t duration_us, int64_t *left_us,
                           ration_error *error);
ration_status orders_override(ration_store *store, const ration_policy *tier, const void *key,
                              size_t key_len, int64_t duration_us, int64_t *left_us,
                              ration_error *error);

void orders_free(struct orders *orders);

/* A default store that a reboot erases must not seem to keep what lasts long. */
static inline ration_status duration_lasts_check(const ration_store *store, const char *what,
                                                 int64_t duration_us, ration_error *error)
{
    if (store->longest_us != 0 && duration_us > store->longest_us)
        return fail(error, RATION_INVALID,
                    "%s: %s of more than a day would not outlast a reboot, since there is no "
                    "lasting place for the default store; name a store on a disk or on Redis, as "
                    "with RATION_STORE=file:/PATH",
                    store->name, what);
    return RATION_OK;
}

static inline ration_status order_duration_check(const ration_store *store, const char *what,
                                                 int64_t duration_us, ration_error *error)
{
    if (duration_us < RATION_MILLISECOND || duration_us > RATION_MAX_DURATION)
        return fail(error, RATION_INVALID, "%s must last 1 ms to 2147483647 s", what);
    return duration_lasts_check(store, what, duration_us, error);
}

#endif
