#include "store/redis/link/pool.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

struct pool_entry {
    struct channel channel;
    bool taken;
};

/* On the stack of the thread that waits. An entry is handed straight to it, still taken: if it were
 * set free, a thread in a tight loop would have it back before the waiter woke. */
struct waiter {
    pthread_cond_t handed;
    struct pool_entry *entry;
    struct waiter *next;
};

static struct pool_entry empty_entry(struct pool *pool)
{
    return (struct pool_entry){.channel = {.settings = pool->settings,
                                           .breaker = &pool->breaker,
                                           .contacts = &pool->contacts}};
}

static void start_afresh_in_child(void *owner)
{
    struct pool *pool = owner;
    for (struct pool_entry *entry = pool->entries;
         entry < pool->entries + pool->settings->pool_size; entry++) {
        channel_disown(&entry->channel);
        /* Its thread did not come along, and may have left it in any state: its memory is lost. */
        if (entry->taken)
            *entry = empty_entry(pool);
    }
    pool->waiters = NULL;
    pthread_mutex_init(&pool->mutex, NULL);
    breaker_start(&pool->breaker, pool->breaker.clock, pool->settings->timeout_us);
}

ration_status pool_start(struct pool *pool, const struct settings *settings,
                         struct clock_source *clock, ration_error *error)
{
    pool->settings = settings;
    pool->entries = calloc((size_t)settings->pool_size, sizeof *pool->entries);
    if (pool->entries == NULL)
        return fail_no_memory(error);
    for (int64_t i = 0; i < settings->pool_size; i++)
        pool->entries[i] = empty_entry(pool);
    pthread_mutex_init(&pool->mutex, NULL);
    breaker_start(&pool->breaker, clock, settings->timeout_us);
    if (fork_watch_start(&pool->watch, start_afresh_in_child, pool))
        return RATION_OK;
    free(pool->entries);
    return fail_no_memory(error);
}

void pool_end(struct pool *pool)
{
    fork_watch_stop(&pool->watch);
    for (int64_t i = 0; i < pool->settings->pool_size; i++)
        channel_end(&pool->entries[i].channel);
    free(pool->entries);
    pthread_mutex_destroy(&pool->mutex);
    pthread_mutex_destroy(&pool->breaker.mutex);
}

/* The first one, so that a quiet process keeps to few connections. */
static struct pool_entry *take_free_entry(struct pool *pool)
{
    for (struct pool_entry *entry = pool->entries;
         entry < pool->entries + pool->settings->pool_size; entry++) {
        if (!entry->taken) {
            entry->taken = true;
            return entry;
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

static struct pool_entry *wait_for_entry(struct pool *pool, int64_t deadline_us)
{
    struct waiter waiter = {0};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&waiter.handed, &attributes);
    pthread_condattr_destroy(&attributes);

    *place_of(pool, NULL) = &waiter;
    struct timespec until = timespec_of(deadline_us);
    while (waiter.entry == NULL &&
           pthread_cond_timedwait(&waiter.handed, &pool->mutex, &until) == 0)
        continue;
    if (waiter.entry == NULL)
        *place_of(pool, &waiter) = waiter.next;
    pthread_cond_destroy(&waiter.handed);
    return waiter.entry;
}

ration_status pool_acquire(struct pool *pool, int64_t deadline_us, struct channel **channel,
                           ration_error *error)
{
    pthread_mutex_lock(&pool->mutex);
    struct pool_entry *entry = take_free_entry(pool);
    if (entry == NULL)
        entry = wait_for_entry(pool, deadline_us);
    pthread_mutex_unlock(&pool->mutex);
    if (entry == NULL)
        return fail(error, RATION_TIMEOUT,
                    "all %" PRId64 " connections stayed busy until the timeout; the server is "
                    "slow, or pool= is too small",
                    pool->settings->pool_size);
    *channel = &entry->channel;
    return RATION_OK;
}

void pool_put_back(struct pool *pool, struct channel *channel)
{
    struct pool_entry *entry = (struct pool_entry *)channel;
    pthread_mutex_lock(&pool->mutex);
    struct waiter *waiter = pool->waiters;
    entry->taken = waiter != NULL;
    if (waiter != NULL) {
        pool->waiters = waiter->next;
        waiter->entry = entry;
        pthread_cond_signal(&waiter->handed);
    }
    pthread_mutex_unlock(&pool->mutex);
}
