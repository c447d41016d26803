#include "store/local/space/room.h"

#include "store/local/space/chunk.h"
#include "store/local/table/heap.h"
#include "store/local/table/view.h"

/* Slots that each tidying looks over: more than one, so that releasing outpaces inserting. */
#define TIDY_STEPS 4

/* One slot in this many always stays empty, so that searches end. */
#define EMPTY_PART 48

/* A full shard is swept, and its scopes are counted, no more often than this times the number of
 * shards. That bounds the part of its time that a flood can make the whole store spend so. */
#define SWEEP_REST_US (2 * RATION_MILLISECOND)
#define CENSUS_REST_US (20 * RATION_MILLISECOND)

#define CENSUS_ROWS 64
#define NOT_COUNTED UINT32_MAX

ration_status slot_remove(const struct place *place, struct slot *slot, ration_error *error)
{
    uint64_t chunk = slot_chunk(slot);
    if (chunk != 0) {
        TRY(chunk_free_loose(place, error));
        place_write(place, &place->shard->loose, chunk);
    }
    slot_erase(place, slot);
    /* Whoever fills the shard next may be someone else. */
    if (place->shard->census_due_us != 0 &&
        place->shard->filled + place->grid->reserved < place->grid->share)
        place->shard->census_due_us = 0;
    /* A chunk that cannot be freed now stays loose, and goes with the next. */
    if (chunk != 0)
        (void)chunk_free_loose(place, NULL);
    return RATION_OK;
}

static bool is_expired(const struct place *place, const struct slot *slot)
{
    return slot_type(slot) != SLOT_EMPTY && !slot_is_live(place, slot);
}

/* Goes backwards from an empty slot, so that a removal moves only slots that have been seen and
 * stay. Forwards, a run of expired slots would be moved again for each of them. */
static ration_status remove_expired(const struct place *place, uint64_t *released,
                                    ration_error *error)
{
    struct slot *last = place->slots + place->slot_count - 1;
    struct slot *slot = last;
    while (slot > place->slots && slot_type(slot) != SLOT_EMPTY)
        slot--;
    int64_t next_expiry_us = INT64_MAX;
    bool unknown = false;
    for (uint64_t left = place->slot_count; left > 0; left--) {
        if (is_expired(place, slot)) {
            *released += slot_type(slot) < SLOT_RECEIPTS;
            TRY(slot_remove(place, slot, error));
        } else if (slot_type(slot) != SLOT_EMPTY) {
            next_expiry_us = least(next_expiry_us, slot->expires_at_us);
            unknown |= slot_tag(place, slot) == TAG_UNKNOWN;
        }
        slot = slot > place->slots ? slot - 1 : last;
    }
    word_store(&place->shard->next_expiry_us, (uint64_t)next_expiry_us);
    if (place->shard->tagging == TAGS_SOME_UNKNOWN && !unknown)
        word_store(&place->shard->tagging, TAGS_ALL);
    return RATION_OK;
}

ration_status slots_sweep(struct place *place, uint64_t *released, ration_error *error)
{
    if (slots_may_have_expired(place))
        TRY(remove_expired(place, released, error));
    heap_shrink(place);
    return RATION_OK;
}

static int64_t after_rest(const struct place *place, int64_t rest_us)
{
    return place->now_us + rest_us * (int64_t)place->grid->shard_count;
}

static ration_status sweep_and_rest(struct place *place, ration_error *error)
{
    if (slots_may_have_expired(place))
        place->shard->sweep_due_us = after_rest(place, SWEEP_REST_US);
    return slots_sweep(place, &(uint64_t){0}, error);
}

static bool is_crowded(const struct place *place)
{
    return table_is_file(place->table) && place->shard->filled > place->slot_count / 3 * 2;
}

