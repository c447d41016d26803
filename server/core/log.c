#include "log.h"

#include "clock.h"

#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const int lines_per_second[LOG_KINDS] = {[LOG_READY] = INT_MAX,
                                                [LOG_NOTICE] = INT_MAX,
                                                [LOG_TROUBLE] = 1,
                                                [LOG_REFUSAL] = 50,
                                                [LOG_BLOCK] = 50};

static _Atomic uint64_t dropped;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the seconds, and for writing */
static struct {
    int64_t ends_at_us;
    int lines;
} seconds[LOG_KINDS];

static bool is_within_rate(enum log_kind kind)
{
    int64_t now_us = monotonic_us();
    if (now_us >= seconds[kind].ends_at_us) {
        seconds[kind].ends_at_us = now_us + RATION_SECOND;
        seconds[kind].lines = 0;
    }
    return seconds[kind].lines++ < lines_per_second[kind];
}

/* O_NONBLOCK would also change the stream for the processes that share it. A pipe or a socket that
 * is ready takes up to PIPE_BUF bytes without waiting. */
static bool write_if_ready(int fd, const char *line, size_t len)
{
    struct pollfd stream = {.fd = fd, .events = POLLOUT};
    return poll(&stream, 1, 0) == 1 && stream.revents == POLLOUT &&
           write(fd, line, len) == (ssize_t)len;
}

__attribute__((format(printf, 2, 0))) static bool write_line(enum log_kind kind, const char *format,
                                                             va_list arguments)
{
    char line[1024];
    size_t len = (size_t)sprintf(line, "%s", kind == LOG_READY ? "" : "ration: ");
    vsnprintf(line + len, sizeof line - len, format, arguments);
    len = strlen(line);
    line[len++] = '\n';
    return write_if_ready(kind == LOG_READY ? STDOUT_FILENO : STDERR_FILENO, line, len);
}

void log_line(enum log_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&lock);
    if (is_within_rate(kind))
        dropped += !write_line(kind, format, arguments);
    else
        dropped += kind != LOG_TROUBLE;
    pthread_mutex_unlock(&lock);
    va_end(arguments);
}

uint64_t log_dropped(void)
{
    return dropped;
}
