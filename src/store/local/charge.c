#include "store/local/charge.h"

#include "store/local/kinds/kinds.h"
#include "store/local/space/room.h"

static const struct held_key *key_of(const struct item *item)
{
    return held_key_of(item->held, item->index);
}

/* Whatever makes room or takes it may have moved the slot. */
static struct state *find_again(struct item *item)
{
    item->state.slot = slot_find(item->state.locked, item->state.id);
    return &item->state;
}

HOT struct charge charge_of(const struct held_job *job, const struct item *item)
{
    const struct call *call = item->held->call;
    int64_t wait_us = call->horizon_us != 0 ? answer_wait_us(call, item->held->answer) : 0;
    return (struct charge){.cost = call->limits[item->index].cost,
                           .at_us = item->state.locked->now_us + wait_us,
                           .nonce = call->receipt != NULL ? call->receipt->nonce : 0,
                           .forced = call->force,
                           .no_log_space = job->request.is_final};
}

/* ---- When room is short ---------------------------------------------------------------------- */

static bool is_live_key(const struct held_key *key)
{
    for (const struct slot *slot = NULL;
         (slot = slot_of_key(key->locked, key->hash, slot)) != NULL;)
        if (slot_is_live(key->locked, slot))
            return true;
    return false;
}

/* If the item `must_count`, no failure policy may let its call through. */
static void fail_for_room(struct held_job *job, const struct item *item, bool must_count)
{
    struct answer *answer = item->held->answer;
    answer->roomless |= (uint8_t)(1U << item->index);
    answer->must_refuse |= must_count && !item->held->call->force;
    held_call_fail(job, item->held, RATION_FULL);
}

/* Without its receipt a take cannot be given back, which errs towards refusing. Nor can it be
 * settled upwards, which does not: so a rule with a unit needs its receipt. */
static bool drop_receipt(const struct held_job *job, struct item *item, ration_status status)
{
    const struct room_request *request = &job->request;
    bool drops = status == RATION_FULL && item->lists_receipt && !rule_has_unit(item->state.rule) &&
                 !item->held->call->needs_receipt &&
                 (request->is_final || !(request->lack.of_slots || request->lack.of_log_space));
    item->lists_receipt &= !drops;
    return drops;
}

/* Plain rules share one scope, so there a global key would have to compete with a flood of the keys
 * that it is taken with. */
static void note_company(const struct held_job *job, const struct item *item)
{
    if (item->held->call->scope->name != NULL || job->locks.key_count == 1)
        return;
    uint64_t company = 0;
    for (size_t i = 0; i < job->locks.key_count; i++)
        company += job->locks.keys[i].hash.word[0];
    key_note_company(item->state.locked, key_of(item)->hash, company);
}

/* ---- Slots ----------------------------------------------------------------------------------- */

/* How many of the item's slots are missing or, if `or_expired`, could be swept away. */
static uint8_t slots_lacking(struct item *item, bool or_expired)
{
    const struct state *state = find_again(item);
    const struct slot *slots[] = {
        state->slot,
        item->lists_receipt ? slot_find(state->locked, receipt_list_id(state->id)) : NULL};
    uint8_t lacking = 0;
    for (size_t i = 0; i <= item->lists_receipt; i++)
        if (slots[i] == NULL || (or_expired && !slot_is_live(state->locked, slots[i])))
            lacking++;
    return lacking;
}

/* No slot is filled until all are granted, so each request includes those before it. */
static ration_status grant_slots(struct held_job *job, const struct item *items, struct item *item)
{
    struct locked_shard *locked = item->state.locked;
    item->slots_due = slots_lacking(item, true);
    uint64_t count = 0;
    for (const struct item *each = items; each <= item; each++)
        count += each->state.locked == locked ? each->slots_due : 0;
    if (item->slots_due == 0 || slots_have_room(locked, count))
        return RATION_OK;
    const struct call *call = item->held->call;
    job->request.room = key_is_global(locked, key_of(item)->hash)         ? ROOM_FOR_POOL
                        : call->sharing != 0 || is_live_key(key_of(item)) ? room_for_live_key(call)
                                                                          : ROOM_FOR_NEW_KEY;
    return slots_make_room(locked, key_of(item)->hash, count, held_job_error(job));
}

