#include "store/local/kinds/block.h"

#include "store/local/space/room.h"

static ration_status keep_text(struct place *place, struct key_hash hash, const struct call *call,
                               enum room room, int64_t left_us)
{
    struct state_id id = receipt_list_id(id_of(place, hash, 0, KIND_BLOCK));
    bool is_new = slot_find(place, id) == NULL;
    TRY(slots_make_room(place, hash, room, is_new, NULL));
    struct slot *slot = slot_find(place, id);
    const char *name = call->scope->name != NULL ? call->scope->name : "";
    size_t name_size = strlen(name) + 1;
    struct ring ring;
    TRY(ring_start(place, id, &slot, 1, name_size + call->key_len, &ring, NULL));
    memcpy(ring.entries, name, name_size);
    memcpy(ring.entries + name_size, call->key, call->key_len);
    ring_keep(place, &ring, 0, name_size + call->key_len);
    slot_set_expiry(place, slot, place->now_us + left_us);
    place_commit(place);
    slots_note_filled(place, hash.tag, is_new);
    return RATION_OK;
}

static size_t offences_in(const struct place *place, const struct slot *slot)
{
    return slot_is_live(place, slot) ? slot->value >> BLOCK_OFFENCES_SHIFT : 0;
}

static ration_status impose(struct place *place, struct key_hash hash, const struct call *call,
                            enum room room, int64_t duration_us, size_t offences, int64_t *left_us,
                            ration_error *error)
{
    struct state state = {.place = place, .id = id_of(place, hash, 0, KIND_BLOCK)};
    bool is_new = slot_find(place, state.id) == NULL;
    TRY(slots_make_room(place, hash, room, is_new, error));
    state.slot = slot_find(place, state.id);
    *left_us = most(block_slot_left_us(place, state.slot), duration_us);
    int64_t ends_at_us = place->now_us + *left_us;
    int64_t memory_us = offences == 0           ? 0
                        : call->penalty != NULL ? call->penalty->memory_us
                                                : block_memory_us(state.slot);
    word_store(&place->shard->blocked_until_us,
               (uint64_t)most(place->shard->blocked_until_us, ends_at_us));
    TRY(state_store(&state, ends_at_us + memory_us,
                    (uint64_t)offences << BLOCK_OFFENCES_SHIFT | (uint64_t)memory_us, error));
    slots_note_filled(place, hash.tag, is_new);
    return RATION_OK;
}

ration_status block_impose(struct place *place, struct key_hash hash, const struct call *call,
                           int64_t duration_us, int64_t *left_us, bool *lacks_text,
                           ration_error *error)
{
    size_t offences = offences_in(place, slot_find(place, id_of(place, hash, 0, KIND_BLOCK)));
    TRY(impose(place, hash, call, ROOM_FOR_OPERATOR, duration_us, offences, left_us, error));
    *lacks_text = keep_text(place, hash, call, ROOM_FOR_OPERATOR, *left_us) == RATION_FULL;
    return RATION_OK;
}

ration_status block_penalize(struct place *place, struct key_hash hash, const struct call *call,
                             int64_t *left_us, ration_error *error)
{
    const struct penalty *penalty = call->penalty;
    size_t offences = offences_in(place, slot_find(place, id_of(place, hash, 0, KIND_BLOCK)));
    size_t step = offences < penalty->step_count ? offences : penalty->step_count - 1;
    TRY(impose(place, hash, call, ROOM_FOR_LIVE_KEY, penalty->steps_us[step],
               offences + (offences < PENALTY_MAX_STEPS), left_us, error));
    (void)keep_text(place, hash, call, ROOM_FOR_NEW_KEY, *left_us);
    return RATION_OK;
}

ration_status block_lift(const struct place *place, struct key_hash hash, ration_error *error)
{
    struct state_id id = id_of(place, hash, 0, KIND_BLOCK);
    struct slot *text = slot_find(place, receipt_list_id(id));
    if (text != NULL)
        TRY(slot_remove(place, text, error));
    struct slot *slot = slot_find(place, id);
    return slot != NULL ? slot_remove(place, slot, error) : RATION_OK;
}

const char *block_text(const struct place *place, const struct slot *slot, size_t *len)
{
    const struct slot *text = slot_find_live(place, receipt_list_id(slot_id(slot)));
    struct ring ring;
    if (text == NULL || ring_open(place, text, 1, &ring, NULL) != RATION_OK || ring.head != 0 ||
        memchr(ring.entries, '\0', ring.count) == NULL)
        return NULL;
    *len = ring.count;
    return (const char *)ring.entries;
}

ration_status block_slot_verify(const struct place *place, const struct slot *slot,
                                ration_error *error)
{
    if (offences_in(place, slot) > PENALTY_MAX_STEPS || block_memory_us(slot) > RATION_MAX_DURATION)
        return fail_damaged(error, "a key's block is not valid; clear the key");
    if (place->now_us + block_slot_left_us(place, slot) >
        most(place->shard->blocked_until_us, place->now_us))
        return fail_damaged(error, "a key's block lasts longer than its shard expects");
    return RATION_OK;
}

ration_status block_text_verify(const struct place *place, const struct slot *slot,
                                ration_error *error)
{
    struct ring ring;
    return ring_open(place, slot, 1, &ring, error);
}
