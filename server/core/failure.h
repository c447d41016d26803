/* The server's own failures, in the form of the library's. */
#ifndef SERVER_CORE_FAILURE_H
#define SERVER_CORE_FAILURE_H

#include "ration.h"

#include <string.h>

/* Someone else's text, as an argument for "%s". */
#define PRINTABLE_BYTES(text, len) ration_escape(text, len, (char[256]){0}, 256)
#define PRINTABLE(text) PRINTABLE_BYTES(text, strlen(text))

__attribute__((format(printf, 3, 4))) void
failure_describe(ration_error *error, ration_status status, const char *format, ...);

/* Fills in `error`, and is `status`. A macro, so that the analyzers see which one comes back. */
#define failure(error, status, ...) (failure_describe(error, status, __VA_ARGS__), status)

/* Passes a failure on. Only for functions that hold nothing. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        ration_status status_ = (call);                                                            \
        if (status_ != RATION_OK)                                                                  \
            return status_;                                                                        \
    } while (0)

/* Whether the fault lies with the request, not with the store. */
static inline bool is_mistake(ration_status status)
{
    return status == RATION_INVALID || status == RATION_NEVER_FITS;
}

#endif
