#include "store/local/space/reclaim.h"

#include "store/local/space/chunk.h"
#include "store/local/space/sweep.h"
#include "store/local/table/shard.h"

/* Reading a shard in vain costs this much of the store's time, and a search stops when it is
 * ALLOWANCE_US in debt. A look at a shard's header alone costs the least. */
#define READING_US (4 * RATION_MILLISECOND)
#define LOOKING_US 10
#define ALLOWANCE_US (64 * READING_US)

/* The most shards that one search reads. */
#define READINGS_BEFORE_GROWTH 8
#define READINGS_AT_THE_CEILING 64

struct search {
    const struct lack *lack;
    bool drops_text, compacts;
    int readings_left;
    int64_t cost_us;
};

bool log_space_has(struct table *table, const struct lack *lack)
{
    return chunk_is_fair(table, lack->room, lack->tag, lack->order) &&
           (!table->is_file || arenas_have(table, lack->order));
}

/* Moving chunks together is worth its time only if it leaves plenty free. */
static bool is_fragmented(struct table *table, const struct lack *lack)
{
    uint64_t size = word_load(&table->space->log_space);
    return table->is_file && chunk_is_fair(table, lack->room, lack->tag, lack->order) &&
           word_load(&table->space->log_space_used) + (CHUNK_MIN_SIZE << lack->order) <=
               size - size / 8;
}

static ration_status compact(const struct locked_shard *locked, const struct search *search,
                             bool *moved, ration_error *error)
{
    for (struct slot *slot = locked->slots; slot < locked->slots + locked->slot_count; slot++) {
        uint64_t chunk = slot_chunk(slot);
        if (chunk == 0)
            continue;
        TRY(chunk_move_down(locked, slot, error));
        *moved |= slot->value != chunk;
        if (log_space_has(locked->table, search->lack))
            break;
    }
    return RATION_OK;
}

static void expire_text(const struct locked_shard *locked)
{
    for (struct slot *slot = locked->slots; slot < locked->slots + locked->slot_count; slot++) {
        const struct ring_header *text =
            slot_type(slot) == SLOT_BLOCK_TEXT ? chunk_address(locked->table, slot->value) : NULL;
        if (text != NULL && text->mark != 0) {
            shard_expect_expiry(locked, 0);
            word_store(&slot->expires_at_us, 0);
        }
    }
}

static ration_status search_shard(struct locked_shard *locked, void *context, ration_error *error)
{
    struct search *search = context;
    const uint64_t *used = &locked->table->space->log_space_used;
    uint64_t used_before = word_load(used);
    bool drops_text = search->drops_text && locked->shard->blocked_until_us > locked->now_us;
    search->cost_us = LOOKING_US;
    if (!drops_text && !search->compacts && !slots_may_have_expired(locked))
        return RATION_OK;
    search->readings_left--;
    if (drops_text)
        expire_text(locked);
    TRY(chunk_free_loose(locked, error));
    TRY(slots_sweep(locked, &(uint64_t){0}, error));
    bool gained = word_load(used) < used_before;
    if (search->compacts && !log_space_has(locked->table, search->lack))
        TRY(compact(locked, search, &gained, error));
    search->cost_us = gained ? 0 : READING_US;
    return RATION_OK;
}

bool log_space_may_reclaim(struct table *table)
{
    return word_load(&table->space->log_space_used) != 0 &&
           table->shortage.busy_until_us - ALLOWANCE_US < table_now_us(table);
}

/* Goes round the shards once at most, from where the last search stopped. */
static bool search_shards(struct table *table, struct search search)
{
    struct shortage *shortage = &table->shortage;
    uint64_t position = shortage->position;
    for (uint64_t covered = 0; covered < POSITION_END && search.readings_left > 0 &&
                               !log_space_has(table, search.lack) &&
                               log_space_may_reclaim(table);) {
        uint64_t from = position;
        if (shard_visit(table, &position, search_shard, &search, NULL) != RATION_OK)
            break;
        covered += position - from;
        shortage->position = position %= POSITION_END;
        shortage->busy_until_us =
            most(shortage->busy_until_us, table_now_us(table)) + search.cost_us;
    }
    return log_space_has(table, search.lack);
}

bool log_space_reclaim(struct table *table, const struct lack *lack, bool can_grow)
{
    struct search search = {
        .lack = lack, .readings_left = can_grow ? READINGS_BEFORE_GROWTH : READINGS_AT_THE_CEILING};
    if (can_grow || lack->room == ROOM_FOR_TEXT)
        return search_shards(table, search);
    search.drops_text = true;
    bool found = false;
    /* Sweeping may leave the free space in pieces, and small chunks that stay where they are in one
     * round may get out of the way of larger ones in the next. */
    for (int round = 0; round < 3 && !found; round++) {
        search.compacts = is_fragmented(table, lack);
        found = (round == 0 || search.compacts) && search_shards(table, search);
    }
    return found;
}
