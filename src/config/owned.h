/* Memory that is freed all at once: everything that a policy file was parsed into. */
#ifndef RATION_CONFIG_OWNED_H
#define RATION_CONFIG_OWNED_H

#include "ration.h"

struct owned {
    void **pointers;
    size_t count;
};

/* Takes over what malloc() returned. All three return NULL if there is no memory. */
void *owned_adopt(struct owned *owned, void *pointer);
void *owned_zeroes(struct owned *owned, size_t count, size_t size);
char *owned_copy(struct owned *owned, const char *text);

void owned_free(struct owned *owned);

/* Makes room for one more item in an array that starts as NULL, and that only this has grown.
 * Returns the array, or NULL and leaves it as it was. */
void *array_grow(void *items, size_t count, size_t size);

#endif
