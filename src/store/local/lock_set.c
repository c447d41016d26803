#include "store/local/lock_set.h"

#include "store/local/file/attach.h"
#include "store/local/table/shard.h"

/* The lowest index, from `from` on, of a shard that holds one of the limits; else UINT64_MAX. */
static uint64_t next_shard(const struct table *table, const struct lock_set *locks, size_t count,
                           uint64_t from)
{
    uint64_t next = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        uint64_t index = shard_index(table, locks->limits[i].hash.word[0]);
        if (index >= from && index < next)
            next = index;
    }
    return next;
}

static ration_status enter_all(struct table *table, size_t count, struct lock_set *locks,
                               ration_error *error)
{
    TRY(table_attach(table, error));
    int64_t now_us = table_now_us(table);
    file_note_wall_clock(table, now_us);
    for (uint64_t index = next_shard(table, locks, count, 0); index != UINT64_MAX;
         index = next_shard(table, locks, count, index + 1)) {
        struct place *place = &locks->places[locks->place_count];
        TRY(shard_enter(place, table, index, now_us, error));
        locks->place_count++;
        now_us = most(now_us, place->now_us);
        for (size_t i = 0; i < count; i++)
            if (shard_index(table, locks->limits[i].hash.word[0]) == index)
                locks->limits[i].place = place;
    }
    for (size_t i = 0; i < locks->place_count; i++)
        shard_advance(&locks->places[i], now_us);
    return RATION_OK;
}

ration_status lock_set_run(struct table *table, const struct call *call, lock_set_work *work,
                           void *context, ration_error *error)
{
    struct lock_set locks;
    locks.place_count = 0;
    for (size_t i = 0; i < call->count; i++) {
        locks.limits[i].hash = table_hash(table, call->scope, &call->limits[i]);
        table_prefetch(table, locks.limits[i].hash);
    }
    ration_status status = enter_all(table, call->count, &locks, error);
    if (status == RATION_OK)
        status = work(&locks, call, context, error);
    for (size_t i = 0; i < locks.place_count; i++)
        shard_leave(&locks.places[i]);
    return status;
}
