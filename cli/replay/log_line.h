/* A line in Common or Combined Log Format: CLIENT IDENT USER [01/Aug/1995:06:00:00 +0000] ... */
#ifndef CLI_REPLAY_LOG_LINE_H
#define CLI_REPLAY_LOG_LINE_H

#include "ration.h"

#define LOG_MAX_CLIENT_LEN 255 /* as long as a host name can be */
#define LOG_MAX_STAMP_LEN 31

enum log_verdict {
    LOG_READ,
    LOG_BLANK,
    LOG_NO_TIME,
    LOG_BAD_TIME,
    LOG_EXTRA_FIELDS,
    LOG_BAD_CLIENT,
};

/* Zero it once, and use it for every line: it remembers the last time that it converted. */
struct log_line {
    const char *client; /* inside the line */
    size_t client_len;
    int64_t time_s; /* since 1970, and not negative */
    char stamp[LOG_MAX_STAMP_LEN + 1];
};

/* `text` is any bytes, without the line's end. */
enum log_verdict log_line_read(const char *text, size_t len, struct log_line *line);

/* What is wrong with a line that is neither read nor blank. */
const char *log_verdict_cause(enum log_verdict verdict);

#endif
