/* Reading a file a line at a time, gzip or not, in constant memory however long its lines are. */
#ifndef CLI_REPLAY_LOG_FILE_H
#define CLI_REPLAY_LOG_FILE_H

#include "ration.h"
#include "replay/format/text.h"

#include <zlib.h>

#define LOG_BUFFER_SIZE (64 << 10)

/* Start with only `stream` set. */
struct log_file {
    gzFile stream;
    const char *failure; /* why a read failed */
    uint64_t line_number;
    bool ended;
    bool in_long_line;
    size_t start; /* what is unread lies from here to `end` */
    size_t end;
    char buffer[LOG_BUFFER_SIZE];
};

/* The next line, valid until the next call; false at the end or after a failure. Of a line that is
 * longer than the buffer it gives the start. */
bool log_file_next(struct log_file *file, struct text *line);

#endif
