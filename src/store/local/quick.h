/* The common take on the table: its shards are free, and no room has to be found first.
 *
 * It calls the same functions of the same kinds as take.c does. It is inline so that api/shortcut/
 * can have it compiled for each usual shape of request, with no call to fill in. Whatever else a
 * take needs makes it leave the take as it is, which is then the business of take.c. */
#ifndef RATION_LOCAL_QUICK_H
#define RATION_LOCAL_QUICK_H

#include "rule/lanes.h"
#include "store/local/former.h"
#include "store/local/kinds/kinds.h"
#include "store/local/space/room.h"
#include "store/local/table/lock_set.h"
#include "store/local/table/shard.h"

/* A take of one key. Either it has one rule, or all its rules fit a slot. */
struct quick_take {
    const ration_rule *rules;
    const uint64_t *lanes; /* NULL for a basic rule by itself */
    size_t count;
    enum kind kind;       /* of a lone rule, as a constant; else 0 */
    const int64_t *costs; /* NULL if `cost` is for all */
    int64_t cost;
    struct receipt *receipt; /* of a lease; NULL for any other rule */
    bool waits;
    bool penalizes;
    bool only_known;     /* a key that would need a new slot is left alone */
    ration_error *error; /* if set, a new key that finds no room is turned away at once */
};

/* After the first two, nothing has changed. */
enum outcome { QUICK_LEFT, QUICK_TURNED_AWAY, QUICK_REFUSED, QUICK_ACCEPTED };

/* NULL unless the store is a table, and this process is attached to it. */
HOT struct table *quick_table(ration_store *store)
{
    struct table *table = (struct table *)store;
    return store != NULL && store->is_table && owner_number(&table->owner) != 0 ? table : NULL;
}

HOT enum kind quick_kind(struct quick_take take, size_t index)
{
    return take.kind != 0 ? take.kind : rule_kind(&take.rules[index]);
}

HOT int64_t quick_cost(struct quick_take take, size_t index)
{
    return take.costs != NULL ? take.costs[index] : take.cost;
}

/* With a constant kind, this is a call by name. */
#define QUICK_CALL(take, index, method, ...)                                                       \
    ((take).kind != 0 ? kinds[(take).kind].method(__VA_ARGS__)                                     \
                      : SLOT_KIND_CALL(quick_kind(take, index), method, __VA_ARGS__))

HOT bool quick_refuse(struct quick_take take, const struct state *states, struct answer *answer)
{
    bool done = !take.waits && (take.kind != KIND_LOG || !log_slot_is_folded(states)) &&
                (!take.penalizes || answer->blocked_us != 0);
#pragma GCC unroll 2
    for (size_t i = 0; i < take.count; i++)
        done = done && QUICK_CALL(take, i, judge, &states[i], quick_cost(take, i), true,
                                  &answer->verdicts[i], NULL) == RATION_OK;
    return done;
}

/* What judging found, besides the answer. */
struct finding {
    bool refused;
    uint64_t missing; /* slots */
};

HOT bool quick_judge(struct place *place, struct key_hash hash, struct quick_take take,
                     struct state *states, struct answer *answer, struct finding *finding)
{
    if (may_have_formers(place) && key_has_formers(place_copy(place), hash.word[0]))
        return false;
    answer->penalized = false;
    answer->blocked_us = block_left_us(place, hash);
    finding->refused |= answer->blocked_us != 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < take.count; i++) {
        struct state_id id = id_of(
            hash, take.lanes != NULL ? take.lanes[i] : basic_lane(take.rules), quick_kind(take, i));
        states[i] = (struct state){place, id, slot_find(place, id), &take.rules[i]};
        if (UNLIKELY(states[i].slot == NULL)) {
            if (take.only_known && answer->blocked_us == 0)
                return false;
            finding->missing++;
        }
        if (UNLIKELY(QUICK_CALL(take, i, judge, &states[i], quick_cost(take, i), false,
                                &answer->verdicts[i], NULL) != RATION_OK))
            return false;
        finding->refused |= answer->verdicts[i].wait_us != 0;
    }
    return true;
}

/* It cannot fail where the states have their slots, and fit them. */
HOT bool quick_charge(const struct place *place, struct quick_take take, struct state *states,
                      struct answer *answer)
{
#pragma GCC unroll 2
    for (size_t i = 0; i < take.count; i++) {
        struct charge charge = {.cost = quick_cost(take, i),
                                .at_us = place->now_us,
                                .nonce = take.receipt != NULL ? take.receipt->nonce : 0};
        if (UNLIKELY(QUICK_CALL(take, i, charge, &states[i], charge, &answer->verdicts[i], NULL) !=
                     RATION_OK))
            return false;
    }
    if (take.receipt != NULL)
        take.receipt->issued_at_us = place->now_us;
    return true;
}

HOT enum outcome quick_decide(struct place *place, struct key_hash hash, struct quick_take take,
                              struct answer *answer)
{
    struct state states[RATION_MAX_LIMITS];
    struct finding found = {0};
    if (UNLIKELY(!quick_judge(place, hash, take, states, answer, &found)))
        return QUICK_LEFT;
    if (UNLIKELY(found.refused))
        return quick_refuse(take, states, answer) ? QUICK_REFUSED : QUICK_LEFT;
    if (UNLIKELY(found.missing != 0) && !slots_have_room(place, found.missing))
        return QUICK_LEFT;
    if (UNLIKELY(!quick_charge(place, take, states, answer)))
        return QUICK_LEFT;
    if (UNLIKELY(found.missing != 0) && slots_may_have_expired(place)) {
        struct place copy = place_copy(place);
        (void)slots_tidy(&copy, NULL);
    }
    return QUICK_ACCEPTED;
}

/* `place` is from table_prefetch(). What it cannot get within microseconds, it leaves. */
HOT enum outcome quick_take(struct place place, struct key_hash hash, int64_t now_us,
                            struct quick_take take, struct answer *answer)
{
    if (UNLIKELY(!shard_try_enter(&place, hash, now_us)))
        return QUICK_LEFT;
    enum outcome outcome = quick_decide(&place, hash, take, answer);
    shard_leave(&place);
    return outcome;
}

#endif
