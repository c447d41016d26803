/* A number of places that threads compete for. */
#ifndef SERVER_CORE_CAPACITY_H
#define SERVER_CORE_CAPACITY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct capacity {
    _Atomic int64_t used;
    int64_t limit;
};

static inline bool capacity_enter(struct capacity *capacity)
{
    int64_t used = atomic_load(&capacity->used);
    while (used < capacity->limit)
        if (atomic_compare_exchange_weak(&capacity->used, &used, used + 1))
            return true;
    return false;
}

static inline void capacity_leave(struct capacity *capacity)
{
    atomic_fetch_sub(&capacity->used, 1);
}

#endif
