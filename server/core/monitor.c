#include "monitor.h"

#include "log.h"
#include "service.h"

/* A little longer than it takes the tally to call a probe overdue. */
#define PATIENCE_US (1050 * RATION_MILLISECOND)

static uv_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uv_cond_t changed;
static int64_t due_at_us[CHECK_COUNT]; /* 0 unless the check is under way */

static void run_check(bool reads_fill)
{
    struct loaded_config *loaded = loaded_config_refresh(NULL);
    ration_error error;
    if (ration_tally_check(service.tally, service.store, reads_fill ? loaded->config : NULL,
                           &error) != RATION_OK)
        log_line(LOG_TROUBLE, "%s", error.message);
    loaded_config_drop(loaded);
}

static void attend(void *argument)
{
    int64_t *own_due_at_us = argument;
    uv_mutex_lock(&lock);
    for (;;) {
        while (*own_due_at_us == 0)
            uv_cond_wait(&changed, &lock);
        uv_mutex_unlock(&lock);
        run_check(own_due_at_us == &due_at_us[CHECK_FILL]);
        uv_mutex_lock(&lock);
        *own_due_at_us = 0;
        uv_cond_broadcast(&changed);
    }
}

ration_status monitors_start(ration_error *error)
{
    TRY(started(uv_cond_init(&changed), error));
    for (size_t i = 0; i < CHECK_COUNT; i++)
        TRY(started(uv_thread_create(&(uv_thread_t){0}, attend, &due_at_us[i]), error));
    return RATION_OK;
}

void monitor_await(enum check check)
{
    uv_mutex_lock(&lock);
    if (due_at_us[check] == 0) {
        due_at_us[check] = monotonic_us() + PATIENCE_US;
        uv_cond_broadcast(&changed);
    }
    int64_t until_us = due_at_us[check];
    for (int64_t left_us;
         due_at_us[check] == until_us && (left_us = until_us - monotonic_us()) > 0;)
        uv_cond_timedwait(&changed, &lock, (uint64_t)left_us * 1000);
    uv_mutex_unlock(&lock);
}

void monitors_stop(void)
{
    uv_mutex_lock(&lock);
    while (due_at_us[CHECK_HEALTH] != 0 || due_at_us[CHECK_FILL] != 0)
        uv_cond_wait(&changed, &lock);
    uv_mutex_unlock(&lock);
}
