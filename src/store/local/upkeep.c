/* Purging, measuring and resizing the table. */

#include "store/local/file/enlarge.h"
#include "store/local/file/map.h"
#include "store/local/file/shape.h"
#include "store/local/methods.h"
#include "store/local/space/chunk.h"
#include "store/local/space/sweep.h"
#include "store/local/table/heap.h"
#include "store/local/table/shard.h"

static ration_status purge_shard(struct place *place, void *released, ration_error *error)
{
    TRY(chunk_free_loose(place, error));
    return slots_sweep(place, released, error);
}

ration_status table_purge(ration_store *store, uint64_t *released, ration_error *error)
{
    struct table *table = (struct table *)store;
    ration_status status = shard_visit_all(table, purge_shard, released, error);
    heap_trim(table);
    return status;
}

static ration_status measure_shard(struct place *place, void *context, ration_error *error)
{
    (void)error;
    ration_stats *stats = context;
    for (const struct slot *slot = place->slots; slot < place->slots + place->slot_count; slot++) {
        bool live = slot_is_live(place, slot);
        stats->live_keys += live;
        stats->unattributed_keys += live && slot_tag(place, slot) == TAG_UNKNOWN;
    }
    stats->log_space_used += place->shard->held;
    if (!table_is_file(place->table))
        stats->size +=
            sizeof(struct shard) + place->slot_count * sizeof(struct slot) + place->shard->held;
    return RATION_OK;
}

ration_status table_measure(ration_store *store, ration_stats *stats, ration_error *error)
{
    struct table *table = (struct table *)store;
    if (table_is_file(table)) {
        TRY(view_refresh(table, error));
        const struct view *view = table_view(table);
        stats->capacity = view->shape.grid.capacity;
        stats->log_space = view_log_space(view);
        stats->size = file_size_in_use(view);
        stats->format = word_load(&table->header->shape.version);
    }
    return shard_visit_all(table, measure_shard, stats, error);
}

ration_status table_resize(ration_store *store, uint64_t keys, uint64_t log_space,
                           ration_error *error)
{
    struct table *table = (struct table *)store;
    if (keys > MAX_KEYS || log_space > MAX_LOG_SPACE)
        return fail(error, RATION_INVALID,
                    "a store holds at most %lld keys, and %lldG of log space", (long long)MAX_KEYS,
                    (long long)MAX_LOG_SPACE >> 30);
    if (!table_is_file(table))
        return RATION_OK;
    TRY(view_refresh(table, error));
    const struct view *view = table_view(table);
    if ((keys != 0 && keys < view->shape.grid.capacity) ||
        (log_space != 0 && shape_log_space(log_space) < view_log_space(view)))
        return fail(error, RATION_INVALID,
                    "%s has keys=%llu&log_space=%llu, and cannot shrink; for less, name a new file",
                    store->name, (unsigned long long)view->shape.grid.capacity,
                    (unsigned long long)view_log_space(view));
    return file_enlarge(table, keys, log_space, error);
}
