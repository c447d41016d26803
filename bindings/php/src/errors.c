#include "errors.h"

#include "classes.h"

void throw_status(ration_status status, const char *message)
{
    if (status == RATION_INVALID || status == RATION_NEVER_FITS)
        zend_throw_exception(spl_ce_InvalidArgumentException, message,
                             status == RATION_NEVER_FITS ? HTTP_TOO_LARGE : 0);
    else
        zend_throw_exception(classes.exception, message, status);
}

bool check_seconds(const char *parameter, double seconds, int64_t least_us, int64_t *duration_us)
{
    double nearest_us = round(seconds * RATION_SECOND);
    if (nearest_us >= (double)least_us && nearest_us <= (double)RATION_MAX_DURATION) {
        *duration_us = (int64_t)nearest_us;
        return true;
    }
    throw_invalid("$%s must be %G to %" PRId64 " seconds, not %.12G", parameter,
                  (double)least_us / RATION_SECOND, ration_seconds(RATION_MAX_DURATION), seconds);
    return false;
}

bool check_no_nul(const char *parameter, const zend_string *text)
{
    if (text == NULL || !zend_str_has_nul_byte(text))
        return true;
    throw_invalid("$%s must not hold a NUL byte", parameter);
    return false;
}

bool check_first_construction(const zend_object *object, bool constructed)
{
    if (constructed)
        zend_throw_error(NULL, "this %s is already constructed; make a new one",
                         ZSTR_VAL(object->ce->name));
    return !constructed;
}
