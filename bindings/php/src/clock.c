#include "clock.h"

#include <ext/date/php_date.h>
#include <zend_interfaces.h>

static bool has_method(const zval *clock, const char *name)
{
    const zend_function *method =
        zend_hash_str_find_ptr(&Z_OBJCE_P(clock)->function_table, name, strlen(name));
    return method != NULL &&
           (method->common.fn_flags & (ZEND_ACC_PUBLIC | ZEND_ACC_STATIC)) == ZEND_ACC_PUBLIC;
}

void check_clock(const zval *clock, uint32_t position)
{
    if (clock != NULL && !has_method(clock, "now"))
        zend_argument_type_error(position,
                                 "must have a public method now(), as a PSR-20 clock has");
}

static void set_time(struct handle *handle, const zval *now)
{
    ZVAL_DEREF(now);
    if (Z_TYPE_P(now) != IS_OBJECT ||
        !instanceof_function(Z_OBJCE_P(now), php_date_get_immutable_ce())) {
        zend_type_error("the clock's now() must return a DateTimeImmutable, not %s",
                        zend_zval_type_name(now));
        return;
    }
    const timelib_time *time = Z_PHPDATE_P(now)->time;
    if (time == NULL || time->sse < handle->clock_start_s || time->sse > CLOCK_RANGE_S)
        zend_value_error("the clock's now() must return a date within 12,000 years %s 1970",
                         handle->clock_start_s < 0 ? "of" : "after the start of");
    else
        handle->opened->now_us = (time->sse - handle->clock_start_s) * RATION_SECOND + time->us;
}

void clock_read(struct handle *handle)
{
    zval now;
    zend_call_method_with_0_params(Z_OBJ(handle->clock), NULL, NULL, "now", &now);
    if (EG(exception) == NULL)
        set_time(handle, &now);
    zval_ptr_dtor(&now);
}

/* Runs the handlers that pcntl_async_signals() would run once the method has returned. */
static void sleep_through_signals(int64_t duration_us)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    int64_t beyond_second_us = until.tv_nsec / 1000 + 1 + duration_us;
    until.tv_sec += beyond_second_us / RATION_SECOND;
    until.tv_nsec = beyond_second_us % RATION_SECOND * 1000;
    do {
        if (zend_atomic_bool_load_ex(&EG(vm_interrupt)) && zend_interrupt_function != NULL)
            zend_interrupt_function(EG(current_execute_data));
    } while (EG(exception) == NULL &&
             clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR);
}

void clock_sleep(struct handle *handle, int64_t duration_us)
{
    zval seconds;
    ZVAL_DOUBLE(&seconds, (double)duration_us / RATION_SECOND);
    if (Z_ISUNDEF(handle->clock))
        sleep_through_signals(duration_us);
    else if (has_method(&handle->clock, "sleep"))
        zend_call_method_with_1_params(Z_OBJ(handle->clock), NULL, NULL, "sleep", NULL, &seconds);
    else
        zend_type_error("to wait, the clock must have a public method sleep(float $seconds)");
}
