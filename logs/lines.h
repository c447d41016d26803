/* Cuts a stream of bytes into lines, in constant memory however long they are. */
#ifndef LOGS_LINES_H
#define LOGS_LINES_H

#include "logs/text.h"

#define LINES_BUFFER_SIZE (64 << 10)

/* Starts as zeroes. */
struct lines {
    bool skips_rest_of_line;
    size_t start; /* what is unread lies from here to `end`; add to `end` after filling the room */
    size_t end;
    char buffer[LINES_BUFFER_SIZE];
};

/* Where more bytes go, and in `*size` how many fit. Lines that were given before become invalid. */
char *lines_make_room(struct lines *lines, size_t *size);

/* The next whole line; false if that needs more bytes. If the stream has `ended`, what is left is a
 * line too. Of one that is longer than the buffer it gives the start. */
bool lines_next(struct lines *lines, bool ended, struct text *line);

#endif