ration_status slots_tidy(struct place *place, ration_error *error)
{
    if (place->shard->filled == 0)
        word_store(&place->shard->next_expiry_us, INT64_MAX);
    if (!slots_may_have_expired(place))
        return RATION_OK;
    struct slot *slot = &place->slots[place->shard->cursor % place->slot_count];
    for (int step = 0; step < TIDY_STEPS; step++) {
        /* Far ahead of the cursor, new keys and expired ones together would leave no gaps. */
        if (is_expired(place, slot) && is_crowded(place) &&
            place->now_us >= place->shard->sweep_due_us)
            return sweep_and_rest(place, error);
        if (is_expired(place, slot))
            TRY(slot_remove(place, slot, error));
        else
            slot = next_slot(place, slot);
    }
    word_store(&place->shard->cursor, (uint64_t)(slot - place->slots));
    heap_shrink(place);
    return RATION_OK;
}

/* The tag that the most slots have. Each row finds the majority among the tags that fall in it. */
static uint32_t commonest_tag(const struct place *place)
{
    struct row {
        uint32_t tag, lead;
    } rows[CENSUS_ROWS] = {{0}}, *best = rows;
    for (const struct slot *slot = place->slots; slot < place->slots + place->slot_count; slot++) {
        if (!slot_is_taken(slot))
            continue;
        uint32_t tag = slot_tag(place, slot);
        struct row *row = &rows[tag % CENSUS_ROWS];
        if (row->lead == 0)
            row->tag = tag;
        row->lead += row->tag == tag ? 1 : UINT32_MAX;
    }
    for (struct row *row = rows; row < rows + CENSUS_ROWS; row++)
        best = row->lead > best->lead ? row : best;
    return best->tag;
}

/* It stops counting at `enough`. */
static uint64_t slots_of_scope(const struct place *place, uint32_t tag, uint64_t enough)
{
    uint64_t count = 0;
    for (uint64_t i = 0; i < place->slot_count && count < enough; i++)
        count += slot_is_taken(&place->slots[i]) && slot_tag(place, &place->slots[i]) == tag;
    return count;
}

static void name_crowder(struct shard *shard, uint32_t tag)
{
    shard->crowder = tag;
    shard->others = 0;
    shard->others_before = NOT_COUNTED;
}

static void vote_for_crowder(struct shard *shard, uint32_t tag)
{
    bool is_elected = shard->lead == 0 || shard->lead > VOTING_SLOTS || shard->crowder == tag;
    name_crowder(shard, is_elected ? tag : shard->crowder);
    shard->lead = is_elected ? (uint32_t)least(shard->lead + 1L, VOTING_SLOTS) : shard->lead - 1;
}

/* A scope with less than a quarter of the slots has not filled the shard, though it came last. But
 * if most slots are from format 1, and so of no known scope, the vote stands. */
static void take_census(const struct place *place)
{
    struct shard *shard = place->shard;
    shard->census_due_us = after_rest(place, CENSUS_REST_US);
    shard->lead = 0;
    uint64_t held = slots_of_scope(place, shard->crowder, UINT64_MAX);
    uint32_t crowder = held > shard->filled / 4 ? shard->crowder : commonest_tag(place);
    if (crowder != TAG_UNKNOWN && crowder != shard->crowder) {
        name_crowder(shard, crowder);
        held = slots_of_scope(place, crowder, UINT64_MAX);
    }
    if (crowder != TAG_UNKNOWN)
        shard->others = (uint32_t)(shard->filled - held);
    shard->others_before = (uint32_t)least(shard->others_before, shard->others);
}

static uint64_t most_filled(const struct place *place)
{
    return place->slot_count - place->slot_count / EMPTY_PART - 1;
}

/* How far a shard whose share is taken may be filled. */
static uint64_t ceiling(const struct place *place, uint32_t tag, enum room room)
{
    const struct grid *grid = place->grid;
    int64_t taken = most((int64_t)place->shard->others - place->shard->others_before, 0);
    int64_t owed = most((int64_t)grid->reserved - taken, 0);
    int64_t top = (int64_t)most_filled(place);
    if (room == ROOM_FOR_OPERATOR)
        return (uint64_t)top;
    if (tag == place->shard->crowder)
        return room == ROOM_FOR_NEW_KEY ? grid->share : (uint64_t)most(top - owed, 0);
    if (room == ROOM_FOR_LIVE_KEY || owed > 0)
        return (uint64_t)top;
    return (uint64_t)least((int64_t)(grid->share + grid->reserved), top);
}

