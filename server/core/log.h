/* The server's output. It never waits for a reader: a line that cannot be written now is dropped.
 */
#ifndef SERVER_CORE_LOG_H
#define SERVER_CORE_LOG_H

#include "ration.h"

enum log_kind {
    LOG_READY,  /* on stdout, and as it is. The rest go to stderr, after the program's name */
    LOG_NOTICE, /* starting, reloading and stopping */
    LOG_TROUBLE /* a failure that may repeat with every request: one a second */
};

__attribute__((format(printf, 2, 3))) void log_line(enum log_kind kind, const char *format, ...);

/* For the library's lines, as notices. */
ration_logger log_for_tally;

#endif
