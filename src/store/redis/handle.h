/* An open Redis store: calls become evals, and a link carries those to the servers. */
#ifndef RATION_REDIS_HANDLE_H
#define RATION_REDIS_HANDLE_H

#include "store/redis/link/link.h"
#include "store/redis/script/names.h"

/* What a survey finds behind a link. */
enum servers {
    SERVERS_ONE, /* or one for each Cluster slot */
    SERVERS_SEVERAL,
    SERVERS_UNKNOWN /* the user may touch only certain keys, and so cannot survey */
};

struct redis_store {
    ration_store base;
    struct link *link;         /* closed with the store */
    struct refusals *refusals; /* NULL without a refusal cache; freed with the store */

    /* What placement.c has learnt of the servers behind the link. */
    _Atomic enum servers servers;
    _Atomic int64_t known_until_us;
    _Atomic size_t questions; /* about particular keys, while that was not known */

    struct prefix prefix;
    char prefix_bytes[];
};

static inline int64_t redis_deadline_us(const struct redis_store *store)
{
    return real_time_us() + store->link->timeout_us;
}

/* Runs evals whose keys share a slot, and fails as the first of them does. One that is NULL, for
 * lack of memory, keeps all from running. */
static inline ration_status redis_run(const struct redis_store *store, struct eval *const *evals,
                                      size_t count, unsigned slot, int64_t deadline_us,
                                      ration_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (evals[i] == NULL)
            return fail_no_memory(error);
        evals[i]->slot = slot;
    }
    store->link->run(store->link, evals, count, deadline_us);
    for (size_t i = 0; i < count; i++) {
        if (evals[i]->error.status != RATION_OK) {
            *error = evals[i]->error;
            return error->status;
        }
    }
    return RATION_OK;
}

#endif
