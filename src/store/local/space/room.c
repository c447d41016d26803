#include "store/local/space/room.h"

#include "store/local/table/heap.h"
#include "store/local/table/view.h"

/* One slot in this many always stays empty, so that searches end. */
#define EMPTY_PART 48

/* This part of the headroom is kept for the scopes that hold next to nothing. */
#define KEPT_PART 4

#define CENSUS_REST_US (20 * RATION_MILLISECOND)
#define CENSUS_ROWS 64
#define NOT_COUNTED UINT32_MAX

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
    shard->lead = shard->large[0] = shard->large[1] = 0;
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

/* How far a scope that holds many slots may fill a shard whose share is taken. */
static uint64_t ceiling(const struct place *place, uint32_t tag, enum room room)
{
    const struct grid *grid = place->grid;
    int64_t taken = most((int64_t)place->shard->others - place->shard->others_before, 0);
    int64_t owed = most((int64_t)grid->reserved - taken, 0);
    int64_t headroom = most((int64_t)(most_filled(place) - grid->share - grid->reserved), 0);
    int64_t top = (int64_t)most_filled(place) - headroom / KEPT_PART;
    if (tag == place->shard->crowder)
        return room == ROOM_FOR_NEW_KEY ? grid->share : (uint64_t)most(top - owed, 0);
    if (room == ROOM_FOR_LIVE_KEY || owed > 0)
        return (uint64_t)top;
    return (uint64_t)least((int64_t)(grid->share + grid->reserved), top);
}

static bool is_known_to_be_large(const struct place *place, uint32_t tag)
{
    const struct shard *shard = place->shard;
    return tag == shard->crowder || ~tag == shard->large[0] || ~tag == shard->large[1] ||
           !place_has_tags(place);
}

/* Less than half of the reserve, and of what is free: so each flood leaves some for the next scope.
 * A no is remembered, or each take of a flood would count the shard's slots. */
static bool holds_next_to_nothing(const struct place *place, uint32_t tag)
{
    struct shard *shard = place->shard;
    if (is_known_to_be_large(place, tag))
        return false;
    int64_t vacant = (int64_t)(most_filled(place) - shard->filled);
    uint64_t little = (uint64_t)least((int64_t)place->grid->reserved, vacant) / 2;
    if (slots_of_scope(place, tag, little) < little)
        return true;
    shard->large[1] = shard->large[0];
    shard->large[0] = ~tag;
    return false;
}

static bool grant(const struct place *place, uint32_t tag, enum room room, uint64_t count)
{
    struct shard *shard = place->shard;
    uint64_t filled = shard->filled + count;
    if (filled <= place->grid->share)
        return true;
    if (filled > most_filled(place) ||
        (room != ROOM_FOR_OPERATOR && filled > ceiling(place, tag, room) &&
         !holds_next_to_nothing(place, tag)))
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
        TRY(slots_sweep_and_rest(place, error));
    if (place->shard->census_due_us == 0 && place->shard->filled < place->grid->share)
        vote_for_crowder(place->shard, tag);
    if (is_census_due(place, count))
        take_census(place);
    if (grant(place, tag, room, count))
        return RATION_OK;
    if (may_sweep(place, room)) {
        TRY(slots_sweep_and_rest(place, error));
        if (grant(place, tag, room, count))
            return RATION_OK;
    }
    return fail_full(place, error);
}

bool slots_turn_away(const struct place *place, struct key_hash hash, uint64_t count,
                     ration_error *error)
{
    uint64_t filled = place->shard->filled + count;
    bool turns_away = table_is_file(place->table) && filled > place->grid->share &&
                      filled > ceiling(place, hash.tag, ROOM_FOR_NEW_KEY) &&
                      is_known_to_be_large(place, hash.tag) && !is_census_due(place, count) &&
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
