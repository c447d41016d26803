/* The memory: store: the table on the heap. */
#include "os/random.h"
#include "store/local/methods.h"
#include "store/local/space/chunk.h"
#include "store/local/table/slots.h"
#include "store/openers.h"

#include <stdio.h>
#include <stdlib.h>

#define SHARD_COUNT 32

static void memory_close(ration_store *store)
{
    struct table *table = (struct table *)store;
    owner_end(&table->owner);
    for (uint64_t index = 0; index < table->shard_count; index++) {
        struct place place;
        place_at(&place, table, index);
        /* In a forked child, a thread of the parent may have been halfway through a change. */
        journal_roll_back(table->region, &place.shard->journal);
        (void)chunk_free_loose(&place, NULL);
        for (uint64_t i = 0; i < place.slot_count; i++)
            if (slot_chunk(&place.slots[i]) != 0)
                free(heap_address(place.slots[i].value));
        free(place.slots);
    }
    free(table->shards);
    free(table);
}

static const struct store_methods methods = {TABLE_METHODS, .close = memory_close};

static ration_status build(struct table *table, ration_error *error)
{
    owner_init(&table->owner);
    TRY(owner_start(&table->owner, error));
    TRY(random_draw(table->secret, error));
    table->shards = aligned_alloc(CACHE_LINE, SHARD_COUNT * sizeof(struct shard));
    if (table->shards == NULL)
        return fail_no_memory(error);
    memset(table->shards, 0, SHARD_COUNT * sizeof(struct shard));
    for (; table->shard_count < SHARD_COUNT; table->shard_count++) {
        struct place empty = {.table = table, .shard = &table->shards[table->shard_count]};
        TRY(slots_resize(&empty, 0, error));
    }
    return RATION_OK;
}

ration_status memory_open(struct url *url, enum opening opening, ration_store **store,
                          ration_error *error)
{
    if (url->host != NULL || *url->path != '\0')
        return fail(error, RATION_INVALID,
                    "memory: takes no name; to share a store between handles, use file:PATH");
    TRY(url_finish(url, "", error));
    if (opening == CHECK_ONLY)
        return RATION_OK;
    struct table *table = calloc(1, sizeof *table);
    if (table == NULL)
        return fail_no_memory(error);
    table->store.methods = &methods;
    snprintf(table->store.name, sizeof table->store.name, "memory:");
    table->region.size = SIZE_MAX;
    table->timeout_us = DEFAULT_TIMEOUT_US;
    ration_status status = build(table, error);
    if (status == RATION_OK)
        *store = &table->store;
    else
        memory_close(&table->store);
    return status;
}
