#include "store/local/kinds/block.h"

#include "store/local/space/room.h"

#define MAX_NAME_SIZE 65

ration_status block_keep_text(struct locked_shard *locked, struct key_hash hash,
                              const struct call *call, bool by_operator, int64_t left_us,
                              ration_error *error)
{
    char text[MAX_NAME_SIZE + RATION_MAX_KEY_LEN + 1];
    bool is_long = call->key_len > BLOCK_TEXT_KEY_LEN;
    bool is_cut = is_long && !by_operator;
    char *end = stpcpy(text, call->scope->name != NULL ? call->scope->name : "") + 1;
    end = mempcpy(end, call->key, is_cut ? BLOCK_TEXT_KEY_LEN : call->key_len);
    size_t len = (size_t)(stpcpy(end, is_cut ? "..." : "") - text);

    struct room_request *request = locked->request;
    struct state_id id = id_of(hash, 0, SLOT_BLOCK_TEXT);
    struct ring_header header = {
        .position = len, .base = locked->table->namespace_tag, .mark = !by_operator || is_long};
    request->room = by_operator ? ROOM_FOR_POOL : ROOM_FOR_TEXT;
    ration_status status = slots_make_room(locked, hash, slot_find(locked, id) == NULL, error);
    if (status == RATION_OK)
        status = ring_write(locked, id, header, text, len, locked->now_us + left_us, error);
    bool can_be_had = !request->is_final && (request->lack.of_slots || request->lack.of_log_space);
    return status == RATION_BUSY || (status == RATION_FULL && can_be_had) ? status : RATION_OK;
}

static size_t offences_in(const struct locked_shard *locked, const struct slot *slot)
{
    return slot_is_live(locked, slot) ? slot->value >> BLOCK_OFFENCES_SHIFT : 0;
}

/* The text comes first, so that nothing has changed if room has to be made for either. */
static ration_status impose(struct locked_shard *locked, struct key_hash hash,
                            const struct call *call, bool by_operator, int64_t duration_us,
                            size_t offences, int64_t *left_us, ration_error *error)
{
    struct state state = {.locked = locked, .id = id_of(hash, 0, KIND_BLOCK)};
    duration_us = most(block_slot_left_us(locked, slot_find(locked, state.id)), duration_us);
    TRY(block_keep_text(locked, hash, call, by_operator, duration_us, error));
    locked->request->room = by_operator ? ROOM_FOR_OPERATOR : room_for_live_key(call);
    TRY(slots_make_room(locked, hash, slot_find(locked, state.id) == NULL, error));
    state.slot = slot_find(locked, state.id);
    int64_t ends_at_us = locked->now_us + duration_us;
    int64_t memory_us = offences == 0           ? 0
                        : call->penalty != NULL ? call->penalty->memory_us
                                                : block_memory_us(state.slot);
    word_store(&locked->shard->blocked_until_us,
               (uint64_t)most(locked->shard->blocked_until_us, ends_at_us));
    TRY(state_store(&state, ends_at_us + memory_us,
                    (uint64_t)offences << BLOCK_OFFENCES_SHIFT | (uint64_t)memory_us, error));
    *left_us = duration_us;
    return RATION_OK;
}

ration_status block_impose(struct locked_shard *locked, struct key_hash hash,
                           const struct call *call, int64_t duration_us, int64_t *left_us,
                           ration_error *error)
{
    size_t offences = offences_in(locked, slot_find(locked, id_of(hash, 0, KIND_BLOCK)));
    return impose(locked, hash, call, true, duration_us, offences, left_us, error);
}

ration_status block_penalize(struct locked_shard *locked, struct key_hash hash,
                             const struct call *call, int64_t *left_us, ration_error *error)
{
    const struct penalty *penalty = call->penalty;
    size_t offences = offences_in(locked, slot_find(locked, id_of(hash, 0, KIND_BLOCK)));
    size_t step = offences < penalty->step_count ? offences : penalty->step_count - 1;
    return impose(locked, hash, call, false, penalty->steps_us[step],
                  offences + (offences < PENALTY_MAX_STEPS), left_us, error);
}

ration_status block_lift(const struct locked_shard *locked, struct key_hash hash,
                         ration_error *error)
{
    struct state_id id = id_of(hash, 0, KIND_BLOCK);
    struct slot *text = slot_find(locked, receipt_list_id(id));
    if (text != NULL)
        TRY(slot_remove(locked, text, error));
    struct slot *slot = slot_find(locked, id);
    return slot != NULL ? slot_remove(locked, slot, error) : RATION_OK;
}

bool block_text(const struct locked_shard *locked, const struct slot *slot, struct ring *text)
{
    const struct slot *own = slot_find_live(locked, receipt_list_id(slot_id(slot)));
    return own != NULL && ring_open(locked, own, 1, text, NULL) == RATION_OK && text->head == 0 &&
           memchr(text->entries, '\0', text->count) != NULL;
}

ration_status block_slot_verify(const struct locked_shard *locked, const struct slot *slot,
                                ration_error *error)
{
    if (offences_in(locked, slot) > PENALTY_MAX_STEPS ||
        block_memory_us(slot) > RATION_MAX_DURATION)
        return fail_damaged(error, "a key's block is not valid; clear the key");
    if (locked->now_us + block_slot_left_us(locked, slot) >
        most(locked->shard->blocked_until_us, locked->now_us))
        return fail_damaged(error, "a key's block lasts longer than its shard expects");
    return RATION_OK;
}