/* An expired slot is used again as it is, so only a missing one calls for room. */
static ration_status find_slots(struct held_job *job, struct item *items, size_t count)
{
    bool any_missing = false;
    for (struct item *item = items; item < items + count; item++) {
        if (slots_lacking(item, false) == 0)
            continue;
        any_missing = true;
        TRY(slots_tidy(item->state.locked, job->error));
    }
    for (struct item *item = items; any_missing && item < items + count; item++) {
        note_company(job, item);
        ration_status status = grant_slots(job, items, item);
        if (drop_receipt(job, item, status))
            status = grant_slots(job, items, item);
        if (status != RATION_FULL) {
            TRY(status);
            continue;
        }
        item->slots_due = 0;
        fail_for_room(job, item, is_live_key(key_of(item)));
    }
    return RATION_OK;
}

/* ---- Log space ------------------------------------------------------------------------------- */

static ration_status find_log_space(struct held_job *job, struct item *item)
{
    const struct kind_methods *kind = kind_of(item->state.rule);
    const struct call *call = item->held->call;
    job->request.room = call->sharing != 0 ? room_for_live_key(call) : ROOM_FOR_NEW_KEY;
    ration_status status = kind->reserve != NULL
                               ? kind->reserve(find_again(item), charge_of(job, item), job->error)
                               : RATION_OK;
    if (status == RATION_OK && item->lists_receipt) {
        status = receipt_list_reserve(&item->state, receipt_list_id(item->state.id), job->error);
        if (drop_receipt(job, item, status))
            return RATION_OK;
    }
    if (status != RATION_FULL)
        return status;
    /* Not even a new key is let through: its lease or its estimate would go uncounted. */
    fail_for_room(job, item, true);
    return RATION_OK;
}

/* ---- Counting -------------------------------------------------------------------------------- */

static ration_status count_item(const struct held_job *job, struct item *item)
{
    struct state *state = find_again(item);
    struct verdict *verdict = &item->held->answer->verdicts[item->index];
    struct charge charge = charge_of(job, item);
    enum kind kind = rule_kind(state->rule);
    int64_t expired_at_us = state->slot != NULL ? state->slot->expires_at_us : 0;
    TRY(KIND_CALL(kind, charge, state, charge, verdict, job->error));
    if (!item->lists_receipt)
        return RATION_OK;
    struct kept_receipt receipt = {.issued_at_us = state->locked->now_us,
                                   .nonce = charge.nonce,
                                   .moment_us = charge.at_us,
                                   .until_us = charge.at_us + verdict->reset_in_us,
                                   .cost = charge.cost};
    if (kinds[kind].note != NULL)
        kinds[kind].note(state, expired_at_us, &receipt);
    return receipt_list_add(state, receipt_list_id(state->id), receipt, job->error);
}

static void issue_receipt(const struct held_call *held, const struct item *items, size_t count)
{
    for (const struct item *item = items; item < items + count; item++) {
        if (item->held == held &&
            (item->lists_receipt || kind_of(item->state.rule)->is_receipt_list)) {
            held->call->receipt->issued_at_us = item->state.locked->now_us;
            return;
        }
    }
    *held->call->receipt = (struct receipt){0};
}

ration_status charge_all(struct held_job *job, struct item *items, size_t count)
{
    bool needs_room = false;
    for (struct item *item = items; item < items + count; item++) {
        const struct kind_methods *kind = kind_of(item->state.rule);
        item->lists_receipt = item->held->call->receipt != NULL && !kind->is_receipt_list;
        needs_room |= item->state.slot == NULL || item->lists_receipt ||
                      !kind_fits_a_slot(rule_kind(item->state.rule));
    }
    if (needs_room)
        TRY(find_slots(job, items, count));
    for (size_t i = 0; needs_room && i < count && !job->has_failed_call; i++)
        TRY(find_log_space(job, &items[i]));
    if (job->has_failed_call)
        return RATION_OK;

    for (struct item *item = items; item < items + count; item++)
        TRY(count_item(job, item));
    for (const struct held_call *held = job->calls; held < job->calls + job->count; held++)
        if (held->call->receipt != NULL && !held->call->peek)
            issue_receipt(held, items, count);
    return RATION_OK;
}
