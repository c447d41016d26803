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

static size_t words_of(const struct row *row)
{
    return (sizeof *row + body_size(row) + sizeof(long long) - 1) / sizeof(long long);
}

static uint32_t hash_of(uint64_t seed, struct text key)
{
    uint64_t hash = seed;
    for (size_t i = 0; i < key.len; i++) {
        hash = (hash ^ (unsigned char)key.at[i]) * GOLDEN_RATIO;
        hash ^= hash >> 32;
    }
    return (uint32_t)hash;
}

static void link_row(struct table *table, size_t place)
{
    uint32_t *bucket = &table->buckets[table_row(table, place)->hash & (table->bucket_count - 1)];
    table_row(table, place)->next = *bucket;
    *bucket = (uint32_t)place + 1;
}

static void add_buckets(struct table *table)
{
    if (table->bucket_count == 0 && getentropy(&table->seed, sizeof table->seed) != 0)
        die_without_memory();
    free(table->buckets);
    table->bucket_count = table->bucket_count > 0 ? 4 * table->bucket_count : 32;
    table->buckets = allocated(calloc(table->bucket_count, sizeof *table->buckets));
    for (size_t place = 0; place < table->words_used; place += words_of(table_row(table, place)))
        link_row(table, place);
}

size_t table_place(struct table *table, struct text key, size_t width)
{
    if (table->count == table->bucket_count)
        add_buckets(table);
    struct row head = {0, hash_of(table->seed, key), table->arrivals, (uint16_t)key.len,
                       (uint16_t)width};
    for (uint32_t next = table->buckets[head.hash & (table->bucket_count - 1)]; next != 0;) {
        const struct row *row = table_row(table, next - 1);
        if (row->hash == head.hash && row->key_len == key.len &&
            memcmp(row_key(row).at, key.at, key.len) == 0)
            return next - 1;
        next = row->next;
    }
    size_t place = table->words_used;
    table->words_used += words_of(&head);
    if (table->words_used >= UINT32_MAX)
        die_without_memory();
    if (table->words_used > table->words_allocated) {
        table->words_allocated = 2 * table->words_used;
        table->words =
            allocated(reallocarray(table->words, table->words_allocated, sizeof(long long)));
    }
    struct row *row = table_row(table, place);
    *row = head;
    memset(row->counts, 0, width * sizeof *row->counts);
    memcpy(row->counts + width, key.at, key.len);
    link_row(table, place);
    table->count++;
    table->arrivals++;
    return place;
}

static void drop_rows(struct table *table)
{
    memset(table->buckets, 0, table->bucket_count * sizeof *table->buckets);
    table->count = table->words_used = table->cursor = 0;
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
    for (size_t place = 0; place < table->words_used; place += words_of(table_row(table, place))) {
        const struct row *row = table_row(table, place);
        FILE *part = table->parts[(uint64_t)row->hash * TABLE_PARTS >> 32];
        size_t size = STORED_HEAD_SIZE + body_size(row);
        check_temporary_file(fwrite_unlocked((const char *)row + STORED_FROM, size, 1, part) == 1);
    }
    drop_rows(table);
}

void table_add(struct table *table, struct text key, const long long *counts, size_t width)
{
    if (table->count == ROWS_IN_MEMORY && !table->stays_in_memory && open_parts(table))
        spill(table);
    struct row *row = table_row(table, table_place(table, key, width));
    for (size_t i = 0; i < width; i++)
        row->counts[i] += counts[i];
}

static void load(struct table *table, FILE *part)
{
    drop_rows(table);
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

const struct row *table_next(struct table *table)
{
    if (table->part_count > 0 && !table->stays_in_memory)
        spill(table);
    table->stays_in_memory = true;
    while (table->cursor == table->words_used && table->part_count > 0)
        load(table, table->parts[--table->part_count]);
    if (table->cursor == table->words_used) {
        free(table->words);
        free(table->buckets);
        *table = (struct table){0};
        return NULL;
    }
    const struct row *row = table_row(table, table->cursor);
    table->cursor += words_of(row);
    return row;
}
