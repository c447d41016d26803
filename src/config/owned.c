#include "config/owned.h"

#include <search.h>
#include <stdlib.h>

void *owned_zeroes(struct owned *owned, size_t count, size_t size)
{
    struct owned *link = calloc(1, sizeof *link + count * size);
    if (link == NULL)
        return NULL;
    insque(link, owned);
    return link + 1;
}

char *owned_copy(struct owned *owned, struct span text)
{
    char *copy = owned_zeroes(owned, span_len(text) + 1, 1);
    return copy != NULL ? memcpy(copy, text.from, span_len(text)) : NULL;
}

void *owned_grow(struct owned *owned, void *items, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    void *larger = is_full ? owned_zeroes(owned, 2 * count + 1, size) : items;
    return is_full && larger != NULL && count > 0 ? memcpy(larger, items, count * size) : larger;
}

void owned_drop(void *memory)
{
    if (memory != NULL) {
        remque((struct owned *)memory - 1);
        free((struct owned *)memory - 1);
    }
}

void owned_free(struct owned *owned)
{
    for (struct owned *link = owned->next, *next; link != NULL; link = next) {
        next = link->next;
        free(link);
    }
}
