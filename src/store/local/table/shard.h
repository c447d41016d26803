/* Entering and leaving a shard: its lock, its recovery and its clock. All but table_attach() and
 * the visits need the process to be attached.
 *
 * Shards are locked in the order of their positions. One that is held cannot be split, so that
 * order stays the same while the table grows. The space's lock comes after them all. */
#ifndef RATION_SHARD_H
#define RATION_SHARD_H

#include "store/local/table/slots.h"

/* Makes sure that this process is attached, as it is unless it was just forked. */
static inline ration_status table_attach(struct table *table, ration_error *error)
{
    return owner_number(&table->owner) != 0 ? RATION_OK : owner_attach(&table->owner, error);
}

static inline int64_t host_time_us(const struct table *table)
{
    return system_time_us(CLOCK_BOOTTIME) - table->owner.boot_offset_us;
}

/* Writes into a file what a reboot is going to need: how far the wall clock is from its time. */
void table_note_skew(struct table *table, int64_t now_us);

/* Reads the caller's clock or the system's, and now and then calls table_note_skew(). */
__attribute__((cold)) int64_t table_read_clock(struct table *table);

/* With the caller's clock, the cycle clock is never read and so never runs. */
HOT int64_t table_now_us(struct table *table)
{
    int64_t now_us;
    return LIKELY(cycle_clock_try(&table->cycle_clock, &now_us)) ? now_us : table_read_clock(table);
}

HOT void shard_leave(const struct locked_shard *locked)
{
    lock_release(&locked->shard->lock);
}

HOT void shard_advance(struct locked_shard *locked, int64_t now_us)
{
    locked->now_us = most(now_us, locked->shard->now_us);
    word_store(&locked->shard->now_us, (uint64_t)locked->now_us);
}

HOT bool shard_is_usable(const struct shard *shard)
{
    return LIKELY((uint64_t)shard->now_us <= CLOCK_END_US) && LIKELY(shard->journal.count == 0);
}

/* Locks a position's shard, for work that needs no time. */
ration_status shard_lock(struct locked_shard *locked, struct table *table, uint64_t position,
                         struct operation *operation);

/* The same, after `now_us` was read: outside the lock, so that holders are brief. That time is
 * stale only if another caller got in between, and then the shard's own time is used. The result is
 * never earlier than `now_us`, which is how the shards of one job come to have one time. */
HOT ration_status shard_enter(struct locked_shard *locked, struct table *table, uint64_t position,
                              int64_t now_us, struct operation *operation)
{
    TRY(shard_lock(locked, table, position, operation));
    shard_advance(locked, operation->has_waited ? most(now_us, table_now_us(table)) : now_us);
    return RATION_OK;
}

HOT bool heap_slots_have_moved(const struct locked_shard *locked)
{
    struct locked_shard now = {.table = locked->table, .shard = locked->shard};
    find_heap_slots(&now);
    return now.slots != locked->slots || now.slot_count != locked->slot_count;
}

/* Enters the shard that table_prefetch() gave. False if that is not the key's, if anything is out
 * of the ordinary or if the lock stays held. */
HOT bool shard_try_enter(struct locked_shard *locked, struct key_hash hash, int64_t now_us)
{
    lock_word *lock = &locked->shard->lock;
    if (UNLIKELY(!lock_try(lock, owner_number(&locked->table->owner))) &&
        !lock_spin(lock, owner_number(&locked->table->owner)))
        return false;
    if (UNLIKELY(!shard_is_usable(locked->shard) ||
                 position_of(hash.word[0]) >= locked->shard->end ||
                 (UNLIKELY(!locked->table->is_file) && heap_slots_have_moved(locked)))) {
        shard_leave(locked);
        return false;
    }
    shard_advance(locked, now_us);
    return true;
}

/* What follows the one write that commits a split, which is that of `next`: the shard gives up the
 * keys that its heir has. It may be interrupted and repeated. */
void shard_finish_split(const struct locked_shard *locked);

typedef ration_status shard_visitor(struct locked_shard *locked, void *context);

/* Runs `visit` in the shard of `*position`, and moves that on to the next shard's: POSITION_END
 * after the last. */
ration_status shard_visit(struct table *table, uint64_t *position, shard_visitor *visit,
                          void *context, ration_error *error);
/* Meets each key once, even if the table grows meanwhile. */
ration_status shard_visit_all(struct table *table, shard_visitor *visit, void *context,
                              ration_error *error);

/* The space's lock. Entering undoes a dead holder's work, and leaving commits. */
ration_status space_enter(struct table *table, bool at_once, ration_error *error);
void space_leave(struct table *table);

/* Gives back what lies beyond the file's end, from growth that failed or was killed. The space's
 * lock is held. */
void space_cut_back(const struct table *table);
/* The same without it. It waits for no one: a live holder leaves nothing there. */
void space_tidy(struct table *table);

#endif
