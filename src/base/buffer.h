/* Bytes that live on the stack while they are few, as they are for any ordinary request. */
#ifndef RATION_BUFFER_H
#define RATION_BUFFER_H

#include <stdlib.h>
#include <string.h>

struct buffer {
    char *bytes;
    size_t size;
    size_t len; /* the caller's to move */
    char on_stack[2048];
};

static inline void buffer_init(struct buffer *buffer)
{
    buffer->bytes = buffer->on_stack;
    buffer->size = sizeof buffer->on_stack;
    buffer->len = 0;
}

static inline void buffer_free(struct buffer *buffer)
{
    if (buffer->bytes != buffer->on_stack)
        free(buffer->bytes);
}

/* Returns room for `more` bytes after the first `len`, which may move. NULL if there is no memory.
 */
static inline char *buffer_room(struct buffer *buffer, size_t more)
{
    if (buffer->len + more > buffer->size) {
        size_t size = 2 * buffer->len + more;
        char *larger = malloc(size);
        if (larger == NULL)
            return NULL;
        memcpy(larger, buffer->bytes, buffer->len);
        buffer_free(buffer);
        buffer->bytes = larger;
        buffer->size = size;
    }
    return buffer->bytes + buffer->len;
}

#endif
