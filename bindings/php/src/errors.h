/* From bad arguments and failed calls to exceptions. Whatever returns false here has thrown. */
#ifndef PHP_RATION_ERRORS_H
#define PHP_RATION_ERRORS_H

#include <php.h>

#include <ext/spl/spl_exceptions.h>
#include <ration.h>
#include <zend_exceptions.h>

/* The codes of an InvalidArgumentException for which an HTTP request can be to blame. */
#define HTTP_BAD_REQUEST 400
#define HTTP_TOO_LARGE 413

#define MAX_HTTP_STATUS 999

/* The caller's mistake is an InvalidArgumentException, and the rest a RateLimiterException.
 * An exception that is already pending becomes its previous one. */
ZEND_COLD void throw_status(ration_status status, const char *message);

static inline bool succeeded(ration_status status, const ration_error *error)
{
    if (status != RATION_OK)
        throw_status(status, error->message);
    return status == RATION_OK;
}

#define throw_invalid(...) zend_throw_exception_ex(spl_ce_InvalidArgumentException, 0, __VA_ARGS__)

/* `parameter` is the name in the stub, without the dollar. */
static inline bool check_range(const char *parameter, zend_long value, zend_long most)
{
    if (value >= 1 && value <= most)
        return true;
    throw_invalid("$%s must be 1 to " ZEND_LONG_FMT ", not " ZEND_LONG_FMT, parameter, most, value);
    return false;
}

bool check_seconds(const char *parameter, double seconds, int64_t least_us, int64_t *duration_us);

/* The library would read such text only up to the NUL. NULL passes. */
bool check_no_nul(const char *parameter, const zend_string *text);

static inline const char *text_or_null(const zend_string *text)
{
    return text != NULL ? ZSTR_VAL(text) : NULL;
}

/* A constructor can be called again like any method, even while the library uses the object. */
bool check_first_construction(const zend_object *object, bool constructed);

#endif
