#include "store/local/table/shard.h"

#include <unistd.h>

void table_note_skew(struct table *table, int64_t now_us)
{
    atomic_store_explicit(&table->skew_due_us, now_us + RATION_SECOND, memory_order_relaxed);
    int64_t skew_us = host_time_us(table) + table->epoch_us - system_time_us(CLOCK_REALTIME);
    word_store(&table->header->wall_skew_us, (uint64_t)skew_us);
}

int64_t table_read_clock(struct table *table)
{
    int64_t now_us =
        table->store.clock.now_us != NULL
            ? clock_now_us(&table->store.clock)
            : cycle_clock_read(&table->cycle_clock, table->epoch_us - table->owner.boot_offset_us);
    if (now_us >= atomic_load_explicit(&table->skew_due_us, memory_order_relaxed))
        table_note_skew(table, now_us);
    return now_us;
}

static int64_t patience_us(const struct table *table, bool at_once)
{
    return at_once ? LOCK_AT_ONCE : table->store.timeout_us;
}

void space_cut_back(const struct table *table)
{
    if (table->is_file && owner_check_descriptor(&table->owner, NULL) == RATION_OK)
        (void)!ftruncate(table->owner.fd, (off_t)table->header->end);
}

ration_status space_enter(struct table *table, bool at_once, ration_error *error)
{
    struct space *space = table->space;
    bool inherited;
    TRY(lock_wait(&space->lock, &space->journal.entries[0].value, &table->owner,
                  patience_us(table, at_once), &inherited, error));
    if (inherited)
        space_cut_back(table);
    if (space->journal.count == 0 || journal_roll_back(table_region(table), &space->journal))
        return RATION_OK;
    lock_release(&space->lock);
    return fail_beyond(table, error, "the log space's journal is not valid");
}

void space_leave(struct table *table)
{
    journal_commit(&table->space->journal);
    lock_release(&table->space->lock);
}

void space_tidy(struct table *table)
{
    if (!owner_is_alive(&table->owner, table->space->lock) &&
        space_enter(table, table->space->lock == 0, NULL) == RATION_OK) {
        space_cut_back(table);
        space_leave(table);
    }
}

void shard_finish_split(const struct locked_shard *locked)
{
    struct shard *shard = locked->shard;
    struct locked_shard heir;
    if (shard->heir != shard->next || !shard_at(locked->table, shard->heir, &heir))
        return;
    __atomic_store_n(&shard->end, heir.shard->first, __ATOMIC_RELEASE);
    /* No one looks again at the slots of a shard that has given up all. */
    uint64_t left = shard->end > shard->first ? locked->slot_count : 0;
    for (struct slot *slot = last_empty_slot(locked); left-- > 0; slot = slot_before(locked, slot))
        if (slot_is_taken(slot) && !shard_covers(locked, slot->id[0]))
            slot_erase(locked, slot);
    word_store(&shard->heir, 0);
}

/* Cleans up after a dead holder. A chunk that it left loose is freed when the next one comes, and
 * an heir that it had not linked to yet serves the next split. */
static ration_status take_over(struct locked_shard *locked)
{
    struct table *table = locked->table;
    /* First, because undoing its work there may change this shard's `loose` or `heir`. */
    TRY(space_enter(table, false, error_of(locked)));
    space_leave(table);
    if (!journal_roll_back(table_region(table), &locked->shard->journal))
        return fail_beyond(table, error_of(locked), "a shard's journal is not valid");
    find_heap_slots(locked);
    shard_finish_split(locked);
    slots_recount(locked);
    /* A removal that was cut short leaves a tomb, which the next sweep has to look for. */
    word_store(&locked->shard->next_expiry_us, 0);
    return RATION_OK;
}

static ration_status wait_for(struct locked_shard *locked)
{
    struct shard *shard = locked->shard;
    bool inherited;
    locked->operation->has_waited = true;
    TRY(lock_wait(&shard->lock, &shard->now_us, &locked->table->owner,
                  patience_us(locked->table, is_at_once(locked)), &inherited, error_of(locked)));
    ration_status status = inherited ? take_over(locked) : RATION_OK;
    if (status != RATION_OK)
        lock_abandon(&shard->lock);
    return status;
}

ration_status shard_lock(struct locked_shard *locked, struct table *table, uint64_t position,
                         struct operation *operation)
{
    for (;; shard_leave(locked)) {
        *locked = shard_near(table, position);
        if (UNLIKELY(position >= word_load(&locked->shard->end)))
            TRY(directory_find(table, position, locked, operation->error));
        locked->operation = operation;
        if (UNLIKELY(!lock_try(&locked->shard->lock, owner_number(&table->owner))))
            TRY(wait_for(locked));
        /* It may have been split meanwhile. */
        if (LIKELY(position < locked->shard->end))
            break;
    }
    find_heap_slots(locked);
    if (shard_is_usable(locked->shard))
        return RATION_OK;
    shard_leave(locked);
    return report_damage(locked, "a shard's header is not valid");
}

ration_status shard_visit(struct table *table, uint64_t *position, shard_visitor *visit,
                          void *context, ration_error *error)
{
    struct locked_shard locked;
    struct operation operation = {error, .room = ROOM_FOR_OPERATOR};
    TRY(table_attach(table, error));
    TRY(shard_enter(&locked, table, *position, table_now_us(table), &operation));
    *position = smaller(locked.shard->end, POSITION_END);
    ration_status status = visit(&locked, context);
    shard_leave(&locked);
    return status;
}

ration_status shard_visit_all(struct table *table, shard_visitor *visit, void *context,
                              ration_error *error)
{
    for (uint64_t position = 0; position < POSITION_END;)
        TRY(shard_visit(table, &position, visit, context, error));
    return RATION_OK;
}
