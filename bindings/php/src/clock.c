#include "clock.h"

#include "errors.h"

#include <ext/date/php_date.h>
#include <zend_interfaces.h>

static bool has_method(const zend_object *clock, const char *name)
{
    const zend_function *method =
        zend_hash_str_find_ptr(&clock->ce->function_table, name, strlen(name));
    return method != NULL &&
           (method->common.fn_flags & (ZEND_ACC_PUBLIC | ZEND_ACC_STATIC)) == ZEND_ACC_PUBLIC;
}

bool check_clock(uint32_t position, const zend_object *clock)
{
    if (clock == NULL || has_method(clock, "now"))
        return true;
    zend_argument_type_error(position, "must have a public method now(), as a PSR-20 clock has");
    return false;
}

void clock_attach(struct handle *handle, zend_object *clock)
{
    handle->clock = clock;
    if (clock != NULL)
        GC_ADDREF(clock);
}

static bool set_time(struct handle *handle, const zval *now)
{
    if (Z_TYPE_P(now) != IS_OBJECT ||
        !instanceof_function(Z_OBJCE_P(now), php_date_get_immutable_ce())) {
        zend_type_error("the clock's now() must return a DateTimeImmutable, not %s",
                        zend_zval_type_name(now));
        return false;
    }
    const timelib_time *time = Z_PHPDATE_P(now)->time;
    if (time == NULL || time->sse < handle->clock_start_s || time->sse > CLOCK_RANGE_S) {
        zend_value_error("the clock's now() must return a date within 12,000 years %s 1970",
                         handle->clock_start_s < 0 ? "of" : "after the start of");
        return false;
    }
    handle->opened_store->now_us = (time->sse - handle->clock_start_s) * RATION_SECOND + time->us;
    return true;
}

bool clock_call_now(struct handle *handle)
{
    zval now;
    zend_call_method_with_0_params(handle->clock, NULL, NULL, "now", &now);
    const zval *value = &now;
    ZVAL_DEREF(value);
    bool read = EG(exception) == NULL && set_time(handle, value);
    zval_ptr_dtor(&now);
    return read && EG(exception) == NULL;
}

bool clock_call_sleep(struct handle *handle, int64_t duration_us)
{
    if (!has_method(handle->clock, "sleep")) {
        zend_type_error("to wait, the clock must have a public method sleep(float $seconds)");
        return false;
    }
    zval seconds;
    ZVAL_DOUBLE(&seconds, (double)duration_us / RATION_SECOND);
    zend_call_method_with_1_params(handle->clock, NULL, NULL, "sleep", NULL, &seconds);
    return EG(exception) == NULL;
}
