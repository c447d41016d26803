/* The circuit breaker: which servers are down, so that callers do not each wait to find out. After
 * a pause one caller tries again, and the others go on failing at once until it reports. */
#include "store/redis/link/servers.h"

/* A try that fails at once costs little, so only timeouts make the pause grow. */
#define FIRST_PAUSE_US (100 * RATION_MILLISECOND)
#define LONGEST_PAUSE_US (5 * RATION_SECOND)

static struct outage *find(struct network *network, const struct endpoint *endpoint)
{
    for (size_t i = 0; i < network->outage_count; i++)
        if (endpoint_equal(&network->outages[i].endpoint, endpoint))
            return &network->outages[i];
    return NULL;
}

/* When there is no room, the outage that nobody has tried for longest makes way. */
static struct outage *add(struct network *network, const struct endpoint *endpoint)
{
    struct outage *outage = network->outages;
    if (network->outage_count < MAX_OUTAGES)
        outage += network->outage_count++;
    else
        for (size_t i = 1; i < MAX_OUTAGES; i++)
            if (network->outages[i].retry_at_us < outage->retry_at_us)
                outage = &network->outages[i];
    *outage = (struct outage){*endpoint, .pause_us = FIRST_PAUSE_US};
    return outage;
}

ration_status breaker_admit(struct network *network, const struct endpoint *endpoint,
                            ration_error *error)
{
    if (network->outage_count == 0)
        return RATION_OK;
    int64_t now_us = clock_now_us(network->clock);
    ration_status status = RATION_OK;
    pthread_mutex_lock(&network->mutex);
    struct outage *outage = find(network, endpoint);
    if (outage != NULL && now_us < outage->retry_at_us) {
        status = fail(error, RATION_UNAVAILABLE, "%s (a moment ago; not tried again yet)",
                      outage->cause.message);
    } else if (outage != NULL) {
        if (outage->cause.status == RATION_TIMEOUT)
            outage->pause_us = least(4 * outage->pause_us, LONGEST_PAUSE_US);
        outage->retry_at_us = now_us + network->settings.timeout_us;
    }
    pthread_mutex_unlock(&network->mutex);
    return status;
}

void breaker_report(struct network *network, const struct endpoint *endpoint,
                    const ration_error *cause)
{
    if (cause == NULL && network->outage_count == 0)
        return;
    int64_t now_us = clock_now_us(network->clock);
    pthread_mutex_lock(&network->mutex);
    struct outage *outage = find(network, endpoint);
    if (cause != NULL) {
        outage = outage != NULL ? outage : add(network, endpoint);
        outage->cause = *cause;
        outage->retry_at_us =
            now_us + (cause->status == RATION_TIMEOUT ? outage->pause_us : FIRST_PAUSE_US);
    } else if (outage != NULL) {
        *outage = network->outages[--network->outage_count];
    }
    pthread_mutex_unlock(&network->mutex);
}
