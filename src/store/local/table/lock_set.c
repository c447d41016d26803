#include "store/local/table/lock_set.h"

#include "store/local/table/shard.h"

/* The key with the lowest hash among those that have no place yet; NULL if all have. Those that
 * belong in `entered`, which may be NULL, get that first. */
static struct held_key *next_key(const struct lock_set *locks, struct place *entered)
{
    struct held_key *next = NULL;
    for (struct held_key *key = locks->keys; key < locks->keys + locks->key_count; key++) {
        if (key->place != NULL)
            continue;
        if (entered != NULL && position_of(key->hash.word[0]) < entered->shard->end)
            key->place = entered;
        else if (next == NULL || key->hash.word[0] < next->hash.word[0])
            next = key;
    }
    return next;
}

ration_status lock_set_enter(struct lock_set *locks, struct table *table,
                             struct room_request *request, ration_error *error)
{
    locks->place_count = 0;
    for (size_t i = 0; i < locks->key_count; i++) {
        locks->keys[i].place = NULL;
        __builtin_prefetch(table_prefetch(table, locks->keys[i].hash).shard, 1);
    }
    TRY(table_attach(table, error));
    int64_t now_us = table_now_us(table);
    struct place *place = NULL;
    for (const struct held_key *key; (key = next_key(locks, place)) != NULL;) {
        place = &locks->places[locks->place_count];
        ration_status status =
            shard_enter(place, table, position_of(key->hash.word[0]), now_us, request, error);
        if (status != RATION_OK) {
            lock_set_leave(locks);
            return status;
        }
        locks->place_count++;
        now_us = place->now_us;
    }
    for (size_t i = 0; i + 1 < locks->place_count; i++)
        shard_advance(&locks->places[i], now_us);
    return RATION_OK;
}

void lock_set_leave(const struct lock_set *locks)
{
    for (size_t i = 0; i < locks->place_count; i++)
        shard_leave(&locks->places[i]);
}
