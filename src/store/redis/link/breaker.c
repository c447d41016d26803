#include "store/redis/link/breaker.h"

#include "algorithm/verdict.h"
#include "base/error.h"

/* A try that fails at once costs little, so only timeouts make the pause grow. */
#define FIRST_PAUSE_US (100 * RATION_MILLISECOND)
#define LONGEST_PAUSE_US (5 * RATION_SECOND)

void breaker_start(struct breaker *breaker, struct clock_source *clock, int64_t timeout_us)
{
    breaker->clock = clock;
    breaker->timeout_us = timeout_us;
    pthread_mutex_init(&breaker->mutex, NULL);
    atomic_store(&breaker->count, 0);
}

static struct outage *find(struct breaker *breaker, const struct endpoint *endpoint)
{
    for (size_t i = 0; i < breaker->count; i++)
        if (endpoint_equal(&breaker->outages[i].endpoint, endpoint))
            return &breaker->outages[i];
    return NULL;
}

/* When there is no room, the outage that nobody has tried for longest makes way. */
static struct outage *add(struct breaker *breaker, const struct endpoint *endpoint)
{
    struct outage *outage = breaker->outages;
    if (breaker->count < MAX_OUTAGES)
        outage += breaker->count++;
    else
        for (size_t i = 1; i < MAX_OUTAGES; i++)
            if (breaker->outages[i].retry_at_us < outage->retry_at_us)
                outage = &breaker->outages[i];
    outage->endpoint = *endpoint;
    outage->pause_us = FIRST_PAUSE_US;
    return outage;
}

ration_status breaker_admit(struct breaker *breaker, const struct endpoint *endpoint,
                            ration_error *error)
{
    if (breaker->count == 0)
        return RATION_OK;
    int64_t now_us = clock_now_us(breaker->clock);
    ration_status status = RATION_OK;
    pthread_mutex_lock(&breaker->mutex);
    struct outage *outage = find(breaker, endpoint);
    if (outage != NULL && now_us < outage->retry_at_us) {
        status = fail(error, RATION_UNAVAILABLE, "%s (a moment ago; not tried again yet)",
                      outage->cause.message);
    } else if (outage != NULL) {
        if (outage->cause.status == RATION_TIMEOUT)
            outage->pause_us = least(4 * outage->pause_us, LONGEST_PAUSE_US);
        outage->retry_at_us = now_us + breaker->timeout_us;
    }
    pthread_mutex_unlock(&breaker->mutex);
    return status;
}

void breaker_trip(struct breaker *breaker, const struct endpoint *endpoint,
                  const ration_error *cause)
{
    int64_t now_us = clock_now_us(breaker->clock);
    pthread_mutex_lock(&breaker->mutex);
    struct outage *outage = find(breaker, endpoint);
    if (outage == NULL)
        outage = add(breaker, endpoint);
    outage->cause = *cause;
    outage->retry_at_us =
        now_us + (cause->status == RATION_TIMEOUT ? outage->pause_us : FIRST_PAUSE_US);
    pthread_mutex_unlock(&breaker->mutex);
}

void breaker_reset(struct breaker *breaker, const struct endpoint *endpoint)
{
    if (breaker->count == 0)
        return;
    pthread_mutex_lock(&breaker->mutex);
    struct outage *outage = find(breaker, endpoint);
    if (outage != NULL)
        *outage = breaker->outages[--breaker->count];
    pthread_mutex_unlock(&breaker->mutex);
}
