#include "replay/table.h"

#include <sys/random.h>

#define ROWS_IN_MEMORY (64 << 10)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* A file has each row from its `arrival` on. */
#define STORED_FROM offsetof(struct row, arrival)
#define STORED_HEAD_SIZE (sizeof(struct row) - STORED_FROM)

static size_t body_size(const struct row *row)
{
    return row->width * sizeof *row->counts + row->key_len;
}

static struct row **bucket_of(const struct table *table, struct text key)
{
    uint64_t hash = table->seed;
    for (size_t i = 0; i < key.len; i++) {
        hash = (hash ^ (unsigned char)key.at[i]) * GOLDEN_RATIO;
        hash ^= hash >> 32;
    }
    return &table->buckets[hash & (table->capacity - 1)];
}

/* Takes any row out of memory; NULL if there is none. */
static struct row *pop(struct table *table)
{
    if (table->count == 0)
        return NULL;
    while (table->buckets[table->cursor] == NULL)
        table->cursor = (table->cursor + 1) & (table->capacity - 1);
    struct row *row = table->buckets[table->cursor];
    table->buckets[table->cursor] = row->next;
    table->count--;
    return row;
}

static void grow(struct table *table)
{
    struct table old = *table;
    if (old.capacity == 0 && getentropy(&table->seed, sizeof table->seed) != 0)
        die_without_memory();
    table->capacity = old.capacity > 0 ? 2 * old.capacity : TABLE_PARTS;
    table->buckets = allocated(calloc(table->capacity, sizeof(struct row *)));
    for (struct row *row; (row = pop(&old)) != NULL;) {
        struct row **bucket = bucket_of(table, row_key(row));
        row->next = *bucket;
        *bucket = row;
    }
    free(old.buckets);
}

struct row *table_find(struct table *table, struct text key, size_t width)
{
    if (table->count >= table->capacity / 2)
        grow(table);
    struct row **bucket = bucket_of(table, key);
    for (struct row *row = *bucket; row != NULL; row = row->next)
        if (row->key_len == key.len && memcmp(row_key(row).at, key.at, key.len) == 0)
            return row;
    struct row head = {*bucket, table->arrivals++, (uint16_t)key.len, (uint16_t)width};
    struct row *row = *bucket = allocated(malloc(sizeof head + body_size(&head)));
    *row = head;
    memset(row->counts, 0, width * sizeof *row->counts);
    memcpy(row->counts + width, key.at, key.len);
    table->count++;
    return row;
}

/* Where there can be no temporary files, the rows stay in memory. */
static bool open_parts(struct table *table)
{
    while (table->part_count < TABLE_PARTS && (table->parts[table->part_count] = tmpfile()) != NULL)
        table->part_count++;
    table->stays_in_memory = table->part_count < TABLE_PARTS;
    while (table->stays_in_memory && table->part_count > 0)
        fclose(table->parts[--table->part_count]);
    return !table->stays_in_memory;
}

/* A key always goes to the same part, so each part can be summed up by itself. */
static void spill(struct table *table)
{
    for (struct row *row; (row = pop(table)) != NULL; free(row))
        check_temporary_file(fwrite_unlocked((char *)row + STORED_FROM,
                                             STORED_HEAD_SIZE + body_size(row), 1,
                                             table->parts[table->cursor % TABLE_PARTS]) == 1);
}

void table_add(struct table *table, struct text key, const long long *counts, size_t width)
{
    if (table->count == ROWS_IN_MEMORY && !table->stays_in_memory && open_parts(table))
        spill(table);
    struct row *row = table_find(table, key, width);
    for (size_t i = 0; i < width; i++)
        row->counts[i] += counts[i];
}

static void load(struct table *table, FILE *part)
{
    struct row *stored = allocated(malloc(sizeof *stored + UINT16_MAX));
    check_temporary_file(fseek(part, 0, SEEK_SET) == 0);
    while (fread((char *)stored + STORED_FROM, STORED_HEAD_SIZE, 1, part) == 1) {
        check_temporary_file(body_size(stored) <= UINT16_MAX &&
                             fread(stored->counts, body_size(stored), 1, part) == 1);
        table->arrivals = stored->arrival;
        table_add(table, row_key(stored), stored->counts, stored->width);
    }
    check_temporary_file(!ferror(part));
    fclose(part);
    free(stored);
}

struct row *table_take(struct table *table)
{
    if (table->part_count > 0 && !table->stays_in_memory) {
        spill(table);
        table->stays_in_memory = true;
        table->seed++; /* under the old one, a part's keys would share a few buckets */
    }
    while (table->count == 0 && table->part_count > 0)
        load(table, table->parts[--table->part_count]);
    return pop(table);
}
