#include "errors.h"

#include "classes.h"

void throw_invalid(const char *format, ...)
{
    ration_error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    throw_failure(&error, RATION_INVALID);
}

void throw_failure(const ration_error *error, ration_status status)
{
    if (EG(exception) != NULL)
        return;
    if (status == RATION_INVALID || status == RATION_NEVER_FITS)
        zend_throw_exception(spl_ce_InvalidArgumentException, error->message,
                             status == RATION_NEVER_FITS ? HTTP_TOO_LARGE : 0);
    else
        zend_throw_exception(classes.exception, error->message, status);
}

int64_t microseconds(const char *parameter, double seconds, int64_t least_us)
{
    double nearest_us = round(seconds * RATION_SECOND);
    if (nearest_us >= (double)least_us && nearest_us <= (double)RATION_MAX_DURATION)
        return (int64_t)nearest_us;
    throw_invalid("$%s must be %G to %" PRId64 " seconds, not %.12G", parameter,
                  (double)least_us / RATION_SECOND, ration_seconds(RATION_MAX_DURATION), seconds);
    return least_us;
}

const char *c_string(const char *parameter, const zend_string *text)
{
    if (text == NULL)
        return NULL;
    if (zend_str_has_nul_byte(text))
        throw_invalid("$%s must not hold a NUL byte", parameter);
    return ZSTR_VAL(text);
}
