/* Purging and measuring the table. */
#include "store/local/methods.h"
#include "store/local/space/chunk.h"
#include "store/local/space/room.h"
#include "store/local/table/shard.h"
#include "store/local/table/view.h"

static ration_status purge_shard(struct place *place, void *released, ration_error *error)
{
    TRY(chunk_free_loose(place, error));
    return slots_sweep(place, released, error);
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
    TRY(view_refresh(table, error));
    const struct extension *shape = &table_view(table)->shape;
    stats->capacity = shape->grid.capacity;
    stats->log_space = log_space_of(shape, shape->arena_count);
    stats->size = shape->end;
    return shard_visit_all(table, measure_shard, stats, error);
}
