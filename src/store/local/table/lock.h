/* A lock that outlives its holder. Taking it is one compare-and-swap and releasing it is a plain
 * store, because waiters are never woken: they spin, and then sleep and look again. */
#ifndef RATION_LOCK_H
#define RATION_LOCK_H

#include "store/local/table/layout.h"
#include "store/local/table/owner.h"

static inline bool lock_try(lock_word *lock, uint64_t number)
{
    uint64_t nobody = 0;
    return atomic_compare_exchange_strong_explicit(lock, &nobody, number, memory_order_acquire,
                                                   memory_order_relaxed);
}

static inline void lock_release(lock_word *lock)
{
    atomic_store_explicit(lock, 0, memory_order_release);
}

/* Follows a lock_try() that failed: tries again a few times within some microseconds. */
__attribute__((cold)) bool lock_spin(lock_word *lock, uint64_t number);

/* In place of a timeout: RATION_BUSY unless the lock comes free within a short spin. */
#define LOCK_AT_ONCE 0

/* The process is attached. Waits until the lock is free or its holder is dead; `*inherited` tells
 * which, as a dead holder may have left work to undo.
 *
 * `timeout_us` is for a holder that is stuck. It starts again whenever the lock is seen to change
 * hands, or `progress` to change: a word that holders write, or NULL. */
ration_status lock_wait(lock_word *lock, const void *progress, struct owner *owner,
                        int64_t timeout_us, bool *inherited, ration_error *error);

/* Leaves the lock as a dead holder would, for state that could not be made sound. */
static inline void lock_abandon(lock_word *lock)
{
    atomic_store_explicit(lock, UINT64_MAX, memory_order_release);
}

#endif
