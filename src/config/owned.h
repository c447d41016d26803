/* Memory that is freed all at once: everything that a policy file was parsed into. */
#ifndef RATION_CONFIG_OWNED_H
#define RATION_CONFIG_OWNED_H

#include "base/span.h"

/* The head of a list of allocations, and the start of each. All zeroes is an empty list. */
struct owned {
    struct owned *next, *previous;
};

/* All three return NULL if there is no memory. */
void *owned_zeroes(struct owned *owned, size_t count, size_t size);
/* Adds a NUL. */
char *owned_copy(struct owned *owned, struct span text);
/* Makes room for one more item in an array that starts as NULL, and that only this has grown. */
void *owned_grow(struct owned *owned, void *items, size_t count, size_t size);

/* Frees one allocation before the rest. NULL is ignored. */
void owned_drop(void *memory);
void owned_free(struct owned *owned);

#endif
