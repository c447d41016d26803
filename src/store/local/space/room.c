#include "store/local/space/room.h"

#include "store/local/table/heap.h"
#include "store/local/table/view.h"

/* One slot in this many always stays empty, so that searches end. */
#define EMPTY_PART 48

/* This part of the headroom is kept for the scopes that hold next to nothing. */
#define KEPT_PART 4

/* Enough slots to tell a flood from a trickle, and few enough to read for each take of a flood. */
#define NEIGHBOURHOOD 2048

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

/* Among `span` slots from the index `first` on, round the end. It stops counting at `enough`. */
static uint64_t count_among(const struct place *place, uint32_t tag, uint64_t first, uint64_t span,
                            uint64_t enough)
{
    uint64_t count = 0;
    for (uint64_t at = first; span-- > 0 && count < enough;
         at = at + 1 < place->slot_count ? at + 1 : 0)
        count += slot_tag(place, &place->slots[at]) == tag && slot_is_taken(&place->slots[at]);
    return count;
}

static uint64_t slots_of_scope(const struct place *place, uint32_t tag)
{
    return count_among(place, tag, 0, place->slot_count, UINT64_MAX);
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
    uint64_t held = slots_of_scope(place, shard->crowder);
    uint32_t crowder = held > shard->filled / 4 ? shard->crowder : commonest_tag(place);
    if (crowder != TAG_UNKNOWN && crowder != shard->crowder) {
        name_crowder(shard, crowder);
        held = slots_of_scope(place, crowder);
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
    int64_t top = (int64_t)most_filled(place) - (place_has_tags(place) ? headroom / KEPT_PART : 0);
    if (tag == place->shard->crowder)
        return room == ROOM_FOR_NEW_KEY ? grid->share : (uint64_t)most(top - owed, 0);
    if (room == ROOM_FOR_LIVE_KEY || owed > 0)
        return (uint64_t)top;
    return (uint64_t)least((int64_t)(grid->share + grid->reserved), top);
}

/* Less than half of the reserve, and less than half of what is free, so that each flood leaves some
 * for the next scope. It is judged by the slots around the one that the key would get. */
static bool holds_next_to_nothing(const struct place *place, struct key_hash hash)
{
    if (!place_has_tags(place) || hash.tag == place->shard->crowder)
        return false;
    const struct slot *vacancy = slot_search(place, (struct state_id){{hash.word[0], SLOT_EMPTY}});
    if (vacancy == NULL)
        return false;
    uint64_t all = place->slot_count;
    uint64_t span = (uint64_t)least((int64_t)all, NEIGHBOURHOOD);
    uint64_t first = ((uint64_t)(vacancy - place->slots) + all - span / 2) % all;
    int64_t vacant = (int64_t)(most_filled(place) - place->shard->filled);
    uint64_t in_shard = (uint64_t)least((int64_t)place->grid->reserved, vacant);
    uint64_t little = (in_shard * span + 2 * all - 1) / (2 * all);
    return count_among(place, hash.tag, first, span, little) < little;
}

static bool may_fill(const struct place *place, struct key_hash hash, enum room room,
                     uint64_t count)
{
    uint64_t filled = place->shard->filled + count;
    if (filled <= place->grid->share)
        return true;
    return filled <= most_filled(place) &&
           (room == ROOM_FOR_OPERATOR || filled <= ceiling(place, hash.tag, room) ||
            holds_next_to_nothing(place, hash));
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

ration_status slots_make_room(struct place *place, struct key_hash hash, enum room room,
                              uint64_t count, ration_error *error)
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
        vote_for_crowder(place->shard, hash.tag);
    if (is_census_due(place, count))
        take_census(place);
    if (may_fill(place, hash, room, count))
        return RATION_OK;
    if (may_sweep(place, room)) {
        TRY(slots_sweep_and_rest(place, error));
        if (may_fill(place, hash, room, count))
            return RATION_OK;
    }
    return fail_full(place, error);
}

void slots_note_filled(const struct place *place, uint32_t tag, uint64_t count)
{
    struct shard *shard = place->shard;
    if (shard->filled > place->grid->share && tag != shard->crowder)
        shard->others += (uint32_t)count;
}

bool slots_turn_away(const struct place *place, struct key_hash hash, uint64_t count,
                     ration_error *error)
{
    bool turns_away = table_is_file(place->table) && !is_census_due(place, count) &&
                      !may_sweep(place, ROOM_FOR_NEW_KEY) &&
                      slot_of_key(place, hash, NULL) == NULL &&
                      !may_fill(place, hash, ROOM_FOR_NEW_KEY, count);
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
