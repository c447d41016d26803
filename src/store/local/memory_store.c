/* The memory: store: the table on the heap. */
#include "store/local/memory_store.h"

#include "os/random.h"
#include "store/local/methods.h"
#include "store/local/space/chunk.h"
#include "store/local/table/heap.h"
#include "store/local/table/view.h"
#include "store/openers.h"

#include <stdio.h>
#include <stdlib.h>

#define SHARD_COUNT 32

static const uint64_t all_features = KNOWN_FEATURES;

static void free_shard(struct table *table, uint64_t index)
{
    const struct grid *grid = &table_view(table)->grid;
    /* In a forked child, a thread of the parent may have been halfway through a change. */
    journal_roll_back(table->region, &grid->shards[index].journal);
    struct place place = place_at(table, grid, index);
    (void)chunk_free_loose(&place, NULL);
    for (uint64_t i = 0; i < place.slot_count; i++)
        if (slot_chunk(&place.slots[i]) != 0)
            free(heap_address(place.slots[i].value));
    heap_free_slots(&place);
}

static void memory_close(ration_store *store)
{
    struct table *table = (struct table *)store;
    owner_end(&table->owner);
    const struct view *view = table_view(table);
    if (view != NULL) {
        for (uint64_t index = 0; index < view->grid.shard_count; index++)
            free_shard(table, index);
        free(view->grid.shards);
    }
    view_close(table);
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
    struct view *view = calloc(1, sizeof *view);
    if (view == NULL)
        return fail_no_memory(error);
    table->view = view;
    struct grid *grid = &view->grid;
    grid->shards = aligned_alloc(CACHE_LINE, SHARD_COUNT * sizeof(struct shard));
    if (grid->shards == NULL)
        return fail_no_memory(error);
    for (; grid->shard_count < SHARD_COUNT; grid->shard_count++) {
        struct place empty = {.table = table, .shard = &grid->shards[grid->shard_count]};
        *empty.shard = (struct shard){.tagging = TAGS_ALL, .next_expiry_us = INT64_MAX};
        TRY(heap_fit(&empty, 0, error));
    }
    view->next_grid = *grid;
    return RATION_OK;
}

ration_status memory_create(ration_store **store, ration_error *error)
{
    struct table *table = calloc(1, sizeof *table);
    if (table == NULL)
        return fail_no_memory(error);
    table->store.methods = &methods;
    table->store.is_table = true;
    table->store.orders_version = &no_orders;
    snprintf(table->store.name, sizeof table->store.name, "memory:");
    table->region.size = SIZE_MAX;
    table->features = &all_features;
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
    TRY(url_finish(url, "", error));
    return opening == CHECK_ONLY ? RATION_OK : memory_create(store, error);
}
