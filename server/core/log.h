/* The server's output. It never waits for a reader: a line that cannot be written now is dropped,
 * and counted. */
#ifndef SERVER_CORE_LOG_H
#define SERVER_CORE_LOG_H

#include <stdint.h>

/* Each kind of line has a rate of its own, so that a flood of one cannot hide another. */
enum log_kind {
    LOG_READY,   /* on stdout, and as it is. The rest go to stderr, after the program's name */
    LOG_NOTICE,  /* starting, reloading and stopping */
    LOG_TROUBLE, /* a failure that may repeat with every request */
    LOG_REFUSAL,
    LOG_BLOCK,
    LOG_KINDS
};

__attribute__((format(printf, 2, 3))) void log_line(enum log_kind kind, const char *format, ...);

/* Lines that were lost, apart from repeats of trouble. */
uint64_t log_dropped(void);

#endif
