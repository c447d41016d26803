/* From bad arguments and failed calls to exceptions.
 *
 * A method throws only its first mistake, and reaches no store once it has: see is_ready(). So what
 * converts an argument can throw and go on, and its caller need not check. */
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

ZEND_COLD void throw_invalid(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The caller's mistake is an InvalidArgumentException, and the rest a RateLimiterException. */
ZEND_COLD void throw_failure(const ration_error *error, ration_status status);

static inline bool succeeded(ration_status status, const ration_error *error)
{
    if (status != RATION_OK)
        throw_failure(error, status);
    return EG(exception) == NULL;
}

/* In these three, `parameter` is the name in the stub, without the dollar. */

static inline zend_long from_one_to(zend_long most, const char *parameter, zend_long value)
{
    if (value >= 1 && value <= most)
        return value;
    throw_invalid("$%s must be 1 to " ZEND_LONG_FMT ", not " ZEND_LONG_FMT, parameter, most, value);
    return 1;
}

int64_t microseconds(const char *parameter, double seconds, int64_t least_us);

/* For text that the library would read only up to a NUL. NULL stays NULL. */
const char *c_string(const char *parameter, const zend_string *text);

#endif
