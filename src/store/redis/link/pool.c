#include "store/redis/link/pool.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

struct seat {
    struct session session;
    bool taken;
};

/* On the stack of the thread that waits. A seat is handed straight to it, still taken: if it were
 * set free, a thread in a tight loop would have it back before the waiter woke. */
struct waiter {
    pthread_cond_t handed;
    struct seat *seat;
    struct waiter *next;
};

static struct seat empty_seat(struct pool *pool)
{
    return (struct seat){.session = {.settings = pool->settings,
                                     .breaker = &pool->breaker,
                                     .contacts = &pool->contacts}};
}

static void start_afresh_in_child(void *owner)
{
    struct pool *pool = owner;
    for (struct seat *seat = pool->seats; seat < pool->seats + pool->settings->pool_size; seat++) {
        session_disown(&seat->session);
        /* Its thread did not come along, and may have left it in any state: its memory is lost. */
        if (seat->taken)
            *seat = empty_seat(pool);
    }
    pool->waiters = NULL;
    pthread_mutex_init(&pool->mutex, NULL);
    breaker_start(&pool->breaker, pool->breaker.clock, pool->settings->timeout_us);
}

ration_status pool_start(struct pool *pool, const struct settings *settings,
                         struct clock_source *clock, ration_error *error)
{
    pool->settings = settings;
    pool->seats = calloc((size_t)settings->pool_size, sizeof *pool->seats);
    if (pool->seats == NULL)
        return fail_no_memory(error);
    for (int64_t i = 0; i < settings->pool_size; i++)
        pool->seats[i] = empty_seat(pool);
    pthread_mutex_init(&pool->mutex, NULL);
    breaker_start(&pool->breaker, clock, settings->timeout_us);
    if (fork_watch_start(&pool->watch, start_afresh_in_child, pool))
        return RATION_OK;
    free(pool->seats);
    return fail_no_memory(error);
}

void pool_end(struct pool *pool)
{
    fork_watch_stop(&pool->watch);
    for (int64_t i = 0; i < pool->settings->pool_size; i++)
        session_end(&pool->seats[i].session);
    free(pool->seats);
    pthread_mutex_destroy(&pool->mutex);
    pthread_mutex_destroy(&pool->breaker.mutex);
}

/* The first one, so that a quiet process keeps to few connections. */
static struct seat *take_free_seat(struct pool *pool)
{
    for (struct seat *seat = pool->seats; seat < pool->seats + pool->settings->pool_size; seat++) {
        if (!seat->taken) {
            seat->taken = true;
            return seat;
        }
    }
    return NULL;
}

static struct waiter **place_of(struct pool *pool, const struct waiter *waiter)
{
    struct waiter **place = &pool->waiters;
    while (*place != waiter)
        place = &(*place)->next;
    return place;
}

static struct seat *wait_for_seat(struct pool *pool, int64_t deadline_us)
{
    struct waiter waiter = {0};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&waiter.handed, &attributes);
    pthread_condattr_destroy(&attributes);

    *place_of(pool, NULL) = &waiter;
    struct timespec until = timespec_of(deadline_us);
    while (waiter.seat == NULL && pthread_cond_timedwait(&waiter.handed, &pool->mutex, &until) == 0)
        continue;
    if (waiter.seat == NULL)
        *place_of(pool, &waiter) = waiter.next;
    pthread_cond_destroy(&waiter.handed);
    return waiter.seat;
}

ration_status pool_acquire(struct pool *pool, int64_t deadline_us, struct session **session,
                           ration_error *error)
{
    pthread_mutex_lock(&pool->mutex);
    struct seat *seat = take_free_seat(pool);
    if (seat == NULL)
        seat = wait_for_seat(pool, deadline_us);
    pthread_mutex_unlock(&pool->mutex);
    if (seat == NULL)
        return fail(error, RATION_TIMEOUT,
                    "all %" PRId64 " connections stayed busy until the timeout; the server is "
                    "slow, or pool= is too small",
                    pool->settings->pool_size);
    *session = &seat->session;
    return RATION_OK;
}

void pool_release(struct pool *pool, struct session *session)
{
    struct seat *seat = (struct seat *)session;
    pthread_mutex_lock(&pool->mutex);
    struct waiter *waiter = pool->waiters;
    seat->taken = waiter != NULL;
    if (waiter != NULL) {
        pool->waiters = waiter->next;
        waiter->seat = seat;
        pthread_cond_signal(&waiter->handed);
    }
    pthread_mutex_unlock(&pool->mutex);
}
