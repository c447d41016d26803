/* InMemoryRateLimiter: a memory store of its own, on the caller's clock. */
#include "clock.h"

#include "errors.h"

#include <ext/date/php_date.h>
#include <zend_interfaces.h>

/* The library counts from 0, and a test's clock may start before 1970. */
#define CLOCK_RANGE_S INT64_C(400000000000)

static bool read_time(const zval *now, int64_t *now_us)
{
    if (Z_TYPE_P(now) != IS_OBJECT ||
        !instanceof_function(Z_OBJCE_P(now), php_date_get_immutable_ce())) {
        zend_type_error("the clock's now() must return a DateTimeImmutable, not %s",
                        zend_zval_type_name(now));
        return false;
    }
    const timelib_time *time = Z_PHPDATE_P(now)->time;
    if (time == NULL || time->sse < -CLOCK_RANGE_S || time->sse > CLOCK_RANGE_S) {
        zend_value_error("the clock's now() must return a date within 12,000 years of 1970");
        return false;
    }
    *now_us = (time->sse + CLOCK_RANGE_S) * RATION_SECOND + time->us;
    return true;
}

bool in_memory_read_clock(struct handle *handle)
{
    zval now;
    zend_call_method_with_0_params(handle->clock, NULL, NULL, "now", &now);
    const zval *value = &now;
    ZVAL_DEREF(value);
    bool read = EG(exception) == NULL && read_time(value, &handle->now_us);
    zval_ptr_dtor(&now);
    return read && EG(exception) == NULL;
}

static int64_t last_reading_us(void *handle)
{
    return ((struct handle *)handle)->now_us;
}

static bool check_clock(const zend_object *clock)
{
    const zend_function *now = zend_hash_str_find_ptr(&clock->ce->function_table, ZEND_STRL("now"));
    if (now != NULL &&
        (now->common.fn_flags & (ZEND_ACC_PUBLIC | ZEND_ACC_STATIC)) == ZEND_ACC_PUBLIC)
        return true;
    zend_argument_type_error(1, "must have a public method now(), as a PSR-20 clock has");
    return false;
}

ZEND_METHOD(Ration_InMemoryRateLimiter, __construct)
{
    zval *clock = NULL;
    struct handle *handle = THIS_HANDLE;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|o!", &clock) != SUCCESS ||
        !check_first_construction(&handle->object, handle->store != NULL) ||
        (clock != NULL && !check_clock(Z_OBJ_P(clock))))
        RETURN_THROWS();

    ration_options options = {.now_us = clock != NULL ? last_reading_us : NULL, .context = handle};
    ration_store *store;
    ration_error error;
    if (!succeeded(ration_open("memory:", &options, &store, &error), &error))
        RETURN_THROWS();
    handle_attach(handle, opened_store(store));
    if (clock != NULL) {
        handle->clock = Z_OBJ_P(clock);
        GC_ADDREF(handle->clock);
    }
}
