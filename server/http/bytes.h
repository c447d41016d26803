/* A buffer that grows. All zeroes is an empty one. */
#ifndef SERVER_HTTP_BYTES_H
#define SERVER_HTTP_BYTES_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct bytes {
    char *at;
    size_t len;
    size_t size;
    bool failed; /* memory ran out, and something is missing */
};

static inline void bytes_add(struct bytes *bytes, const void *more, size_t len)
{
    if (bytes->at == NULL || bytes->len + len > bytes->size) {
        size_t size = 2 * bytes->len + len + 512;
        char *larger = realloc(bytes->at, size);
        if (larger == NULL) {
            bytes->failed = true;
            return;
        }
        bytes->at = larger;
        bytes->size = size;
    }
    memcpy(bytes->at + bytes->len, more, len);
    bytes->len += len;
}

static inline void bytes_add_text(struct bytes *bytes, const char *text)
{
    bytes_add(bytes, text, strlen(text));
}

static inline void bytes_free(struct bytes *bytes)
{
    free(bytes->at);
    *bytes = (struct bytes){0};
}

/* Takes `len` bytes off the front. */
static inline void bytes_consume(struct bytes *bytes, size_t len)
{
    bytes->len -= len;
    if (bytes->len == 0)
        bytes_free(bytes);
    else if (len > 0)
        memmove(bytes->at, bytes->at + len, bytes->len);
}

#endif
