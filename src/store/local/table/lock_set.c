#include "store/local/table/lock_set.h"

#include "store/local/table/shard.h"

/* The key with the lowest hash among those that have no shard yet; NULL if all have. Those that
 * belong in `entered`, which may be NULL, get that first. */
static struct held_key *next_key(const struct lock_set *locks, struct locked_shard *entered)
{
    struct held_key *next = NULL;
    for (struct held_key *key = locks->keys; key < locks->keys + locks->key_count; key++) {
        if (key->locked != NULL)
            continue;
        if (entered != NULL && position_of(key->hash.word[0]) < entered->shard->end)
            key->locked = entered;
        else if (next == NULL || key->hash.word[0] < next->hash.word[0])
            next = key;
    }
    return next;
}

ration_status lock_set_enter(struct lock_set *locks, struct table *table,
                             struct room_request *request, ration_error *error)
{
    locks->locked_count = 0;
    for (size_t i = 0; i < locks->key_count; i++) {
        locks->keys[i].locked = NULL;
        __builtin_prefetch(table_prefetch(table, locks->keys[i].hash).shard, 1);
    }
    TRY(table_attach(table, error));
    int64_t now_us = table_now_us(table);
    struct locked_shard *locked = NULL;
    for (const struct held_key *key; (key = next_key(locks, locked)) != NULL;) {
        locked = &locks->all_locked[locks->locked_count];
        ration_status status =
            shard_enter(locked, table, position_of(key->hash.word[0]), now_us, request, error);
        if (status != RATION_OK) {
            lock_set_leave(locks);
            return status;
        }
        locks->locked_count++;
        now_us = locked->now_us;
    }
    for (size_t i = 0; i + 1 < locks->locked_count; i++)
        shard_advance(&locks->all_locked[i], now_us);
    return RATION_OK;
}

void lock_set_leave(const struct lock_set *locks)
{
    for (size_t i = 0; i < locks->locked_count; i++)
        shard_leave(&locks->all_locked[i]);
}
