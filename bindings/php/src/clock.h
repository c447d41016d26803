/* Reading the time and sleeping, by the caller's clock if there is one. The library reads the time
 * under a lock, where no PHP code may run, so that clock is read before each call to it. */
#ifndef PHP_RATION_CLOCK_H
#define PHP_RATION_CLOCK_H

#include "handle.h"

/* The furthest that a clock may be from 1970. */
#define CLOCK_RANGE_S INT64_C(400000000000)

/* `position` is that of the argument, from 1. NULL passes. */
void check_clock(const zval *clock, uint32_t position);

void clock_read(struct handle *handle);

/* Comes before every use of a store. It is false if the method or the clock has thrown. */
static inline bool is_ready(struct handle *handle)
{
    if (!Z_ISUNDEF(handle->clock) && EG(exception) == NULL)
        clock_read(handle);
    return EG(exception) == NULL;
}

/* It ends early if PHP code throws or exits meanwhile: the clock's sleep(), or a signal handler. */
void clock_sleep(struct handle *handle, int64_t duration_us);

#endif
