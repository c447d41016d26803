/* Entering and leaving a shard: its lock, its recovery and its clock. */
#ifndef RATION_SHARD_H
#define RATION_SHARD_H

#include "store/local/table/lock.h"
#include "store/local/table/table.h"

/* Needs the process to be attached. */
HOT int64_t table_now_us(struct table *table)
{
    if (table->store.clock.now_us != NULL)
        return clock_now_us(&table->store.clock);
    return system_time_us(CLOCK_BOOTTIME) - table->owner.boot_offset_us + table->epoch_us;
}

/* Makes sure that this process is attached, as it is unless it was just forked. */
static inline ration_status table_attach(struct table *table, ration_error *error)
{
    return owner_number(&table->owner) != 0 ? RATION_OK : owner_attach(&table->owner, error);
}

static inline void shard_leave(const struct place *place)
{
    lock_release(&place->shard->lock);
}

static inline void shard_advance(struct place *place, int64_t now_us)
{
    place->now_us = most(now_us, place->shard->now_us);
    word_store(&place->shard->now_us, (uint64_t)place->now_us);
}

HOT bool shard_is_sound(const struct shard *shard)
{
    return (uint64_t)shard->now_us <= CLOCK_END_US && shard->journal.count == 0;
}

/* Locks a shard, which is done in rising order of index. The process is attached, and read
 * `now_us` just before: outside the lock, so that holders are brief. That time is stale only if
 * another caller got in between, and then the shard's own time is used. */
ration_status shard_enter(struct place *place, struct table *table, uint64_t index, int64_t now_us,
                          ration_error *error);

/* The same for a place that is known already, but false unless it takes no waiting. */
HOT bool shard_try_enter(struct place *place, int64_t now_us)
{
    if (UNLIKELY(!lock_try(&place->shard->lock, owner_number(&place->table->owner))))
        return false;
    if (UNLIKELY(!shard_is_sound(place->shard))) {
        shard_leave(place);
        return false;
    }
    if (!table_is_file(place->table))
        place_on_heap(place);
    shard_advance(place, now_us);
    return true;
}

/* Runs `visit` in one shard, or in each in turn. */
typedef ration_status shard_visitor(struct place *place, void *context, ration_error *error);
ration_status shard_visit(struct table *table, uint64_t index, shard_visitor *visit, void *context,
                          ration_error *error);
ration_status shard_visit_all(struct table *table, shard_visitor *visit, void *context,
                              ration_error *error);

#endif
