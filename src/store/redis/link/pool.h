/* A bounded pool of channels. Threads that find none free wait in the order they came. */
#ifndef RATION_POOL_H
#define RATION_POOL_H

#include "os/fork.h"
#include "store/redis/link/channel.h"

struct pool {
    const struct settings *settings;
    struct breaker breaker;
    struct contacts contacts;
    struct fork_watch watch;
    pthread_mutex_t mutex;
    struct pool_entry *entries; /* settings->pool_size of them */
    struct waiter *waiters;
};

/* The pool is zeroed, and is for pool_end() only if this succeeds. */
ration_status pool_start(struct pool *pool, const struct settings *settings,
                         struct clock_source *clock, ration_error *error);
void pool_end(struct pool *pool);

ration_status pool_acquire(struct pool *pool, int64_t deadline_us, struct channel **channel,
                           ration_error *error);
void pool_put_back(struct pool *pool, struct channel *channel);

#endif
