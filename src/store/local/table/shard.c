#include "store/local/table/shard.h"

#include "store/local/space/chunk.h"

static ration_status recover(struct table *table, uint64_t index, ration_error *error)
{
    struct place place;
    place_at(&place, table, index);
    /* First, because undoing the dead holder's work in the arena may change this shard's `loose`.
     */
    TRY(chunk_await_arena(table, error));
    if (!journal_roll_back(table->region, &place.shard->journal))
        return fail_damaged(error, "a shard's journal is not valid");
    /* A removal that was cut short leaves a tomb, which the next sweep has to look for. */
    word_store(&place.shard->next_expiry_us, 0);
    return chunk_free_loose(&place, error);
}

/* Waits for the lock, and cleans up after a dead holder. */
static ration_status shard_wait(struct table *table, uint64_t index, ration_error *error)
{
    lock_word *lock = &table->shards[index].lock;
    bool inherited;
    TRY(lock_wait(lock, &table->owner, table->timeout_us, &inherited, error));
    ration_status status = inherited ? recover(table, index, error) : RATION_OK;
    if (status != RATION_OK)
        lock_abandon(lock);
    return status;
}

ration_status shard_enter(struct place *place, struct table *table, uint64_t index, int64_t now_us,
                          ration_error *error)
{
    if (!lock_try(&table->shards[index].lock, owner_number(&table->owner))) {
        TRY(shard_wait(table, index, error));
        now_us = table_now_us(table);
    }
    place_at(place, table, index);
    if (!shard_is_sound(place->shard)) {
        shard_leave(place);
        return fail_damaged(error, "a shard's header is not valid");
    }
    shard_advance(place, now_us);
    return RATION_OK;
}

ration_status shard_visit(struct table *table, uint64_t index, shard_visitor *visit, void *context,
                          ration_error *error)
{
    struct place place;
    TRY(table_attach(table, error));
    TRY(shard_enter(&place, table, index, table_now_us(table), error));
    ration_status status = visit(&place, context, error);
    shard_leave(&place);
    return status;
}

ration_status shard_visit_all(struct table *table, shard_visitor *visit, void *context,
                              ration_error *error)
{
    for (uint64_t index = 0; index < table->shard_count; index++)
        TRY(shard_visit(table, index, visit, context, error));
    return RATION_OK;
}
