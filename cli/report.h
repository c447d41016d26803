/* How the command complains and fails. A failure ends the process on the spot, since a store stays
 * sound however its users end. So a function of the command that returns has done its job. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "ration.h"

#include <string.h>

enum {
    EXIT_DONE = 0,
    EXIT_REFUSED = 1,
    EXIT_BAD_INPUT = 2, /* or usage, or output that cannot be written */
    EXIT_STORE_FAILED = 3,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

/* Someone else's text, as an argument for "%s". */
#define ESCAPED_SIZE 256
#define ESCAPED_BYTES(text, len) ration_escape(text, len, (char[ESCAPED_SIZE]){0}, ESCAPED_SIZE)
#define ESCAPED(text) ESCAPED_BYTES(text, strlen(text))

/* One line on stderr, after the program's name. The second then exits with EXIT_BAD_INPUT. */
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void reject(const char *format, ...);

/* Dies unless a call of the library succeeded: must(ration_verify(store, &last_error)). */
extern ration_error last_error;
void must(ration_status status);
void must_run(ration_group *group, ration_action action);

_Noreturn void die_without_memory(void);
/* Returns `memory`, and dies if that is NULL. */
__attribute__((returns_nonnull)) void *allocated(void *memory);

/* Dies, with errno's cause, unless a step on a tmpfile() has `worked`. */
void check_temporary_file(bool worked);

/* A URL in the wrong place would be quoted by the message about it, password and all. */
void reject_url(const char *word);

#endif
