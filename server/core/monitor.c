#include "monitor.h"

#include "clock.h"
#include "loaded_config.h"
#include "log.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

/* A little longer than it takes the tally to call a probe overdue. */
#define PATIENCE_US (1050 * RATION_MILLISECOND)

struct monitor {
    ration_tally *tally;
    ration_store *store;
    bool surveys;
    pthread_t thread;

    uv_mutex_t lock; /* for what follows */
    uv_cond_t changed;
    bool stopping;
    int64_t asked_at_us; /* 0 once the check is done */
};

static void check(const struct monitor *monitor)
{
    struct loaded_config *loaded = NULL;
    loaded_config_refresh(&loaded);
    ration_error error;
    if (ration_tally_check(monitor->tally, monitor->store, monitor->surveys ? loaded->config : NULL,
                           &error) != RATION_OK)
        log_line(LOG_TROUBLE, "%s", error.message);
    loaded_config_drop(loaded);
}

static void *attend(void *argument)
{
    struct monitor *monitor = argument;
    uv_mutex_lock(&monitor->lock);
    while (!monitor->stopping) {
        if (monitor->asked_at_us == 0) {
            uv_cond_wait(&monitor->changed, &monitor->lock);
            continue;
        }
        uv_mutex_unlock(&monitor->lock);
        check(monitor);
        uv_mutex_lock(&monitor->lock);
        monitor->asked_at_us = 0;
        uv_cond_broadcast(&monitor->changed);
    }
    uv_mutex_unlock(&monitor->lock);
    return NULL;
}

struct monitor *monitor_start(ration_tally *tally, ration_store *store, bool surveys)
{
    struct monitor *monitor = malloc(sizeof *monitor);
    if (monitor == NULL)
        return NULL;
    *monitor = (struct monitor){tally, store, surveys, .lock = PTHREAD_MUTEX_INITIALIZER};
    int cause = -uv_cond_init(&monitor->changed);
    if (cause == 0)
        cause = pthread_create(&monitor->thread, NULL, attend, monitor);
    if (cause == 0)
        return monitor;
    free(monitor);
    errno = cause;
    return NULL;
}

void monitor_stop(struct monitor *monitor)
{
    if (monitor == NULL)
        return;
    uv_mutex_lock(&monitor->lock);
    monitor->stopping = true;
    uv_cond_broadcast(&monitor->changed);
    uv_mutex_unlock(&monitor->lock);
    pthread_join(monitor->thread, NULL);
    free(monitor);
}

void monitor_await(struct monitor *monitor)
{
    uv_mutex_lock(&monitor->lock);
    if (monitor->asked_at_us == 0) {
        monitor->asked_at_us = monotonic_us();
        uv_cond_broadcast(&monitor->changed);
    }
    int64_t asked_at_us = monitor->asked_at_us;
    for (int64_t left_us; monitor->asked_at_us == asked_at_us &&
                          (left_us = asked_at_us + PATIENCE_US - monotonic_us()) > 0;)
        uv_cond_timedwait(&monitor->changed, &monitor->lock, (uint64_t)left_us * 1000);
    uv_mutex_unlock(&monitor->lock);
}
