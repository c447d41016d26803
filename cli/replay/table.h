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
    uint32_t next; /* the place of the next row in its bucket, plus 1; 0 if there is none */
    uint32_t hash;
    uint32_t arrival; /* lower for a key that came earlier */
    uint16_t key_len;
    uint16_t width;     /* how many counts there are; the same in all rows of a table */
    long long counts[]; /* the key follows them */
};

/* Starts as zeroes. The rows lie one after another in `words`, and a row's place is an index. */
struct table {
    long long *words;
    size_t words_used;
    size_t words_allocated;
    size_t cursor;       /* the place of the row that table_next() gives next */
    uint32_t *buckets;   /* each is like a row's `next` */
    size_t bucket_count; /* a power of two */
    size_t count;        /* of the rows in memory */
    uint32_t arrivals;
    uint64_t seed; /* random, since clients choose their keys and could flood a known hash */
    bool stays_in_memory;
    FILE *parts[TABLE_PARTS];
    size_t part_count;
};

static inline struct row *table_row(const struct table *table, size_t place)
{
    return (struct row *)(table->words + place);
}

static inline struct text row_key(const struct row *row)
{
    return (struct text){(const char *)(row->counts + row->width), row->key_len};
}

/* Adds to each of the key's counts. */
void table_add(struct table *table, struct text key, const long long *counts, size_t width);

/* In place of table_add(), for rows that have to keep their places. A new one has zeroes. */
size_t table_place(struct table *table, struct text key, size_t width);

/* After the last addition: gives each key's row once, with its whole counts, and then NULL. That
 * leaves the table empty. */
const struct row *table_next(struct table *table);

#endif
