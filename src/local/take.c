/* Takes and peeks on the table. */
#include "local/hold.h"
#include "local/methods.h"
#include "local/shard.h"
#include "local/state.h"

HOT struct state_id limit_id(struct digest hash, const struct limit *limit)
{
    return id_of(hash, limit->lane, rule_kind(limit->rule));
}

/* ---- One limit and no receipt: nearly every take ---- */

HOT bool is_simple(const struct call *call)
{
    return call->count == 1 && call->ticket == NULL;
}

HOT ration_status decide_one(struct place *place, const struct call *call, struct digest hash,
                             struct verdict *verdict, ration_error *error)
{
    const ration_rule *rule = call->limits->rule;
    struct state_id id = limit_id(hash, call->limits);
    struct slot *slot = slot_find(place, id);
    struct verdict before;
    TRY(state_judge(place, slot, rule, call->cost, &before, error));
    if (before.wait_us > call->horizon_us || call->peek) {
        *verdict = before;
        return RATION_OK;
    }
    struct verdict after;
    TRY(state_charge(place, id, slot, rule, call->cost, place->now_us + before.wait_us, &after,
                     error));
    *verdict = (struct verdict){before.wait_us, after.used, after.reset_in_us};
    return RATION_OK;
}

HOT ration_status take_one(struct table *table, const struct call *call, struct digest hash,
                           int64_t now_us, struct answer *answer, ration_error *error)
{
    struct place place;
    TRY(shard_enter(&place, table, shard_index(table, hash.word[0]), now_us, error));
    ration_status status = decide_one(&place, call, hash, answer->verdicts, error);
    shard_leave(&place);
    return status;
}

/* ---- Any call: judge every limit, get all the room, and only then charge ---- */

static ration_status reserve(struct hold *hold, const struct call *call, ration_error *error)
{
    for (size_t i = 0; i < call->count; i++) {
        const struct limit *limit = &call->limits[i];
        struct state_id id = limit_id(hold->limits[i].hash, limit);
        if (rule_kind(limit->rule) == KIND_LOG)
            TRY(logs_reserve(hold->limits[i].place, id, limit->rule, call->cost, error));
        if (call->ticket != NULL)
            TRY(ledger_reserve(hold->limits[i].place, id, error));
    }
    for (struct place *place = hold->places; place < hold->places + hold->place_count; place++) {
        uint64_t missing = 0;
        for (size_t i = 0; i < call->count; i++)
            missing += hold->limits[i].place == place &&
                       !slot_find_live(place, limit_id(hold->limits[i].hash, &call->limits[i]));
        TRY(slots_make_room(place, missing, error));
    }
    return RATION_OK;
}

static ration_status charge(const struct held_limit *held, const struct limit *limit,
                            const struct call *call, int64_t wait_us, struct verdict *verdict,
                            ration_error *error)
{
    struct place *place = held->place;
    struct state_id id = limit_id(held->hash, limit);
    int64_t at_us = place->now_us + wait_us;
    struct verdict after;
    TRY(state_charge(place, id, slot_find(place, id), limit->rule, call->cost, at_us, &after,
                     error));
    *verdict = (struct verdict){verdict->wait_us, after.used, after.reset_in_us};
    if (call->ticket == NULL)
        return RATION_OK;
    call->ticket->issued_at_us = place->now_us;
    struct ledger_entry entry = {.issued_at_us = place->now_us,
                                 .nonce = call->ticket->nonce,
                                 .moment_us = at_us,
                                 .until_us = at_us + after.reset_in_us,
                                 .cost = call->cost};
    return ledger_add(place, id, entry, error);
}

static ration_status decide_all(struct hold *hold, const struct call *call, void *context,
                                ration_error *error)
{
    struct verdict *verdicts = ((struct answer *)context)->verdicts;
    int64_t wait_us = 0;
    for (size_t i = 0; i < call->count; i++) {
        const struct limit *limit = &call->limits[i];
        const struct place *place = hold->limits[i].place;
        const struct slot *slot = slot_find(place, limit_id(hold->limits[i].hash, limit));
        TRY(state_judge(place, slot, limit->rule, call->cost, &verdicts[i], error));
        wait_us = most(wait_us, verdicts[i].wait_us);
    }
    if (wait_us > call->horizon_us || call->peek)
        return RATION_OK;
    TRY(reserve(hold, call, error));
    for (size_t i = 0; i < call->count; i++)
        TRY(charge(&hold->limits[i], &call->limits[i], call, wait_us, &verdicts[i], error));
    return RATION_OK;
}

/* ---- A full log space: expired logs in any shard may be taking it up ---- */

static bool may_need_block(const struct call *call)
{
    bool needs = call->ticket != NULL;
    for (size_t i = 0; i < call->count; i++)
        needs |= rule_kind(call->limits[i].rule) == KIND_LOG;
    return needs;
}

static ration_status free_blocks(struct place *place, void *freed, ration_error *error)
{
    uint64_t held = place->shard->held;
    uint64_t released = 0;
    ration_status status = slots_sweep(place, &released, error);
    *(bool *)freed = place->shard->held < held;
    return status;
}

static ration_status reclaim_and_retry(struct table *table, const struct call *call,
                                       struct answer *answer, ration_error *error)
{
    if (!may_need_block(call))
        return RATION_FULL;
    int64_t now_us = table_now_us(table);
    ration_status status = RATION_FULL;
    for (uint64_t i = 0; i < table->shard_count && status == RATION_FULL; i++) {
        uint64_t index = ((uint64_t)now_us + i) % table->shard_count;
        const struct shard *shard = &table->shards[index];
        if (word_load(&shard->held) == 0 || (int64_t)word_load(&shard->next_expiry_us) > now_us)
            continue;
        bool freed = false;
        TRY(shard_visit(table, index, free_blocks, &freed, error));
        if (freed)
            status = hold_run(table, call, decide_all, answer, error);
    }
    return status;
}

ration_status table_take(ration_store *store, const struct call *call, struct answer *answer,
                         ration_error *error)
{
    struct table *table = (struct table *)store;
    ration_status status;
    if (is_simple(call)) {
        struct digest hash = table_hash(table, call->scope, call->limits);
        table_prefetch(table, hash);
        TRY(table_attach(table, error));
        status = take_one(table, call, hash, table_now_us(table), answer, error);
    } else {
        status = hold_run(table, call, decide_all, answer, error);
    }
    return status == RATION_FULL ? reclaim_and_retry(table, call, answer, error) : status;
}

void table_take_batch(ration_store *store, const struct call *calls, size_t count,
                      struct answer *answers, ration_error *error)
{
    struct table *table = (struct table *)store;
    struct digest hashes[STORE_BATCH];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = table_hash(table, calls[i].scope, calls[i].limits);
        table_prefetch(table, hashes[i]);
    }
    bool attached = table_attach(table, NULL) == RATION_OK;
    int64_t now_us = attached ? table_now_us(table) : 0;
    ration_error unreported;
    for (size_t i = 0; i < count; i++) {
        ration_status status = RATION_FULL;
        if (attached && is_simple(&calls[i]))
            status = take_one(table, &calls[i], hashes[i], now_us, &answers[i], error);
        if (status == RATION_FULL)
            status = table_take(store, &calls[i], &answers[i], error);
        answers[i].status = status;
        if (status != RATION_OK)
            error = &unreported;
    }
}
