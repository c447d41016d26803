#include "replay/table.h"

#include "report.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

#define FIRST_CAPACITY 16
#define ROWS_IN_MEMORY (64 << 10)
#define CHUNK_SIZE (60 << 10)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct slot {
    char *row; /* the value, and then the key */
    uint32_t hash;
    uint16_t key_len;
};

/* Rows are only ever freed all together. */
struct chunk {
    struct chunk *older;
    size_t used;
    char bytes[CHUNK_SIZE];
};

static char *allocate_row(struct table *table, size_t size)
{
    size = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
    if (table->chunk == NULL || table->chunk->used + size > CHUNK_SIZE) {
        struct chunk *chunk = malloc(sizeof *chunk);
        if (chunk == NULL)
            return NULL;
        chunk->older = table->chunk;
        chunk->used = 0;
        table->chunk = chunk;
    }
    table->chunk->used += size;
    return table->chunk->bytes + table->chunk->used - size;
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

static struct text key_of(const struct table *table, const struct slot *slot)
{
    return (struct text){slot->row + table->value_size, slot->key_len};
}

/* The key's slot, or the empty one where it belongs. */
static struct slot *slot_of(const struct table *table, uint32_t hash, struct text key)
{
    for (size_t i = hash;; i++) {
        struct slot *slot = &table->slots[i & (table->capacity - 1)];
        if (slot->row == NULL || (slot->hash == hash && slot->key_len == key.len &&
                                  memcmp(key_of(table, slot).at, key.at, key.len) == 0))
            return slot;
    }
}

static bool grow(struct table *table)
{
    struct table larger = *table;
    larger.capacity = table->capacity > 0 ? 2 * table->capacity : FIRST_CAPACITY;
    if (table->capacity == 0 && getentropy(&larger.seed, sizeof larger.seed) != 0)
        return false;
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (larger.slots == NULL)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].row != NULL)
            *slot_of(&larger, table->slots[i].hash, key_of(table, &table->slots[i])) =
                table->slots[i];
    free(table->slots);
    table->slots = larger.slots;
    table->capacity = larger.capacity;
    table->seed = larger.seed;
    return true;
}

static void drop_rows(struct table *table)
{
    for (struct chunk *chunk; (chunk = table->chunk) != NULL; free(chunk))
        table->chunk = chunk->older;
    if (table->slots != NULL)
        memset(table->slots, 0, table->capacity * sizeof *table->slots);
    table->count = 0;
}

static void close_parts(struct table *table)
{
    for (size_t i = 0; i < TABLE_PARTS && table->parts[i] != NULL; i++) {
        fclose(table->parts[i]);
        table->parts[i] = NULL;
    }
}

/* Where there can be no temporary files, the rows stay in memory. */
static bool open_parts(struct table *table)
{
    for (size_t i = 0; i < TABLE_PARTS && table->spills; i++)
        table->spills = table->parts[i] != NULL || (table->parts[i] = tmpfile()) != NULL;
    if (!table->spills)
        close_parts(table);
    return table->spills;
}

static int report_part_failed(void)
{
    report_note("cannot use a temporary file in %s: %s", P_tmpdir, strerror(errno));
    return EXIT_STORE_FAILED;
}

/* A key always goes to the same part, so each part can be summed up by itself. */
static int spill(struct table *table)
{
    for (const struct slot *slot = table->slots; slot < table->slots + table->capacity; slot++) {
        if (slot->row == NULL)
            continue;
        FILE *part = table->parts[(uint64_t)slot->hash * TABLE_PARTS >> 32];
        if (fwrite_unlocked(&slot->key_len, sizeof slot->key_len, 1, part) != 1 ||
            fwrite_unlocked(slot->row, table->value_size + slot->key_len, 1, part) != 1)
            return report_part_failed();
    }
    drop_rows(table);
    return EXIT_DONE;
}

int table_find(struct table *table, struct text key, void **value)
{
    if (table->spills && table->count == ROWS_IN_MEMORY && open_parts(table))
        STOP_UNLESS_DONE(spill(table));
    if (table->count >= table->capacity / 2 && !grow(table))
        return report_no_memory();
    uint32_t hash = hash_of(table->seed, key);
    struct slot *slot = slot_of(table, hash, key);
    if (slot->row == NULL) {
        *slot = (struct slot){allocate_row(table, table->value_size + key.len), hash,
                              (uint16_t)key.len};
        if (slot->row == NULL)
            return report_no_memory();
        memset(slot->row, 0, table->value_size);
        memcpy(slot->row + table->value_size, key.at, key.len);
        table->count++;
    }
    *value = slot->row;
    return EXIT_DONE;
}

static int load(struct table *table, FILE *part)
{
    if (fseek(part, 0, SEEK_SET) != 0)
        return report_part_failed();
    _Alignas(uint64_t) char row[TABLE_MAX_VALUE_SIZE + TABLE_MAX_KEY_LEN];
    for (uint16_t key_len; fread(&key_len, sizeof key_len, 1, part) == 1;) {
        if (key_len > TABLE_MAX_KEY_LEN || fread(row, table->value_size + key_len, 1, part) != 1)
            return report_part_failed();
        void *value;
        STOP_UNLESS_DONE(
            table_find(table, (struct text){row + table->value_size, key_len}, &value));
        if (table->merge != NULL)
            table->merge(value, row);
    }
    return ferror(part) ? report_part_failed() : EXIT_DONE;
}

static int visit_rows(const struct table *table, row_visitor *visit, void *context)
{
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].row != NULL)
            STOP_UNLESS_DONE(visit(context, key_of(table, &table->slots[i]), table->slots[i].row));
    return EXIT_DONE;
}

int table_visit(struct table *table, row_visitor *visit, void *context)
{
    if (table->parts[0] == NULL)
        return visit_rows(table, visit, context);
    STOP_UNLESS_DONE(spill(table));
    table->spills = false;
    for (size_t i = 0; i < TABLE_PARTS; i++) {
        STOP_UNLESS_DONE(load(table, table->parts[i]));
        STOP_UNLESS_DONE(visit_rows(table, visit, context));
        drop_rows(table);
    }
    return EXIT_DONE;
}

void table_free(struct table *table)
{
    drop_rows(table);
    close_parts(table);
    free(table->slots);
    table->slots = NULL;
    table->capacity = 0;
}
