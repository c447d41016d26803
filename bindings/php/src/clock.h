/* The caller's clock. The library reads the time under a lock, where no PHP code may run, so the
 * clock is read before each call to it. Whatever returns false here has thrown. */
#ifndef PHP_RATION_CLOCK_H
#define PHP_RATION_CLOCK_H

#include "handle.h"

/* The furthest that a clock may be from 1970. */
#define CLOCK_RANGE_S INT64_C(400000000000)

/* `position` is that of the argument, from 1. NULL passes. */
bool check_clock(uint32_t position, const zend_object *clock);

/* Keeps `clock`, which may be NULL, for a store that was opened as clocked. */
void clock_attach(struct handle *handle, zend_object *clock);

bool clock_call_now(struct handle *handle);

static inline bool clock_read(struct handle *handle)
{
    return handle->clock == NULL || clock_call_now(handle);
}

bool clock_call_sleep(struct handle *handle, int64_t duration_us);

#endif
