/* What is done, with no lock held, about an operation that has failed for want of room: getting log
 * space back, and growing. */
#include "store/local/file/file.h"
#include "store/local/methods.h"

/* Each may find the next of the slots and chunks that a group's limits need. */
#define MOST_ROUNDS 64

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

/* Moving chunks together is worth its time only if it leaves plenty free. */
static bool is_fragmented(struct table *table, const struct lack *lack)
{
    uint64_t size = word_load(&table->space->log_space);
    uint64_t wanted = word_load(&table->space->log_space_used) + (CHUNK_MIN_SIZE << lack->order);
    return table->is_file && chunk_is_fair(table, lack) && wanted <= size - size / 8;
}

static void expire_text(const struct locked_shard *locked)
{
    for (struct slot *slot = locked->slots; slot < slots_end(locked); slot++) {
        const struct ring_header *text =
            slot_type(slot) == SLOT_BLOCK_TEXT ? chunk_address(locked->table, slot->value) : NULL;
        if (text != NULL && text->mark != 0)
            slot_expire(locked, slot);
    }
}

static ration_status search_shard(struct locked_shard *locked, void *context)
{
    struct search *search = context;
    struct table *table = locked->table;
    uint64_t used_before = word_load(&table->space->log_space_used);
    bool drops_text = search->drops_text && locked->shard->blocked_until_us > locked->now_us;
    search->cost_us = LOOKING_US;
    if (!drops_text && !search->compacts && !slots_may_have_expired(locked))
        return RATION_OK;
    search->readings_left--;
    if (drops_text)
        expire_text(locked);
    TRY(chunk_free_loose(locked));
    TRY(slots_sweep(locked, &(uint64_t){0}));
    bool gained = word_load(&table->space->log_space_used) < used_before;
    for (struct slot *slot = locked->slots; search->compacts && slot < slots_end(locked); slot++) {
        uint64_t chunk = slot_chunk(slot);
        if (chunk == 0)
            continue;
        if (log_space_has(table, search->lack))
            break;
        TRY(chunk_move_down(locked, slot));
        gained |= slot->value != chunk;
    }
    search->cost_us = gained ? 0 : READING_US;
    return RATION_OK;
}

/* It rations the work that gains nothing, so where log space is truly full this is mostly false. */
static bool may_search(struct table *table)
{
    return word_load(&table->space->log_space_used) != 0 &&
           table->search_debt_until_us - ALLOWANCE_US < table_now_us(table);
}

/* Goes round the shards once at most, from where the last search stopped. */
static bool search_shards(struct table *table, struct search search)
{
    uint64_t position = table->search_position;
    for (uint64_t covered = 0; !log_space_has(table, search.lack);) {
        uint64_t from = position;
        if (covered >= POSITION_END || search.readings_left == 0 || !may_search(table) ||
            shard_visit(table, &position, search_shard, &search, NULL) != RATION_OK)
            return false;
        covered += position - from;
        table->search_position = position %= POSITION_END;
        table->search_debt_until_us =
            most(table->search_debt_until_us, table_now_us(table)) + search.cost_us;
    }
    return true;
}

bool log_space_reclaim(struct table *table, const struct lack *lack)
{
    struct search search = {lack, .readings_left = READINGS_AT_THE_CEILING};
    if (lack->room == ROOM_FOR_TEXT)
        return search_shards(table, search);
    search.drops_text = true;
    /* Sweeping may leave the free space in pieces, and small chunks that stay where they are in one
     * round may get out of the way of larger ones in the next. */
    for (int round = 0; round < 3; round++) {
        search.compacts = is_fragmented(table, lack);
        if ((round == 0 || search.compacts) && search_shards(table, search))
            return true;
    }
    return false;
}

ration_status more_room(struct table *table, struct operation *operation)
{
    if (!may_get_room(operation))
        return RATION_FULL;
    struct lack lack = operation->lack;
    operation->lack = (struct lack){0};
    bool of_slots = !lack.of_log_space;
    bool may_grow =
        table->is_file && table_may_grow(table, operation, of_slots, table_now_us(table));
    if (operation->at_once && (may_grow || (!of_slots && may_search(table))))
        return RATION_BUSY;
    bool found =
        may_grow && !of_slots &&
        search_shards(table, (struct search){&lack, .readings_left = READINGS_BEFORE_GROWTH});
    if (may_grow && !found) {
        found = file_grow(table, &lack, operation->past_ceiling) == RATION_OK;
        if (!found)
            table_note_stunted(table, of_slots);
    }
    if (!found && !of_slots && !operation->at_once)
        found = log_space_reclaim(table, &lack);
    /* A shard that could not grow hands out the room that it has left, so slots are not final. */
    operation->is_final =
        ++operation->rounds == MOST_ROUNDS || (!found && (!of_slots || operation->past_ceiling));
    return RATION_OK;
}
