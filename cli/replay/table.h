/* A hash table from keys to values of one size. One that `spills` moves its rows to temporary files
 * whenever it has many, so that exact figures of a long log need little memory. */
#ifndef CLI_REPLAY_TABLE_H
#define CLI_REPLAY_TABLE_H

#include "logs/text.h"
#include "ration.h"

#include <stdio.h>

#define TABLE_PARTS 32
#define TABLE_MAX_KEY_LEN (RATION_MAX_KEY_LEN + 4)
#define TABLE_MAX_VALUE_SIZE 64

/* Start with only the first three set. */
struct table {
    size_t value_size;
    bool spills;
    /* Adds to a value what its key gathered after a spill. NULL if there are no values. */
    void (*merge)(void *value, const void *later);

    struct chunk *chunk;
    struct slot *slots;
    size_t capacity; /* a power of two */
    size_t count;
    uint64_t seed; /* random, since clients choose their keys and could flood a known hash */
    FILE *parts[TABLE_PARTS];
};

/* These two return an exit status. A new value is zeroes. In a table that spills, a value stays
 * where it is only until the next call, and may have started again from zeroes. */
int table_find(struct table *table, struct text key, void **value);

/* Visits each key once, with its whole value, in no order. Only table_free() may follow a visit of
 * a table that spills. */
typedef int row_visitor(void *context, struct text key, const void *value);
int table_visit(struct table *table, row_visitor *visit, void *context);

void table_free(struct table *table);

#endif
