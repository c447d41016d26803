#include "monitor.h"

#include "call.h"
#include "clock.h"
#include "log.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#define OVERDUE_US RATION_SECOND
#define TAKE_FAILURE_LASTS_US RATION_SECOND
/* After a survey its thread rests this many times as long as that took, and so costs at most that
 * share of one processor, however often it is asked. */
#define SURVEY_REST_FACTOR 100

struct errand {
    struct monitor *monitor;
    void (*run)(struct monitor *monitor);
    pthread_t thread;
    bool started;
    int64_t asked_at_us; /* NEVER once it is done */
    int64_t rests_until_us;
};

struct monitor {
    ration_store *store;
    _Atomic int64_t take_failed_until_us; /* 0 after a take that worked */
    _Atomic ration_status take_failure;

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t changed;
    bool stopping;
    struct errand probe;
    struct errand survey;
    ration_status probe_status;
    bool has_stats;
    ration_stats stats;
};

static void probe(struct monitor *monitor)
{
    static const char key[] = "ration:probe";
    static const ration_rule rule = {.limit = 1, .period_us = RATION_SECOND};
    ration_result result;
    ration_error error;
    ration_status status =
        ration_peek(monitor->store, key, sizeof key - 1, &rule, 1, &result, &error);
    if (status == RATION_OK)
        status = result.cause;
    if (status != RATION_OK)
        log_line(LOG_TROUBLE, "%s", error.message);
    pthread_mutex_lock(&monitor->lock);
    monitor->probe_status = status;
    pthread_mutex_unlock(&monitor->lock);
}

static void survey(struct monitor *monitor)
{
    int64_t began_us = monotonic_us();
    struct loaded_config *loaded = NULL;
    loaded_config_refresh(&loaded);
    struct task task = {.operation = OP_STATS, .loaded = loaded};
    call_store(monitor->store, &(struct task *){&task}, 1);
    bool done = task.status == RATION_OK;
    if (!done)
        log_line(LOG_TROUBLE, "%s", task.error.message);
    for (size_t i = 0; i < loaded->policy_count; i++)
        loaded->meters[i]->live_keys = done ? (int64_t)task.live_keys[i] : -1;
    free(task.live_keys);
    loaded_config_drop(loaded);

    pthread_mutex_lock(&monitor->lock);
    monitor->has_stats = done && task.has_stats;
    monitor->stats = task.stats;
    if (done)
        monitor->survey.rests_until_us =
            began_us + (monotonic_us() - began_us) * SURVEY_REST_FACTOR;
    pthread_mutex_unlock(&monitor->lock);
}

static void *attend(void *argument)
{
    struct errand *errand = argument;
    struct monitor *monitor = errand->monitor;
    pthread_mutex_lock(&monitor->lock);
    while (!monitor->stopping) {
        if (errand->asked_at_us == NEVER) {
            pthread_cond_wait(&monitor->changed, &monitor->lock);
            continue;
        }
        pthread_mutex_unlock(&monitor->lock);
        errand->run(monitor);
        pthread_mutex_lock(&monitor->lock);
        errand->asked_at_us = NEVER;
    }
    pthread_mutex_unlock(&monitor->lock);
    return NULL;
}

static bool errand_start(struct errand *errand)
{
    errno = pthread_create(&errand->thread, NULL, attend, errand);
    errand->started = errno == 0;
    return errand->started;
}

struct monitor *monitor_start(ration_store *store)
{
    struct monitor *monitor = malloc(sizeof *monitor);
    if (monitor == NULL)
        return NULL;
    *monitor = (struct monitor){.store = store,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER,
                                .probe = {monitor, probe, .asked_at_us = NEVER},
                                .survey = {monitor, survey, .asked_at_us = NEVER}};
    if (errand_start(&monitor->probe) && errand_start(&monitor->survey))
        return monitor;
    monitor_stop(monitor);
    return NULL;
}

void monitor_stop(struct monitor *monitor)
{
    if (monitor == NULL)
        return;
    pthread_mutex_lock(&monitor->lock);
    monitor->stopping = true;
    pthread_cond_broadcast(&monitor->changed);
    pthread_mutex_unlock(&monitor->lock);
    if (monitor->probe.started)
        pthread_join(monitor->probe.thread, NULL);
    if (monitor->survey.started)
        pthread_join(monitor->survey.thread, NULL);
    free(monitor);
}

static void errand_ask(struct errand *errand)
{
    int64_t now_us = monotonic_us();
    if (errand->asked_at_us == NEVER && now_us >= errand->rests_until_us)
        errand->asked_at_us = now_us;
}

void monitor_ask(struct monitor *monitor, bool survey)
{
    pthread_mutex_lock(&monitor->lock);
    errand_ask(&monitor->probe);
    if (survey)
        errand_ask(&monitor->survey);
    pthread_cond_broadcast(&monitor->changed);
    pthread_mutex_unlock(&monitor->lock);
}

static bool is_overdue(const struct errand *errand)
{
    return errand->asked_at_us < monotonic_us() - OVERDUE_US;
}

static bool is_to_come(const struct errand *errand, int64_t asked_by_us)
{
    return errand->asked_at_us <= asked_by_us && !is_overdue(errand);
}

bool monitor_is_worth_waiting_for(struct monitor *monitor, bool survey, int64_t asked_by_us)
{
    pthread_mutex_lock(&monitor->lock);
    bool to_come = is_to_come(&monitor->probe, asked_by_us) ||
                   (survey && is_to_come(&monitor->survey, asked_by_us));
    pthread_mutex_unlock(&monitor->lock);
    return to_come;
}

/* A full store and a damaged key do not count: the other keys are still limited, and whoever sends
 * new keys must not be able to take every server out of service. */
void monitor_note_take(struct monitor *monitor, ration_status cause)
{
    if (cause == RATION_UNAVAILABLE || cause == RATION_TIMEOUT) {
        monitor->take_failure = cause;
        monitor->take_failed_until_us = monotonic_us() + TAKE_FAILURE_LASTS_US;
    } else if (cause == RATION_OK && monitor->take_failed_until_us != 0) {
        monitor->take_failed_until_us = 0;
    }
}

ration_status monitor_health(struct monitor *monitor)
{
    if (monotonic_us() < monitor->take_failed_until_us)
        return monitor->take_failure;
    pthread_mutex_lock(&monitor->lock);
    ration_status status = is_overdue(&monitor->probe) ? RATION_TIMEOUT : monitor->probe_status;
    pthread_mutex_unlock(&monitor->lock);
    return status;
}

bool monitor_stats(struct monitor *monitor, ration_stats *stats)
{
    pthread_mutex_lock(&monitor->lock);
    bool has_stats = monitor->has_stats;
    *stats = monitor->stats;
    pthread_mutex_unlock(&monitor->lock);
    return has_stats;
}
