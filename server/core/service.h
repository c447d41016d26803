/* What all threads of a server share. */
#ifndef CLI_SERVE_SERVER_H
#define CLI_SERVE_SERVER_H

#include "ration.h"
#include <stdatomic.h>
#include <time.h>

/* A number of places that threads compete for. */
struct seats {
    _Atomic int64_t taken;
    int64_t count;
};

struct server {
    ration_store *store;
    bool remote; /* the store is Redis, so only the pool may call it */
    struct pool *pool;
    size_t worker_count;

    /* Neither waiters nor a slow Redis can use up the connections: each gets only a share. */
    struct seats connections;
    struct seats waiters;
    struct seats pooled;

    _Atomic uint64_t connections_refused;
    _Atomic bool reload_failed;
};

static inline bool seat_take(struct seats *seats)
{
    int64_t taken = atomic_load(&seats->taken);
    while (taken < seats->count)
        if (atomic_compare_exchange_weak(&seats->taken, &taken, taken + 1))
            return true;
    return false;
}

static inline void seat_leave(struct seats *seats)
{
    atomic_fetch_sub(&seats->taken, 1);
}

static inline int64_t monotonic_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * RATION_SECOND + now.tv_nsec / 1000;
}

#endif
