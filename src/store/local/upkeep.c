/* Purging, measuring and resizing the table. */
#include "store/local/file/grow.h"
#include "store/local/file/shape.h"
#include "store/local/methods.h"
#include "store/local/space/ceiling.h"
#include "store/local/space/chunk.h"
#include "store/local/space/heap.h"
#include "store/local/space/sweep.h"
#include "store/local/table/shard.h"

static ration_status purge_shard(struct locked_shard *locked, void *released, ration_error *error)
{
    TRY(chunk_free_loose(locked, error));
    return slots_sweep(locked, released, error);
}

ration_status table_purge(ration_store *store, uint64_t *released, ration_error *error)
{
    struct table *table = (struct table *)store;
    ration_status status = shard_visit_all(table, purge_shard, released, error);
    heap_trim(table);
    return status;
}

static ration_status measure_shard(struct locked_shard *locked, void *context, ration_error *error)
{
    (void)error;
    ration_stats *stats = context;
    for (const struct slot *slot = locked->slots; slot < locked->slots + locked->slot_count;
         slot++) {
        bool live = slot_is_live(locked, slot) && slot_type(slot) != SLOT_ORDER;
        stats->live_keys += live;
        stats->unattributed_keys += live && slot_tag(slot) == TAG_UNKNOWN;
    }
    return RATION_OK;
}

ration_status table_measure(ration_store *store, ration_stats *stats, ration_error *error)
{
    struct table *table = (struct table *)store;
    TRY(shard_visit_all(table, measure_shard, stats, error));
    if (table->is_file) {
        space_tidy(table);
        TRY(file_capacity(table, &stats->capacity, error));
        stats->log_space = word_load(&table->space->log_space);
        stats->format = FILE_VERSION;
    }
    stats->log_space_used = word_load(&table->space->log_space_used);
    stats->size = table_size(table);
    stats->max_size = table_ceiling(table);
    return RATION_OK;
}

ration_status table_resize(ration_store *store, uint64_t keys, uint64_t log_space,
                           ration_error *error)
{
    struct table *table = (struct table *)store;
    if (keys > MAX_KEYS || log_space > MAX_LOG_SPACE)
        return fail(error, RATION_INVALID,
                    "a store holds at most %lld keys, and %lldG of log space", (long long)MAX_KEYS,
                    (long long)MAX_LOG_SPACE >> 30);
    if (!table->is_file)
        return RATION_OK;
    /* Less than it has grown to by itself is no mistake. */
    uint64_t capacity = word_load(&table->header->capacity);
    uint64_t asked_log_space = (uint64_t)most((int64_t)table->shape.log_space,
                                              (int64_t)word_load(&table->header->asked_log_space));
    uint64_t has_log_space = word_load(&table->space->log_space);
    if ((keys != 0 && keys < capacity) ||
        (log_space != 0 && shape_log_space(log_space) < asked_log_space))
        return fail(error, RATION_INVALID,
                    "%s has keys=%llu&log_space=%llu, and cannot shrink; for less, name a new file",
                    store->name, (unsigned long long)capacity, (unsigned long long)has_log_space);
    return file_enlarge(table, keys, log_space, error);
}
