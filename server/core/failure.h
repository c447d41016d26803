/* The server's own failures, in the form of the library's. */
#ifndef SERVER_CORE_FAILURE_H
#define SERVER_CORE_FAILURE_H

#include "ration.h"

#include <stdio.h>
#include <string.h>
#include <uv.h>

/* Someone else's text, as an argument for "%s". */
#define PRINTABLE_BYTES(text, len) ration_escape(text, len, (char[256]){0}, 256)
#define PRINTABLE(text) PRINTABLE_BYTES(text, strlen(text))

/* Fills in `error`, and is `cause`. A macro, so that the analyzers see which one comes back. */
#define failure(error, cause, ...)                                                                 \
    (snprintf((error)->message, sizeof(error)->message, __VA_ARGS__), (error)->status = (cause))

/* Passes a failure on. Only for functions that hold nothing. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        ration_status status_ = (call);                                                            \
        if (status_ != RATION_OK)                                                                  \
            return status_;                                                                        \
    } while (0)

static inline ration_status out_of_memory(ration_error *error)
{
    return failure(error, RATION_NO_MEMORY, "out of memory");
}

/* For what libuv returns while the server starts. */
static inline ration_status started(int result, ration_error *error)
{
    return result == 0
               ? RATION_OK
               : failure(error, RATION_UNAVAILABLE, "cannot start: %s", uv_strerror(result));
}

/* Whether the fault lies with the request, not with the store. */
static inline bool is_mistake(ration_status status)
{
    return status == RATION_INVALID || status == RATION_NEVER_FITS;
}

#endif
