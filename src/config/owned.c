#include "config/owned.h"

#include <stdlib.h>
#include <string.h>

void *array_grow(void *items, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? reallocarray(items, 2 * count + 1, size) : items;
}

void *owned_adopt(struct owned *owned, void *pointer)
{
    void **pointers = array_grow(owned->pointers, owned->count, sizeof *pointers);
    if (pointers == NULL) {
        free(pointer);
        return NULL;
    }
    owned->pointers = pointers;
    pointers[owned->count++] = pointer;
    return pointer;
}

void *owned_zeroes(struct owned *owned, size_t count, size_t size)
{
    return owned_adopt(owned, calloc(count, size));
}

char *owned_copy(struct owned *owned, const char *text)
{
    return owned_adopt(owned, strdup(text));
}

void owned_free(struct owned *owned)
{
    for (size_t i = 0; i < owned->count; i++)
        free(owned->pointers[i]);
    free(owned->pointers);
}
