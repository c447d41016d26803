/* A hash table from keys to counts. Whenever it has many rows it moves them to temporary files, so
 * that exact figures of a long log need little memory. */
#ifndef CLI_REPLAY_TABLE_H
#define CLI_REPLAY_TABLE_H

#include "logs/text.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>

#define TABLE_PARTS 32

struct row {
    struct row *next;
    uint32_t arrival; /* lower for a key that came earlier */
    uint16_t key_len;
    uint16_t width;     /* how many counts there are; the same in all rows of a table */
    long long counts[]; /* the key follows them */
};

/* Starts as zeroes. */
struct table {
    struct row **buckets;
    size_t capacity; /* a power of two */
    size_t count;    /* of the rows in memory */
    size_t cursor;   /* the bucket that the last row was taken from */
    uint32_t arrivals;
    uint64_t seed; /* random, since clients choose their keys and could flood a known hash */
    bool stays_in_memory;
    FILE *parts[TABLE_PARTS];
    size_t part_count;
};

static inline struct text row_key(const struct row *row)
{
    return (struct text){(const char *)(row->counts + row->width), row->key_len};
}

/* Adds to each of the key's counts. */
void table_add(struct table *table, struct text key, const long long *counts, size_t width);

/* In place of table_add(), for rows that have to stay where they are. A new one has zeroes. */
struct row *table_find(struct table *table, struct text key, size_t width);

/* After the last addition: takes out any key's row, with its whole counts, for the caller to free.
 * NULL when there are no more. */
struct row *table_take(struct table *table);

#endif
