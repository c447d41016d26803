#include "replay/log_file.h"

#include <errno.h>

static void refill(struct log_file *file)
{
    file->end -= file->start;
    memmove(file->buffer, file->buffer + file->start, file->end);
    file->start = 0;
    int count =
        gzread(file->stream, file->buffer + file->end, (unsigned)(LOG_BUFFER_SIZE - file->end));
    file->end += count > 0 ? (size_t)count : 0;
    file->ended = count <= 0;
    int code;
    gzerror(file->stream, &code);
    if (code != Z_OK)
        file->failure = code == Z_ERRNO ? strerror(errno) : "its gzip data is damaged or cut short";
}

/* Up to the next line end, or a whole buffer that has none. */
static const char *next_piece(struct log_file *file, size_t *len, bool *ends_line)
{
    for (;;) {
        const char *piece = file->buffer + file->start;
        size_t unread = file->end - file->start;
        const char *end = memchr(piece, '\n', unread);
        if (end == NULL && unread < LOG_BUFFER_SIZE && !file->ended) {
            refill(file);
            continue;
        }
        if (unread == 0 || file->failure != NULL)
            return NULL;
        /* Where there are only carriage returns, they end the lines. */
        if (end == NULL)
            end = memchr(piece, '\r', unread);
        *ends_line = end != NULL;
        *len = end != NULL ? (size_t)(end - piece) : unread;
        file->start += *len + *ends_line;
        return piece;
    }
}

bool log_file_next(struct log_file *file, struct text *line)
{
    bool ends_line;
    while ((line->at = next_piece(file, &line->len, &ends_line)) != NULL) {
        bool starts_line = !file->in_long_line;
        file->in_long_line = !ends_line;
        if (starts_line) {
            file->line_number++;
            return true;
        }
    }
    return false;
}
