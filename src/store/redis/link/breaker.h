/* The circuit breaker: which servers are down, so that callers do not each wait to find out. After
 * a pause one caller tries again, and the others go on failing at once until it reports. */
#ifndef RATION_BREAKER_H
#define RATION_BREAKER_H

#include "os/clock.h"
#include "store/redis/link/endpoint.h"

#include <pthread.h>

#define MAX_OUTAGES 32

struct outage {
    struct endpoint endpoint;
    int64_t retry_at_us;
    int64_t pause_us; /* after the next timeout */
    ration_error cause;
};

struct breaker {
    struct clock_source *clock;
    int64_t timeout_us;
    pthread_mutex_t mutex;
    _Atomic size_t count; /* read without the mutex, to skip it while all is well */
    struct outage outages[MAX_OUTAGES];
};

/* Also starts it afresh in a forked child. */
void breaker_start(struct breaker *breaker, struct clock_source *clock, int64_t timeout_us);

/* Fails if the server is to be left alone. If not, report how it went with one of the other two. */
ration_status breaker_admit(struct breaker *breaker, const struct endpoint *endpoint,
                            ration_error *error);
void breaker_trip(struct breaker *breaker, const struct endpoint *endpoint,
                  const ration_error *cause);
void breaker_reset(struct breaker *breaker, const struct endpoint *endpoint);

#endif
