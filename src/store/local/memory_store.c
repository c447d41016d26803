/* The memory: store: the table on the heap. */
#include "store/local/memory_store.h"

#include "os/random.h"
#include "store/local/methods.h"
#include "store/local/space/ceiling.h"
#include "store/local/space/chunk.h"
#include "store/local/space/heap.h"
#include "store/local/table/shard.h"
#include "store/openers.h"

#include <stdio.h>
#include <stdlib.h>

#define SHARD_COUNT 32

/* What a file has before its first slots. */
struct heap_parts {
    struct file_header header;
    struct space space;
    struct shard shards[SHARD_COUNT];
};

static void free_shard(struct table *table, uint64_t index)
{
    struct shard *shard = &((struct heap_parts *)table->header)->shards[index];
    journal_roll_back(table->region, &shard->journal);
    if (shard->heap_slots == 0)
        return;
    struct locked_shard locked = directory_first_shard(table, index);
    if (shard->loose != 0)
        free(chunk_address(table, shard->loose));
    for (uint64_t i = 0; i < locked.slot_count; i++)
        if (slot_chunk(&locked.slots[i]) != 0)
            free(chunk_address(table, locked.slots[i].value));
    heap_free_slots(&locked);
}

static void memory_close(ration_store *store)
{
    struct table *table = (struct table *)store;
    owner_end(&table->owner);
    /* In a forked child, a thread of the parent may have been halfway through a change. */
    if (table->directory != NULL)
        journal_roll_back(table->region, &table->space->journal);
    for (uint64_t index = 0; table->directory != NULL && index < SHARD_COUNT; index++)
        free_shard(table, index);
    directory_close(table);
    free(table->header);
    free(table);
}

static const struct store_methods methods = {TABLE_METHODS, .close = memory_close};

static ration_status build(struct table *table, ration_error *error)
{
    owner_init(&table->owner);
    TRY(owner_start(&table->owner, error));
    uint64_t secret[2];
    TRY(random_draw(secret, error));
    sip_start(table->hash_start, secret);
    struct heap_parts *parts = aligned_alloc(CACHE_LINE, sizeof *parts);
    if (parts == NULL)
        return fail_no_memory(error);
    memset(parts, 0, sizeof *parts);
    parts->header.end = UINT64_MAX;
    parts->header.max_size = DEFAULT_MAX_SIZE;
    parts->space.claimed = sizeof parts->shards;
    parts->space.shard_count = table->shape.shard_count = SHARD_COUNT;
    table->header = &parts->header;
    table->space = &parts->space;
    table->store.orders_version = &parts->header.orders_version;
    TRY(directory_open(table, table_offset(table, parts->shards), 0, error));
    for (uint64_t i = 0; i < SHARD_COUNT; i++) {
        struct locked_shard empty = {.table = table, .shard = &parts->shards[i]};
        empty.shard->next_expiry_us = INT64_MAX;
        empty.shard->first = part_start(i, SHARD_COUNT);
        empty.shard->end = part_start(i + 1, SHARD_COUNT);
        TRY(heap_fit(&empty, 0, error));
    }
    return RATION_OK;
}

ration_status memory_create(ration_store **store, ration_error *error)
{
    struct table *table = calloc(1, sizeof *table);
    if (table == NULL)
        return fail_no_memory(error);
    table->store.methods = &methods;
    snprintf(table->store.name, sizeof table->store.name, "memory:");
    table->region.size = SIZE_MAX;
    table->skew_due_us = INT64_MAX;
    table->store.timeout_us = DEFAULT_TIMEOUT_US;
    ration_status status = build(table, error);
    if (status == RATION_OK)
        *store = &table->store;
    else
        memory_close(&table->store);
    return status;
}

ration_status memory_open(struct url *url, enum opening opening, ration_store **store,
                          ration_error *error)
{
    if (url->host != NULL || *url->path != '\0')
        return fail(error, RATION_INVALID,
                    "memory: takes no name; to share a store between handles, use file:PATH");
    int64_t max_size = (int64_t)DEFAULT_MAX_SIZE;
    TRY(url_size(url, "max_size", MAX_MAX_SIZE, &max_size, error));
    TRY(url_finish(url, "max_size", error));
    if (opening == CHECK_ONLY)
        return RATION_OK;
    TRY(memory_create(store, error));
    ((struct table *)*store)->header->max_size = (uint64_t)max_size;
    return RATION_OK;
}
