#include "logs/lines.h"

char *lines_make_room(struct lines *lines, size_t *size)
{
    lines->end -= lines->start;
    memmove(lines->buffer, lines->buffer + lines->start, lines->end);
    lines->start = 0;
    *size = LINES_BUFFER_SIZE - lines->end;
    return lines->buffer + lines->end;
}

bool lines_next(struct lines *lines, bool ended, struct text *line)
{
    for (;;) {
        /* A file that is truncated under a writer without O_APPEND starts with a hole. */
        while (lines->start < lines->end && lines->buffer[lines->start] == '\0')
            lines->start++;
        struct text unread = {lines->buffer + lines->start, lines->end - lines->start};
        const char *end = memchr(unread.at, '\n', unread.len);
        if (end == NULL && (unread.len == 0 || (unread.len < LINES_BUFFER_SIZE && !ended)))
            return false;
        /* Where there are only carriage returns, they end the lines. */
        if (end == NULL)
            end = memchr(unread.at, '\r', unread.len);
        *line = end != NULL ? text_between(unread.at, end) : unread;
        lines->start += line->len + (end != NULL);
        bool starts_line = !lines->skips_rest_of_line;
        lines->skips_rest_of_line = end == NULL;
        if (starts_line)
            return true;
    }
}
