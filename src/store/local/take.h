/* A take on the table: judge every limit, and only then charge.
 *
 * Most takes have one key, whose shard is free, and limits that each fit a slot. Those need no
 * planning of room, and this header does them inline, with the same functions of the same kinds. */
#ifndef RATION_LOCAL_TAKE_H
#define RATION_LOCAL_TAKE_H

#include "store/local/kinds/kinds.h"
#include "store/local/space/room.h"
#include "store/local/table/shard.h"

/* Any take or peek. */
ration_status take_generally(struct table *table, const struct call *calls, size_t count,
                             struct answer *answers, ration_error *error);

/* The same for a call of one key, whose shard has been entered. It leaves the shard. */
ration_status take_entered(struct place place, struct key_hash hash, const struct call *call,
                           struct answer *answer, ration_error *error);

/* What a file has to have turned on before this call can change it. */
HOT uint64_t call_features(const struct call *call)
{
    uint64_t features = call->penalty != NULL ? FEATURE_BLOCKS : 0;
    for (size_t i = 0; i < call->count; i++) {
        const ration_rule *rule = call->limits[i].rule;
        if (rule_is_extended(rule))
            features |=
                kind_of(rule)->feature != 0 ? kind_of(rule)->feature : FEATURE_EXTENDED_RULES;
    }
    return features;
}

/* Whether the call has one key, and the table is ready for it. */
HOT bool can_take_quickly(struct table *table, const struct call *call)
{
    return (call->key != NULL || call->count == 1) && owner_number(&table->owner) != 0 &&
           table_has(table, call_features(call));
}

HOT bool judge_in_place(struct state *states, size_t count, const struct call *call, bool figures,
                        struct answer *answer)
{
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        enum kind kind = rule_kind(states[i].rule);
        if (!kinds[kind].fits_a_slot ||
            SLOT_KIND_CALL(kind, judge, &states[i], call->limits[i].cost, figures,
                           &answer->verdicts[i], NULL) != RATION_OK)
            return false;
    }
    return true;
}

/* Does a take that needs nothing but the key's own slots. Otherwise it changes nothing, and returns
 * false. `count` is the call's, as a constant where that is known. */
HOT bool take_in_place(struct place *place, struct key_hash hash, const struct call *call,
                       size_t count, struct answer *answer)
{
    if (call->receipt != NULL || call->force || call->peek)
        return false;
    struct state states[RATION_MAX_LIMITS];
    uint64_t missing = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        states[i] = state_find(place, hash, &call->limits[i]);
        missing += states[i].slot == NULL;
    }
    if (!judge_in_place(states, count, call, false, answer))
        return false;
    answer->penalized = false;
    answer->blocked_us = call->key != NULL ? block_left_us(place, hash) : 0;
    int64_t wait_us = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++)
        wait_us = most(wait_us, answer->verdicts[i].wait_us);
    if (UNLIKELY(answer->blocked_us != 0 || wait_us > call->horizon_us))
        return (call->penalty == NULL || answer->blocked_us != 0) &&
               judge_in_place(states, count, call, true, answer);

    if (missing != 0 && (slots_may_have_expired(place) || !slots_have_room(place, missing)))
        return false;
    bool done = true;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        struct charge charge = {.cost = call->limits[i].cost, .at_us = place->now_us + wait_us};
        done &= SLOT_KIND_CALL(rule_kind(states[i].rule), charge, &states[i], charge,
                               &answer->verdicts[i], NULL) == RATION_OK;
    }
    return done;
}

HOT struct key_hash hash_of_call(const struct table *table, const struct call *call)
{
    return call->key != NULL
               ? table_hash(table, call->scope, call->key, call->key_len)
               : table_hash(table, call->scope, call->limits->key, call->limits->key_len);
}

/* For a call that can be taken quickly. `place` is from table_prefetch(). */
HOT ration_status take_quickly(struct place place, struct key_hash hash, int64_t now_us,
                               const struct call *call, struct answer *answer, ration_error *error)
{
    if (UNLIKELY(!shard_try_enter(&place, hash, now_us)))
        return take_generally(place.table, call, 1, answer, error);
    bool done = call->count == 1   ? take_in_place(&place, hash, call, 1, answer)
                : call->count == 2 ? take_in_place(&place, hash, call, 2, answer)
                                   : take_in_place(&place, hash, call, call->count, answer);
    if (UNLIKELY(!done))
        return take_entered(place, hash, call, answer, error);
    shard_leave(&place);
    return RATION_OK;
}

#endif
