#include "store/local/table/shard.h"

#include "store/local/table/view.h"

static int64_t patience_us(const struct table *table, bool at_once)
{
    return at_once ? LOCK_AT_ONCE : table->store.timeout_us;
}

ration_status log_space_enter(struct table *table, bool at_once, ration_error *error)
{
    struct file_header *header = table->header;
    bool inherited;
    TRY(lock_wait(&header->arena_lock, &header->arena_journal.entries[0].value, &table->owner,
                  patience_us(table, at_once), &inherited, error));
    ration_status status = view_refresh(table, error);
    if (status == RATION_OK && !journal_roll_back(view_region(table), &header->arena_journal))
        status = fail_damaged(error, "the log space's journal is not valid");
    if (status != RATION_OK)
        lock_release(&header->arena_lock);
    return status;
}

void log_space_leave(struct table *table)
{
    journal_commit(&table->header->arena_journal);
    lock_release(&table->header->arena_lock);
}

uint64_t shards_held(const struct view *view)
{
    uint64_t split = view_split(view);
    uint64_t held = 0;
    for (uint64_t i = 0; i < view->grid.shard_count; i++) {
        const struct shard *shard = &view->grid.shards[i];
        if (!shard_is_split(shard))
            held += word_load(&shard->held);
        else
            for (uint64_t part = i * split; part < (i + 1) * split; part++)
                held += word_load(&view->next_grid.shards[part].held);
    }
    return held;
}

/* Cleans up after a dead holder. A chunk that it left loose is freed when the next one comes. */
static ration_status take_over(const struct place *place, ration_error *error)
{
    struct table *table = place->table;
    /* First, because undoing its work in the log space may change this shard's `loose`. */
    if (table_is_file(table)) {
        TRY(log_space_enter(table, false, error));
        log_space_leave(table);
    }
    if (!journal_roll_back(view_region(table), &place->shard->journal))
        return fail_damaged(error, "a shard's journal is not valid");
    if (place->shard->tagging == TAGS_UNDER_WAY)
        tags_add(place);
    /* A removal that was cut short leaves a tomb, which the next sweep has to look for. */
    word_store(&place->shard->next_expiry_us, 0);
    return RATION_OK;
}

static ration_status wait_for(const struct place *place, bool at_once, ration_error *error)
{
    struct shard *shard = place->shard;
    bool inherited;
    TRY(lock_wait(&shard->lock, &shard->now_us, &place->table->owner,
                  patience_us(place->table, at_once), &inherited, error));
    ration_status status = inherited ? take_over(place, error) : RATION_OK;
    if (status != RATION_OK)
        lock_abandon(&shard->lock);
    return status;
}

/* The hash's shard, as far as can be told without a lock. */
static ration_status locate(struct place *place, struct table *table, uint64_t hash,
                            ration_error *error)
{
    for (;;) {
        const struct view *view = table_view(table);
        *place = place_at(table, &view->grid, shard_index(&view->grid, hash));
        if (!shard_is_split(place->shard))
            return RATION_OK;
        TRY(view_refresh(table, error));
        if (table_view(table) != view)
            continue;
        *place = place_at(table, &view->next_grid, shard_index(&view->next_grid, hash));
        if (!shard_is_split(place->shard))
            return RATION_OK;
        TRY(view_refresh(table, error));
        if (table_view(table) == view)
            return fail_damaged(error, "a shard has moved to nowhere");
    }
}

static ration_status lock_shard(struct place *place, struct table *table, uint64_t hash,
                                bool at_once, bool *waited, ration_error *error)
{
    for (;;) {
        TRY(locate(place, table, hash, error));
        if (!lock_try(&place->shard->lock, owner_number(&table->owner))) {
            TRY(wait_for(place, at_once, error));
            *waited = true;
        }
        if (shard_is_usable(place->shard))
            break;
        bool split = shard_is_split(place->shard);
        shard_leave(place);
        if (!split)
            return fail_damaged(error, "a shard's header is not valid");
    }
    if (!table_is_file(table))
        place_on_heap(place);
    place->at_once = at_once;
    return RATION_OK;
}

ration_status shard_lock(struct place *place, struct table *table, uint64_t hash,
                         ration_error *error)
{
    return lock_shard(place, table, hash, false, &(bool){false}, error);
}

ration_status shard_enter(struct place *place, struct table *table, uint64_t hash, int64_t now_us,
                          bool at_once, ration_error *error)
{
    bool waited = false;
    TRY(lock_shard(place, table, hash, at_once, &waited, error));
    shard_advance(place, waited ? table_now_us(table) : now_us);
    return RATION_OK;
}

ration_status shard_visit(struct table *table, uint64_t *hash, shard_visitor *visit, void *context,
                          ration_error *error)
{
    struct place place;
    TRY(table_attach(table, error));
    TRY(shard_enter(&place, table, *hash, table_now_us(table), false, error));
    *hash = first_hash(place.grid, shard_index(place.grid, *hash) + 1);
    ration_status status = visit(&place, context, error);
    shard_leave(&place);
    return status;
}

ration_status shard_visit_all(struct table *table, shard_visitor *visit, void *context,
                              ration_error *error)
{
    uint64_t hash = 0;
    do
        TRY(shard_visit(table, &hash, visit, context, error));
    while (hash != 0);
    return RATION_OK;
}
