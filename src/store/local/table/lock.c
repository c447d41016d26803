#include "store/local/table/lock.h"

#include "base/error.h"
#include "base/numbers.h"
#include "os/clock.h"
#include "store/local/table/journal.h"

#include <sys/syscall.h>
#include <unistd.h>

/* A running holder is done well within these pauses. They start long, because each look at the lock
 * takes its cache line from a holder that could have done several more takes with it. */
#define FIRST_PAUSES 128
#define LAST_PAUSES 512

#define FIRST_NAP_US 20
#define LONGEST_NAP_US 1000

static void pause_processor(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#else
    atomic_signal_fence(memory_order_seq_cst);
#endif
}

bool lock_spin(lock_word *lock, uint64_t number)
{
    for (int pauses = FIRST_PAUSES; pauses <= LAST_PAUSES; pauses *= 2) {
        for (int i = 0; i < pauses; i++)
            pause_processor();
        if (atomic_load_explicit(lock, memory_order_relaxed) == 0 && lock_try(lock, number))
            return true;
    }
    return false;
}

/* Not through nanosleep(), where a thread could be cancelled while it holds another lock. */
static void nap(int64_t duration_us)
{
    struct timespec duration = timespec_of(duration_us);
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &duration, NULL);
}

/* Stays the same while one holder keeps the lock and does nothing. */
static uint64_t activity(const lock_word *lock, const void *progress)
{
    return atomic_load(lock) ^ (progress != NULL ? word_load(progress) : 0);
}

ration_status lock_wait(lock_word *lock, const void *progress, struct owner *owner,
                        int64_t timeout_us, bool *inherited, ration_error *error)
{
    *inherited = false;
    uint64_t number = owner_number(owner);
    if (lock_try(lock, number) || lock_spin(lock, number))
        return RATION_OK;
    if (timeout_us == LOCK_AT_ONCE)
        return fail(error, RATION_BUSY, "another caller holds a lock");

    uint64_t seen = activity(lock, progress);
    int64_t seen_at_us = system_time_us(CLOCK_MONOTONIC);
    for (int64_t nap_us = FIRST_NAP_US;; nap_us = least(nap_us * 2, LONGEST_NAP_US)) {
        uint64_t holder = atomic_load(lock);
        if (holder != 0 && !owner_is_alive(owner, holder) &&
            atomic_compare_exchange_strong(lock, &holder, number)) {
            *inherited = true;
            return RATION_OK;
        }
        nap(nap_us);
        /* Time first: a waiter that was itself stopped gets one more try. */
        int64_t now_us = system_time_us(CLOCK_MONOTONIC);
        if (lock_try(lock, number) || lock_spin(lock, number))
            return RATION_OK;
        uint64_t latest = activity(lock, progress);
        if (latest != seen) {
            seen = latest;
            seen_at_us = now_us;
        } else if (now_us - seen_at_us >= timeout_us && owner_is_alive(owner, atomic_load(lock))) {
            return fail(error, RATION_TIMEOUT,
                        "a lock was not released within %s; a process that holds it may be stopped",
                        ration_duration_format(timeout_us, (char[RATION_TEXT_SIZE]){0}));
        }
    }
}
