/* Purging and measuring the table. */
#include "store/local/methods.h"
#include "store/local/table/shard.h"
#include "store/local/table/slots.h"

static ration_status purge_shard(struct place *place, void *released, ration_error *error)
{
    TRY(slots_sweep(place, released, error));
    if (!table_is_file(place->table) && place->shard->filled < place->slot_count / 8)
        TRY(slots_resize(place, 0, error));
    return RATION_OK;
}

ration_status table_purge(ration_store *store, uint64_t *released, ration_error *error)
{
    return shard_visit_all((struct table *)store, purge_shard, released, error);
}

static ration_status measure_shard(struct place *place, void *context, ration_error *error)
{
    (void)error;
    ration_stats *stats = context;
    for (const struct slot *slot = place->slots; slot < place->slots + place->slot_count; slot++)
        stats->live_keys += slot_is_live(place, slot);
    stats->log_space_used += place->shard->held;
    if (!table_is_file(place->table))
        stats->size +=
            sizeof(struct shard) + place->slot_count * sizeof(struct slot) + place->shard->held;
    return RATION_OK;
}

ration_status table_measure(ration_store *store, ration_stats *stats, ration_error *error)
{
    struct table *table = (struct table *)store;
    stats->capacity = table->capacity;
    stats->log_space = table->arena.size;
    stats->size = table_is_file(table) ? table->region.size : 0;
    return shard_visit_all(table, measure_shard, stats, error);
}
