/* The Redis store: calls become scripts, and a link carries those to the servers. */
#ifndef RATION_REDIS_STORE_H
#define RATION_REDIS_STORE_H

#include "store/redis/link/link.h"
#include "store/redis/script/names.h"

struct redis_store {
    ration_store base;
    struct link *link;         /* closed with the store */
    struct refusals *refusals; /* NULL without a refusal cache; freed with the store */
    struct prefix prefix;
    char prefix_bytes[];
};

/* Makes a store without a link or a name. Its opener adds those, or closes it. */
ration_status redis_store_create(struct prefix prefix, struct redis_store **store,
                                 ration_error *error);

/* The slot of all the call's keys; 0 on a link that is not sharded. */
ration_status redis_slot(const struct redis_store *store, const struct call *call, unsigned *slot,
                         ration_error *error);

/* Runs one eval, which is NULL if there was no memory for it. */
ration_status redis_run(const struct redis_store *store, struct eval *eval, unsigned slot,
                        int64_t deadline_us, ration_error *error);

static inline int64_t redis_deadline_us(const struct redis_store *store)
{
    return real_time_us() + store->link->timeout_us;
}

ration_status redis_take(ration_store *base, const struct call *call, size_t count,
                         struct answer *answer, ration_error *error);
void redis_take_batch(ration_store *base, const struct call *calls, size_t count,
                      struct answer *answers, ration_error *error);

#endif
