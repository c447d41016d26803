/* Blocking and unblocking a key on the table. kinds/block.h says how a block is kept. */
#include "store/local/job.h"

#define MAX_NAME_SIZE 65

/* Of a longer key a penalty's text has this much, and then "...". */
#define TEXT_KEY_LEN 256

static struct state state_of(const struct held_call *held, unsigned type)
{
    return state_at(held->keys->locked, id_of(held->keys->hash, 0, type), NULL);
}

ration_status block_keep_text(const struct held_call *held, bool by_operator, int64_t left_us)
{
    const struct call *call = held->call;
    char text[MAX_NAME_SIZE + RATION_MAX_KEY_LEN + 1];
    bool is_long = call->key_len > TEXT_KEY_LEN;
    bool is_cut = is_long && !by_operator;
    char *end = stpcpy(text, call->scope->name != NULL ? call->scope->name : "") + 1;
    end = mempcpy(end, call->key, is_cut ? TEXT_KEY_LEN : call->key_len);
    size_t len = (size_t)(stpcpy(end, is_cut ? "..." : "") - text);

    struct state state = state_of(held, SLOT_BLOCK_TEXT);
    const struct locked_shard *locked = state.locked;
    struct ring_header header = {
        .position = len, .base = locked->table->namespace_tag, .mark = !by_operator || is_long};
    ration_status status = state_make_room(&state, by_operator ? ROOM_FOR_POOL : ROOM_FOR_TEXT);
    if (status == RATION_OK)
        status = ring_write(&state, header, text, len, locked->now_us + left_us);
    bool can_be_had = status == RATION_FULL && may_get_room(locked->operation);
    return status == RATION_BUSY || can_be_had ? status : RATION_OK;
}

/* The text comes first, so that nothing has changed if room has to be made for either. */
static ration_status impose(const struct held_call *held, bool by_operator, int64_t duration_us,
                            size_t offences)
{
    const struct call *call = held->call;
    struct locked_shard *locked = held->keys->locked;
    duration_us = most(block_slot_left_us(locked, state_of(held, KIND_BLOCK).slot), duration_us);
    TRY(block_keep_text(held, by_operator, duration_us));
    struct state state = state_of(held, KIND_BLOCK);
    TRY(state_make_room(&state,
                        by_operator ? ROOM_FOR_OPERATOR : ROOM_FOR_LIVE_KEY + call->sharing));
    int64_t ends_at_us = locked->now_us + duration_us;
    int64_t memory_us = 0;
    if (offences != 0 && (call->penalty != NULL || state.slot != NULL))
        memory_us = call->penalty != NULL ? call->penalty->memory_us : block_memory_us(state.slot);
    word_store(&locked->shard->blocked_until_us,
               (uint64_t)most(locked->shard->blocked_until_us, ends_at_us));
    TRY(state_store(&state, ends_at_us + memory_us,
                    (uint64_t)offences << BLOCK_OFFENCES_SHIFT | (uint64_t)memory_us));
    held->answer->blocked_us = duration_us;
    return RATION_OK;
}

ration_status block_penalize(const struct held_call *held)
{
    const struct penalty *penalty = held->call->penalty;
    size_t offences = block_offences(held->keys->locked, state_of(held, KIND_BLOCK).slot);
    return impose(held, false, penalty->steps_us[smaller(offences, penalty->step_count - 1)],
                  offences + (offences < PENALTY_MAX_STEPS));
}

ration_status table_block(struct held_job *job)
{
    struct state state = state_of(job->calls, KIND_BLOCK);
    return impose(job->calls, true, job->job->duration_us,
                  block_offences(state.locked, state.slot));
}

ration_status table_unblock(struct held_job *job)
{
    struct state state = state_of(job->calls, KIND_BLOCK);
    job->calls->answer->done = block_slot_left_us(state.locked, state.slot) != 0;
    return state_remove(&state);
}
