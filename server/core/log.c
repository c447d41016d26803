#include "log.h"

#include "service.h"

#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_LINE_LEN 1000

/* O_NONBLOCK would also change the stream for the processes that share it. A pipe or a socket that
 * is ready takes up to PIPE_BUF bytes without waiting. */
static bool write_if_ready(int fd, const char *prefix, const char *text)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    char line[MAX_LINE_LEN + 32];
    int len = snprintf(line, sizeof line, "%s%.*s\n", prefix, MAX_LINE_LEN, text);
    struct pollfd stream = {.fd = fd, .events = POLLOUT};
    pthread_mutex_lock(&lock);
    bool written = poll(&stream, 1, 0) == 1 && stream.revents == POLLOUT &&
                   write(fd, line, (size_t)len) == len;
    pthread_mutex_unlock(&lock);
    return written;
}

bool log_for_tally(void *unused, const char *line)
{
    (void)unused;
    return write_if_ready(STDERR_FILENO, "ration: ", line);
}

static bool is_time_for_trouble(void)
{
    static _Atomic int64_t quiet_until_us;
    int64_t until_us = quiet_until_us;
    int64_t now_us = monotonic_us();
    return now_us >= until_us &&
           atomic_compare_exchange_strong(&quiet_until_us, &until_us, now_us + RATION_SECOND);
}

void log_line(enum log_kind kind, const char *format, ...)
{
    if (kind == LOG_TROUBLE && !is_time_for_trouble())
        return;
    char text[MAX_LINE_LEN + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (kind == LOG_READY)
        write_if_ready(STDOUT_FILENO, "", text);
    else
        log_for_tally(NULL, text);
}
