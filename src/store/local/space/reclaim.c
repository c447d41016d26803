#include "store/local/space/reclaim.h"

#include "store/local/space/chunk.h"
#include "store/local/space/sweep.h"
#include "store/local/table/shard.h"
#include "store/local/table/view.h"

/* Reading a shard in vain costs this much of the store's time, and a search stops when it is
 * ALLOWANCE_US in debt. A look at a shard's header alone costs the least. */
#define READING_US (4 * RATION_MILLISECOND)
#define LOOKING_US 10
#define ALLOWANCE_US (64 * READING_US)

struct search {
    unsigned order;
    bool compacts;
    int64_t cost_us;
};

static bool has_chunk(const struct table *table, const struct search *search)
{
    return arenas_have(table_view(table), search->order);
}

/* Moving chunks together is worth its time only if it leaves plenty free. */
static bool is_fragmented(const struct table *table, unsigned order)
{
    const struct view *view = table_view(table);
    uint64_t size = view_log_space(view);
    return shards_held(view) + (CHUNK_MIN_SIZE << order) <= size - size / 8;
}

static ration_status compact(const struct place *place, const struct search *search, bool *moved,
                             ration_error *error)
{
    for (struct slot *slot = place->slots; slot < place->slots + place->slot_count; slot++) {
        uint64_t chunk = slot_chunk(slot);
        if (chunk == 0)
            continue;
        TRY(chunk_move_down(place, slot, error));
        *moved |= slot->value != chunk;
        if (has_chunk(place->table, search))
            break;
    }
    return RATION_OK;
}

static ration_status search_shard(struct place *place, void *context, ration_error *error)
{
    struct search *search = context;
    uint64_t held = place->shard->held;
    search->cost_us = LOOKING_US;
    if (held == 0 || !(search->compacts || slots_may_have_expired(place)))
        return RATION_OK;
    uint64_t released = 0;
    TRY(chunk_free_loose(place, error));
    TRY(slots_sweep(place, &released, error));
    bool gained = place->shard->held < held;
    if (search->compacts && !has_chunk(place->table, search))
        TRY(compact(place, search, &gained, error));
    search->cost_us = gained ? 0 : READING_US;
    return RATION_OK;
}

static bool is_allowed(struct table *table)
{
    return table->shortage.busy_until_us - ALLOWANCE_US < table_now_us(table);
}

/* Goes round the shards once at most, from where the last search stopped. */
static bool search_shards(struct table *table, struct search *search)
{
    struct shortage *shortage = &table->shortage;
    uint64_t hash = shortage->position;
    for (uint64_t left = table_view(table)->next_grid.shard_count;
         left > 0 && !has_chunk(table, search) && is_allowed(table); left--) {
        if (shard_visit(table, &hash, search_shard, search, NULL) != RATION_OK)
            break;
        shortage->position = hash;
        shortage->busy_until_us =
            most(shortage->busy_until_us, table_now_us(table)) + search->cost_us;
    }
    return has_chunk(table, search);
}

bool log_space_reclaim(struct table *table, bool at_once)
{
    if (!table_is_file(table) || table_view(table)->shape.arena_count == 0)
        return false;
    struct search search = {.order = table->shortage.order};
    if (has_chunk(table, &search))
        return true;
    if (!is_allowed(table))
        return false;
    if (at_once)
        return true;
    /* Sweeping may leave the free space in pieces, and small chunks that stay where they are in one
     * round may get out of the way of larger ones in the next. */
    for (int round = 0; round < 3; round++) {
        search.compacts = is_fragmented(table, search.order);
        if ((round == 0 || search.compacts) && search_shards(table, &search))
            return true;
    }
    return false;
}