static bool may_use_headroom(const struct place *place, uint32_t tag, uint64_t filled)
{
    const struct grid *grid = place->grid;
    uint64_t little = grid->reserved / 2;
    return tag != place->shard->crowder &&
           filled <= (grid->share + grid->reserved + most_filled(place)) / 2 &&
           filled <= most_filled(place) && slots_of_scope(place, tag, little) < little;
}

static bool grant(const struct place *place, uint32_t tag, enum room room, uint64_t count)
{
    struct shard *shard = place->shard;
    uint64_t filled = shard->filled + count;
    if (filled <= place->grid->share)
        return true;
    if (filled > ceiling(place, tag, room) && !may_use_headroom(place, tag, filled))
        return false;
    shard->others += tag != shard->crowder ? (uint32_t)count : 0;
    return true;
}

/* A new key may be turned away while a sweep rests, since a store of many shards holds more than it
 * promises. A store of one shard does not. */
static bool may_sweep(const struct place *place, enum room room)
{
    return slots_may_have_expired(place) &&
           (room != ROOM_FOR_NEW_KEY || place->grid->shard_count == 1 ||
            place->now_us >= place->shard->sweep_due_us);
}

static bool is_census_due(const struct place *place, uint64_t count)
{
    return place->shard->filled + count > place->grid->share &&
           place->now_us >= place->shard->census_due_us;
}

static ration_status fail_full(const struct place *place, ration_error *error)
{
    const struct view *view = table_view(place->table);
    if (error != NULL)
        memcpy(error->message, view->full_message, sizeof view->full_message);
    return error_mark(error, RATION_FULL);
}

ration_status slots_make_room(struct place *place, uint32_t tag, enum room room, uint64_t count,
                              ration_error *error)
{
    if (count == 0 || slots_have_room(place, count))
        return RATION_OK;
    if (place->shard->filled > place->slot_count)
        return fail_damaged(error, "a shard counts more keys than it has slots");
    if (!table_is_file(place->table)) {
        TRY(slots_sweep(place, &(uint64_t){0}, error));
        return heap_fit(place, count, error);
    }
    if (is_census_due(place, count))
        TRY(sweep_and_rest(place, error));
    if (place->shard->census_due_us == 0 && place->shard->filled < place->grid->share)
        vote_for_crowder(place->shard, tag);
    if (is_census_due(place, count))
        take_census(place);
    if (grant(place, tag, room, count))
        return RATION_OK;
    if (may_sweep(place, room)) {
        TRY(sweep_and_rest(place, error));
        if (grant(place, tag, room, count))
            return RATION_OK;
    }
    return fail_full(place, error);
}

bool slots_turn_away(const struct place *place, struct key_hash hash, ration_error *error)
{
    const struct shard *shard = place->shard;
    bool turns_away = table_is_file(place->table) && shard->filled >= place->grid->share &&
                      hash.tag == shard->crowder && !is_census_due(place, 1) &&
                      !may_sweep(place, ROOM_FOR_NEW_KEY) && slot_of_key(place, hash, NULL) == NULL;
    if (turns_away)
        fail_full(place, error);
    return turns_away;
}

ration_status slot_insert(struct place *place, struct state_id id, struct slot **slot,
                          ration_error *error)
{
    if (place->shard->filled >= most_filled(place)) {
        if (table_is_file(place->table))
            return fail(error, RATION_FULL, "the store is full; enlarge it with `ration resize`");
        TRY(heap_fit(place, 1, error));
    }
    *slot = slot_search(place, id);
    if (*slot == NULL || slot_type(*slot) != SLOT_EMPTY)
        return fail_damaged(error, "a shard has no empty slot");
    slot_occupy(place, *slot, id);
    return RATION_OK;
}
