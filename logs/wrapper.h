/* What container runtimes and system loggers put around a server's lines. */
#ifndef LOGS_WRAPPER_H
#define LOGS_WRAPPER_H

#include "logs/lines.h"

enum wrapper {
    WRAPPER_NONE,
    WRAPPER_RUNTIME, /* TIME stdout F */
    WRAPPER_JSON,    /* {"log": ...} */
    WRAPPER_NAME,    /* "web-1  | " and "[pod/web/nginx] " */
    WRAPPER_TIME,
    WRAPPER_SYSLOG,
    WRAPPER_RFC_5424,
    WRAPPER_CONSOLE, /* Caddy's time, level and logger, before its JSON */
    WRAPPER_COUNT
};

/* A line, as its wrappers come off. */
struct wrapped {
    struct text line;
    struct text time; /* of the innermost wrapper that has a whole one */
    bool is_stderr;
    bool is_partial; /* the stream's next line continues it */
};

/* Takes off one wrapper that is a prefix, and says which. */
enum wrapper wrapper_remove(struct wrapped *wrapped);

/* Runtimes cut a long line into pieces. Starts as zeroes. */
struct pieces {
    size_t len;
    char bytes[LINES_BUFFER_SIZE]; /* what does not fit is cut off */
};

/* Keeps a partial line and returns false. Otherwise puts what was kept in front of the line. */
bool pieces_join(struct pieces *pieces, struct wrapped *wrapped);

#endif
