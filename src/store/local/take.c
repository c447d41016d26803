/* Any take or peek on the table: judge every limit, get all the room, and only then charge. */
#include "store/local/kinds/log.h"
#include "store/local/kinds/receipt_list.h"
#include "store/local/kinds/state.h"
#include "store/local/lock_set.h"
#include "store/local/methods.h"
#include "store/local/space/reclaim.h"
#include "store/local/space/room.h"

static ration_status reserve(struct lock_set *locks, const struct call *call, ration_error *error)
{
    for (size_t i = 0; i < call->count; i++) {
        const struct limit *limit = &call->limits[i];
        struct state_id id = limit_id(locks->keys[i].place, locks->keys[i].hash, limit);
        if (rule_kind(limit->rule) == KIND_LOG)
            TRY(logs_reserve(locks->keys[i].place, id, limit->rule, call->limits->cost, error));
        if (call->receipt != NULL)
            TRY(receipt_list_reserve(locks->keys[i].place, id, error));
    }
    for (struct place *place = locks->places; place < locks->places + locks->place_count; place++) {
        uint64_t missing = 0;
        for (size_t i = 0; i < call->count; i++)
            missing += locks->keys[i].place == place &&
                       !slot_find_live(place, limit_id(locks->keys[i].place, locks->keys[i].hash,
                                                       &call->limits[i]));
        TRY(slots_make_room(place, scope_tag(call->scope), ROOM_FOR_NEW_KEY, missing, error));
    }
    return RATION_OK;
}

static ration_status charge(const struct held_key *held, const struct limit *limit,
                            const struct call *call, int64_t wait_us, struct verdict *verdict,
                            ration_error *error)
{
    struct place *place = held->place;
    struct state_id id = limit_id(held->place, held->hash, limit);
    int64_t at_us = place->now_us + wait_us;
    TRY(state_charge(place, id, limit->rule, call->limits->cost, at_us, verdict, error));
    if (call->receipt == NULL)
        return RATION_OK;
    call->receipt->issued_at_us = place->now_us;
    struct kept_receipt entry = {.issued_at_us = place->now_us,
                                 .nonce = call->receipt->nonce,
                                 .moment_us = at_us,
                                 .until_us = at_us + verdict->reset_in_us,
                                 .cost = call->limits->cost};
    return receipt_list_add(place, id, entry, error);
}

static ration_status decide_all(struct lock_set *locks, const struct call *call, void *context,
                                ration_error *error)
{
    struct verdict *verdicts = ((struct answer *)context)->verdicts;
    int64_t wait_us = 0;
    bool is_new[RATION_MAX_LIMITS] = {0};
    for (size_t i = 0; i < call->count; i++) {
        const struct limit *limit = &call->limits[i];
        const struct place *place = locks->keys[i].place;
        const struct slot *slot =
            slot_find(place, limit_id(locks->keys[i].place, locks->keys[i].hash, limit));
        TRY(state_judge(place, slot, limit->rule, call->limits->cost, &verdicts[i], error));
        wait_us = most(wait_us, verdicts[i].wait_us);
        is_new[i] = slot == NULL;
    }
    if (wait_us > call->horizon_us || call->peek)
        return RATION_OK;
    for (size_t i = 0; i < call->count; i++)
        if (is_new[i])
            TRY(slots_tidy(locks->keys[i].place, error));
    /* Whatever can fail comes before the first charge. */
    TRY(reserve(locks, call, error));
    for (size_t i = 0; i < call->count; i++)
        TRY(charge(&locks->keys[i], &call->limits[i], call, wait_us, &verdicts[i], error));
    return RATION_OK;
}

static bool may_need_chunk(const struct call *call)
{
    bool needs = call->receipt != NULL;
    for (size_t i = 0; i < call->count; i++)
        needs |= rule_kind(call->limits[i].rule) == KIND_LOG;
    return needs;
}

ration_status table_take(ration_store *store, const struct call *call, size_t count,
                         struct answer *answer, ration_error *error)
{
    struct table *table = (struct table *)store;
    ration_error cause;
    (void)count;
    size_t tries = 2 * call->count;
    ration_status status = lock_set_run(table, call, decide_all, answer, &cause);
    while (status == RATION_FULL && may_need_chunk(call) && tries-- > 0 &&
           log_space_reclaim(table, call->at_once))
        status = lock_set_run(table, call, decide_all, answer, &cause);
    if (status != RATION_OK)
        *error = cause;
    return status;
}
