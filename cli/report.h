/* How the command speaks and ends. A function that returns an exit status other than EXIT_DONE has
 * said why on stderr. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "ration.h"

#include <jansson.h>
#include <string.h>

enum {
    EXIT_DONE = 0,
    EXIT_REFUSED = 1,
    EXIT_BAD_INPUT = 2, /* or usage, or output that cannot be written */
    EXIT_STORE_FAILED = 3,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

/* Passes an exit status on, unless it is EXIT_DONE. Only for functions that hold nothing. */
#define STOP_UNLESS_DONE(call)                                                                     \
    do {                                                                                           \
        int exit_status_ = (call);                                                                 \
        if (exit_status_ != EXIT_DONE)                                                             \
            return exit_status_;                                                                   \
    } while (0)

/* Someone else's text, as an argument for "%s". */
#define ESCAPED_SIZE 256
#define ESCAPED_BYTES(text, len) ration_escape(text, len, (char[ESCAPED_SIZE]){0}, ESCAPED_SIZE)
#define ESCAPED(text) ESCAPED_BYTES(text, strlen(text))

/* One line on stderr, after the program's name. */
__attribute__((format(printf, 1, 2))) void report_note(const char *format, ...);

/* Macros, so that the compiler and the analyzers see which status comes back. */
#define report_bad_input(...) (report_note(__VA_ARGS__), EXIT_BAD_INPUT)
#define report_no_memory() (report_note("out of memory"), EXIT_STORE_FAILED)

/* Whether the fault lies with the request, not with the store. */
static inline bool call_was_mistaken(ration_status status)
{
    return status == RATION_INVALID || status == RATION_NEVER_FITS;
}

/* The exit status for what a call of the library returned. */
int report_status(ration_status status, const ration_error *error);

/* Prints `json`, which may be NULL for want of memory, on one line, and frees it. */
int report_json(json_t *json);

#endif
