/* Charging takes that have been judged and accepted: first all the room is found, which can fail,
 * and only then is anything counted. */
#include "store/local/job.h"

/* Whatever makes room or takes it may have moved the slot. A missing one stays missing. */
static struct state *find_again(struct item *item)
{
    if (item->state.slot != NULL)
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
                           .no_log_space = job->operation.is_final};
}

/* ---- When room is short ---------------------------------------------------------------------- */

/* Makes RATION_FULL the failure of the item's call alone, and passes any other on. If the item
 * `must_count`, no failure policy may let that call through. */
static ration_status note_if_full(struct held_job *job, struct item *item, ration_status status,
                                  bool must_count)
{
    if (status != RATION_FULL)
        return status;
    item->slots_due = 0;
    item->held->answer->roomless |= (uint8_t)(1U << item->index);
    item->held->answer->must_refuse |= must_count && !item->held->call->force;
    held_call_fail(job, item->held, RATION_FULL);
    return RATION_OK;
}

/* Without its receipt a take cannot be given back, which errs towards refusing. Nor can it be
 * settled upwards, which does not: so a rule with a unit needs its receipt. */
static bool drop_receipt(const struct held_job *job, struct item *item, ration_status status)
{
    bool drops = status == RATION_FULL && item->lists_receipt && !rule_has_unit(item->state.rule) &&
                 !item->held->call->needs_receipt && !may_get_room(&job->operation);
    item->lists_receipt &= !drops;
    return drops;
}

static bool is_live_key(const struct state *state)
{
    struct slot *slot = NULL;
    do
        slot = slot_of_key(state->locked, state->id.word[0], slot);
    while (slot != NULL && !slot_is_live(state->locked, slot));
    return slot != NULL;
}

/* Plain rules share one scope, so there a global key would have to compete with a flood of the keys
 * that it is taken with. It is told by that company, which changes as its users come and go.
 *
 * A shard's `recent_keys` has the latest first: half of a key's hash, and then a digest of its
 * company, plus 1 if that has changed. */
static bool note_if_global(const struct held_job *job, const struct item *item)
{
    uint64_t *recent = item->state.locked->shard->recent_keys;
    uint64_t entry = item->state.id.word[0] << 32;
    size_t index = 0;
    while (index < RECENT_KEYS - 1 && recent[index] >> 32 != entry >> 32)
        index++;
    bool is_known = recent[index] >> 32 == entry >> 32;
    if (item->held->call->scope->name != NULL || job->key_count == 1)
        return is_known && recent[index] % 2 == 1;
    uint32_t company = 0;
    for (size_t i = 0; i < job->key_count; i++)
        company += (uint32_t)job->keys[i].hash.word[0];
    entry |= company << 1;
    entry |= is_known && recent[index] != entry;
    memmove(recent + 1, recent, index * sizeof *recent);
    recent[0] = entry;
    return entry % 2 == 1;
}

/* ---- Finding room ---------------------------------------------------------------------------- */

/* How many of the item's slots are missing, or could be swept away. */
static uint8_t slots_lacking(struct item *item)
{
    const struct state *state = find_again(item);
    bool lacks_list = item->lists_receipt && !slot_is_live(state->locked, state_beside(state).slot);
    return (uint8_t)(!state_is_live(state) + lacks_list);
}

/* No slot is filled until all are granted, so each request includes those before it. */
static ration_status grant_slots(struct held_job *job, const struct item *items, struct item *item)
{
    struct locked_shard *locked = item->state.locked;
    bool is_global = note_if_global(job, item);
    uint64_t granted = 0;
    for (const struct item *earlier = items; earlier < item; earlier++)
        granted += earlier->state.locked == locked ? earlier->slots_due : 0;
    item->slots_due = slots_lacking(item);
    if (item->slots_due == 0 || slots_have_room(locked, granted + item->slots_due))
        return RATION_OK;
    unsigned sharing = item->held->call->sharing;
    bool is_live = is_live_key(&item->state);
    enum room room = is_global                 ? ROOM_FOR_POOL
                     : is_live || sharing != 0 ? ROOM_FOR_LIVE_KEY + sharing
                                               : ROOM_FOR_NEW_KEY;
    uint32_t tag = id_tag(item->state.id.word[1]);
    ration_status status = slots_make_room(locked, room, tag, granted + item->slots_due);
    if (drop_receipt(job, item, status)) {
        item->slots_due = slots_lacking(item);
        status = slots_make_room(locked, room, tag, item->slots_due != 0 ? granted + 1 : 0);
    }
    return note_if_full(job, item, status, is_live);
}

static ration_status find_log_space(struct held_job *job, struct item *item)
{
    const struct kind_methods *kind = kind_of(item->state.rule);
    unsigned sharing = item->held->call->sharing;
    job->operation.room = sharing != 0 ? ROOM_FOR_LIVE_KEY + sharing : ROOM_FOR_NEW_KEY;
    ration_status status =
        kind->reserve != NULL ? kind->reserve(find_again(item), charge_of(job, item)) : RATION_OK;
    if (status == RATION_OK && item->lists_receipt) {
        struct state list = state_beside(&item->state);
        status = receipts_reserve(&list);
        if (drop_receipt(job, item, status))
            return RATION_OK;
    }
    /* Not even a new key is let through: its lease or its estimate would go uncounted. */
    return note_if_full(job, item, status, true);
}

/* ---- Counting -------------------------------------------------------------------------------- */

static ration_status count_item(const struct held_job *job, struct item *item)
{
    struct state *state = find_again(item);
    struct verdict *verdict = &item->held->answer->verdicts[item->index];
    struct charge charge = charge_of(job, item);
    const struct kind_methods *kind = kind_of(state->rule);
    int64_t expired_at_us = state->slot != NULL ? state->slot->expires_at_us : 0;
    TRY(kind->charge(state, charge, verdict));
    item->held->keeps_receipt |= item->lists_receipt || (kind == &lease_kind && charge.nonce != 0);
    if (!item->lists_receipt)
        return RATION_OK;
    struct kept_receipt receipt = {.issued_at_us = state->locked->now_us,
                                   .nonce = charge.nonce,
                                   .moment_us = charge.at_us,
                                   .until_us = charge.at_us + verdict->reset_in_us,
                                   .cost = charge.cost};
    if (kind->note != NULL)
        kind->note(state, expired_at_us, &receipt);
    struct state list = state_beside(state);
    return receipts_add(&list, receipt);
}

ration_status charge_all(struct held_job *job, struct item *items, size_t count)
{
    /* An expired slot is used again as it is, so only a missing one calls for room. */
    bool any_missing = false;
    for (struct item *item = items; item < items + count; item++) {
        const struct state *state = &item->state;
        item->lists_receipt =
            item->held->call->receipt != NULL && kind_of(state->rule) != &lease_kind;
        if (state->slot == NULL || (item->lists_receipt && state_beside(state).slot == NULL)) {
            any_missing = true;
            TRY(slots_tidy(state->locked));
        }
    }
    for (size_t i = 0; any_missing && i < count; i++)
        TRY(grant_slots(job, items, &items[i]));
    for (size_t i = 0; i < count && !job->has_failed_call; i++)
        TRY(find_log_space(job, &items[i]));
    for (size_t i = 0; i < count && !job->has_failed_call; i++)
        TRY(count_item(job, &items[i]));
    return RATION_OK;
}
