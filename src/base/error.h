/* Writing a ration_error. Each function takes a NULL error, and returns the status. */
#ifndef RATION_ERROR_H
#define RATION_ERROR_H

#include "base/hot.h"
#include "ration.h"

#include <string.h>

__attribute__((cold, format(printf, 2, 3))) void error_write(ration_error *error,
                                                             const char *format, ...);
/* Puts more words in front of the message. */
__attribute__((cold, format(printf, 2, 3))) void error_prepend(ration_error *error,
                                                               const char *format, ...);

/* The same for "NAME: ", without printf(): a flood that fills a store makes many of these. */
void error_name(ration_error *error, const char *name);

static inline ration_status error_mark(ration_error *error, ration_status status)
{
    if (error != NULL)
        error->status = status;
    return status;
}

static inline bool error_is_wanted(ration_error *error)
{
    return error != NULL;
}

/* A macro, so that the compiler and the analyzers see which status comes back, and that a check
 * without an error makes no call. */
#define fail(error, status, ...)                                                                   \
    (error_is_wanted(error) ? error_write(error, __VA_ARGS__) : (void)0, error_mark(error, status))
#define fail_no_memory(error) fail(error, RATION_NO_MEMORY, "out of memory")
/* Passes the variable `status` on. If it is a failure, more words go in front of its message. */
#define fail_within(error, status, ...)                                                            \
    ((status) != RATION_OK ? error_prepend(error, __VA_ARGS__) : (void)0, status)

/* In a public function: stores are always given somewhere to write. */
#define ERROR_OR_SCRATCH(error)                                                                    \
    ration_error scratch_error_;                                                                   \
    if ((error) == NULL)                                                                           \
    (error) = &scratch_error_

/* Passes a failure on to the caller. Only for functions that hold nothing at that point. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        ration_status tried_ = (call);                                                             \
        if (UNLIKELY(tried_ != RATION_OK))                                                         \
            return tried_;                                                                         \
    } while (0)

/* Someone else's text, or errno's, as an argument for "%s". */
#define SHOWN_SIZE 160
#define SHOWN_BYTES(text, len) ration_escape(text, len, (char[SHOWN_SIZE]){0}, SHOWN_SIZE)
#define SHOWN(text) SHOWN_BYTES(text, strlen(text))
#define SHOWN_ERRNO(number) error_describe(number, (char[SHOWN_SIZE]){0})
const char *error_describe(int number, char text[SHOWN_SIZE]);

/* Whether a failure policy applies: the store failed, and not the caller. */
static inline bool is_store_failure(ration_status status)
{
    return status > RATION_NEVER_FITS && status != RATION_BUSY;
}

#endif
