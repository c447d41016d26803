/* Entering and leaving a shard: its lock, its recovery and its clock.
 *
 * Shards are locked in the order of their hashes. One that is held cannot be split, so that order
 * stays the same while the table grows. The log space's lock comes after them all. */
#ifndef RATION_SHARD_H
#define RATION_SHARD_H

#include "store/local/table/lock.h"
#include "store/local/table/tags.h"
#include "store/local/table/time.h"

/* Makes sure that this process is attached, as it is unless it was just forked. */
static inline ration_status table_attach(struct table *table, ration_error *error)
{
    return owner_number(&table->owner) != 0 ? RATION_OK : owner_attach(&table->owner, error);
}

HOT void shard_leave(const struct place *place)
{
    lock_release(&place->shard->lock);
}

HOT void shard_advance(struct place *place, int64_t now_us)
{
    place->now_us = most(now_us, place->shard->now_us);
    word_store(&place->shard->now_us, (uint64_t)place->now_us);
}

/* False for a shard that is damaged, or has been split. */
HOT bool shard_is_usable(const struct shard *shard)
{
    return (uint64_t)shard->now_us <= CLOCK_END_US && shard->journal.count == 0;
}

/* Needs no lock: a shard that has been split stays so. */
static inline bool shard_is_split(const struct shard *shard)
{
    return __atomic_load_n(&shard->now_us, __ATOMIC_ACQUIRE) == SHARD_SPLIT;
}

/* Comes before any search for the key's slots. */
HOT void shard_admit_key(const struct place *place, struct key_hash hash)
{
    if (UNLIKELY(place->shard->tagging == TAGS_SOME_UNKNOWN))
        tags_claim(place_copy(place), (struct key_hash){{hash.word[0], hash.word[1]}, hash.tag});
}

/* Locks the shard of a hash's first word. The process is attached, and read `now_us` just before:
 * outside the lock, so that holders are brief. That time is stale only if another caller got in
 * between, and then the shard's own time is used. */
ration_status shard_enter(struct place *place, struct table *table, uint64_t hash, int64_t now_us,
                          bool at_once, ration_error *error);

/* The same for work that needs no time: the place has none, and the shard's stays as it is. */
ration_status shard_lock(struct place *place, struct table *table, uint64_t hash,
                         ration_error *error);

/* Enters the place that table_prefetch() gave, and admits the key. False if anything is out of the
 * ordinary or, after a pause, if the lock is held. */
HOT bool shard_try_enter(struct place *place, struct key_hash hash, int64_t now_us)
{
    if (UNLIKELY(!lock_try(&place->shard->lock, owner_number(&place->table->owner)))) {
        lock_give_way();
        return false;
    }
    if (UNLIKELY(!shard_is_usable(place->shard))) {
        shard_leave(place);
        return false;
    }
    if (UNLIKELY(!table_is_file(place->table)))
        place_on_heap(place);
    shard_advance(place, now_us);
    shard_admit_key(place, hash);
    return true;
}

typedef ration_status shard_visitor(struct place *place, void *context, ration_error *error);

/* Runs `visit` in the shard of `*hash`, and moves that on to the next shard's: 0 after the last. */
ration_status shard_visit(struct table *table, uint64_t *hash, shard_visitor *visit, void *context,
                          ration_error *error);
/* Meets each key once, even if the table grows meanwhile. */
ration_status shard_visit_all(struct table *table, shard_visitor *visit, void *context,
                              ration_error *error);

/* The lock of a file's log space. Entering undoes a dead holder's work and brings the table's view
 * up to date. Leaving commits. */
ration_status log_space_enter(struct table *table, bool at_once, ration_error *error);
void log_space_leave(struct table *table);

/* The bytes in all shards' chunks. Without the log space's lock it is a guess. */
uint64_t shards_held(const struct view *view);

#endif
