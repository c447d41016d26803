/* An open Redis store: calls become evals, and a link carries those to the servers. */
#ifndef RATION_REDIS_HANDLE_H
#define RATION_REDIS_HANDLE_H

#include "store/redis/link/link.h"
#include "store/redis/script/names.h"

/* What a survey finds behind a link. */
enum servers {
    SERVERS_UNKNOWN, /* there was none, or the user may touch only certain keys and so cannot survey
                      */
    SERVERS_ONE,     /* or one for each Cluster slot */
    SERVERS_SEVERAL
};

struct redis_store {
    ration_store base;
    struct link *link;         /* closed with the store */
    struct refusals *refusals; /* NULL without a refusal cache; freed with the store */

    /* What placement.c has learnt of the servers behind the link. */
    _Atomic enum servers servers;
    _Atomic int64_t known_until_us;
    _Atomic size_t questions; /* about particular keys, while that was not known */

    /* How far the server's clock is ahead of ours, as far as a calendar has had to find out. */
    _Atomic int64_t skew_us;
    /* Digests of keys that formers.c has found to have nothing under a former name. */
    _Atomic uint64_t *_Atomic without_former;
    _Atomic size_t former_counts_read;

    struct prefix prefix;
    char space[1 + 64 + 1];
    char prefix_bytes[];
};

static inline int64_t redis_deadline_us(const struct redis_store *store)
{
    return real_time_us() + store->base.timeout_us;
}

/* Runs evals, and fails as the first of them does. One that is NULL, for lack of memory, keeps all
 * from running. */
static inline ration_status redis_send(const struct redis_store *store, struct eval *const *evals,
                                       size_t count, int64_t deadline_us, ration_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (evals[i] == NULL)
            return fail_no_memory(error);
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
