/* The server's own time, for deadlines. Limits go by the store's clock. */
#ifndef SERVER_CORE_CLOCK_H
#define SERVER_CORE_CLOCK_H

#include "ration.h"

#include <uv.h>

static inline int64_t monotonic_us(void)
{
    return (int64_t)(uv_hrtime() / 1000);
}

#endif
