/* What a handle keeps for the takes that wait in this process: their lines (line.c), and the
 * threads that work for event loops and held leases (crew.c). One lock guards it all. A forked
 * child has none of those takes or threads, so there it starts empty. */
#ifndef RATION_LOBBY_H
#define RATION_LOBBY_H

#include "api/group.h"
#include "os/fork.h"

#include <pthread.h>

#define CREW_MAX_THREADS 9

struct lobby {
    pthread_mutex_t lock;
    unsigned generation; /* goes up in a forked child */
    struct fork_watch fork_watch;

    void *lines; /* a tsearch() tree */
    _Atomic size_t line_count;

    struct crew {
        pthread_cond_t has_work;
        pthread_t threads[CREW_MAX_THREADS];
        size_t thread_count;
        size_t idle_count;
        size_t blocked_count; /* threads that may be waiting for a local store's lock */
        int64_t search_at_us; /* for stale operations, while the other threads wait for Redis */
        bool must_stop;
        struct group_list ready;
        struct group **timers; /* a binary heap by `due_at_us`, with room for every group */
        size_t timer_count;
        size_t timer_room;
        size_t group_count;
        size_t sleeper_count; /* of those, the ones with a timer that are not waiting for a lock */
        _Atomic size_t pending_count; /* of those, the ones that queues have submitted */
    } crew;
};

/* Made when it is first needed; NULL if there is no memory for it. */
struct lobby *lobby_of(ration_store *store);
/* Its threads have ended. */
void lobby_free(struct lobby *lobby);

static inline int64_t lobby_now_us(void)
{
    return system_time_us(CLOCK_MONOTONIC);
}

/* If so, the library's threads may not use it, and its takes do not stand in line. */
static inline bool store_has_own_time(const ration_store *store)
{
    return store->clock.now_us != NULL || store->clock.sleep_us != NULL;
}

#endif
