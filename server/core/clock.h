/* The server's own time, for deadlines. Limits go by the store's clock. */
#ifndef SERVER_CORE_CLOCK_H
#define SERVER_CORE_CLOCK_H

#include "ration.h"

#include <time.h>

#define NEVER INT64_MAX

static inline int64_t monotonic_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * RATION_SECOND + now.tv_nsec / 1000;
}

#endif
