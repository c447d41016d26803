#include "store/local/charge.h"

#include "store/local/kinds/kinds.h"
#include "store/local/space/room.h"

/* One limit of one call. */
struct item {
    const struct held_key *key;
    const struct call *call;
    const struct limit *limit;
    struct answer *answer;
    struct verdict *verdict;
    int64_t wait_us;      /* of its whole call */
    bool lists_receipt;   /* in a list beside the state; false again if that has no room */
    uint64_t slots_added; /* as granted to it */
};

struct bill {
    struct item items[RATION_MAX_REQUESTS * RATION_MAX_LIMITS];
    struct item *end;
    struct shortfall *shortfall;
};

static struct state state_of(const struct item *item)
{
    return state_find(item->key->place, item->key->hash, item->limit);
}

static struct charge charge_of(const struct bill *bill, const struct item *item)
{
    const struct call *call = item->call;
    return (struct charge){.cost = item->limit->cost,
                           .at_us = item->key->place->now_us + item->wait_us,
                           .nonce = call->receipt != NULL ? call->receipt->nonce : 0,
                           .forced = call->force,
                           .frugal = bill->shortfall->is_final};
}

/* ---- When room is short ---------------------------------------------------------------------- */

static bool is_live_key(const struct held_key *key)
{
    for (const struct slot *slot = NULL; (slot = slot_of_key(key->place, key->hash, slot)) != NULL;)
        if (slot_is_live(key->place, slot))
            return true;
    return false;
}

/* Notes which call lacks room. If it `must_count`, no failure policy may let it through. */
static ration_status note_if_full(const struct item *item, ration_status status, bool must_count,
                                  ration_error *error)
{
    if (status != RATION_FULL)
        return status;
    item->answer->status = status;
    return must_count && !item->call->force ? error_mark(error, refusing(status)) : status;
}

/* Without its receipt a take cannot be given back, which errs towards refusing. Nor can it be
 * settled upwards, which does not: so a rule with a unit needs its receipt. */
static bool drop_receipt(struct item *item, ration_status status)
{
    bool drops = status == RATION_FULL && item->lists_receipt && !rule_has_unit(item->limit->rule);
    item->lists_receipt &= !drops;
    return drops;
}

/* ---- Slots ----------------------------------------------------------------------------------- */

/* How many of the item's slots are missing or, if `or_expired`, could be swept away. */
static uint64_t slots_lacking(const struct item *item, bool or_expired)
{
    struct state state = state_of(item);
    const struct slot *slots[] = {
        state.slot, item->lists_receipt ? slot_find(state.place, receipt_list_id(state.id)) : NULL};
    uint64_t lacking = 0;
    for (size_t i = 0; i <= item->lists_receipt; i++)
        lacking += slots[i] == NULL || (or_expired && !slot_is_live(state.place, slots[i]));
    return lacking;
}

/* No slot is filled until all are granted, so each request includes those before it. */
static ration_status grant_slots(const struct bill *bill, struct item *item, ration_error *error)
{
    struct place *place = item->key->place;
    item->slots_added = slots_lacking(item, true);
    uint64_t count = 0;
    for (const struct item *each = bill->items; each <= item; each++)
        count += each->key->place == place ? each->slots_added : 0;
    if (item->slots_added == 0 || slots_have_room(place, count))
        return RATION_OK;
    bool is_live = item->call->is_shared || is_live_key(item->key);
    return slots_make_room(place, item->key->hash, is_live ? ROOM_FOR_LIVE_KEY : ROOM_FOR_NEW_KEY,
                           count, error);
}

/* An expired slot is used again as it is, so only a missing one calls for room. */
static ration_status find_slots(struct bill *bill, ration_error *error)
{
    bool any_missing = false;
    for (struct item *item = bill->items; item < bill->end; item++) {
        if (slots_lacking(item, false) == 0)
            continue;
        any_missing = true;
        TRY(slots_tidy(item->key->place, error));
    }
    for (struct item *item = bill->items; any_missing && item < bill->end; item++) {
        ration_status status = grant_slots(bill, item, error);
        if (drop_receipt(item, status))
            status = grant_slots(bill, item, error);
        if (status != RATION_OK)
            return note_if_full(item, status, is_live_key(item->key), error);
    }
    return RATION_OK;
}

/* ---- Log space ------------------------------------------------------------------------------- */

/* Any policy can use up the log space, so the lack of it must not turn off another's limit. */
static ration_status find_log_space(const struct bill *bill, struct item *item, ration_error *error)
{
    struct state state = state_of(item);
    const struct kind_methods *kind = kind_of(state.rule);
    ration_status status =
        kind->reserve != NULL ? kind->reserve(&state, charge_of(bill, item), error) : RATION_OK;
    if (status == RATION_OK && item->lists_receipt) {
        status = receipt_list_reserve(&state, receipt_list_id(state.id), error);
        if (bill->shortfall->is_final && drop_receipt(item, status))
            return RATION_OK;
    }
    bill->shortfall->of_log_space = status == RATION_FULL;
    return note_if_full(item, status, true, error);
}

/* ---- Counting -------------------------------------------------------------------------------- */

static ration_status count_item(const struct bill *bill, const struct item *item,
                                ration_error *error)
{
    struct state state = state_of(item);
    struct charge charge = charge_of(bill, item);
    enum kind kind = rule_kind(state.rule);
    int64_t expired_at_us = state.slot != NULL ? state.slot->expires_at_us : 0;
    TRY(KIND_CALL(kind, charge, &state, charge, item->verdict, error));
    if (item->lists_receipt || kinds[kind].is_receipt_list)
        item->call->receipt->issued_at_us = state.place->now_us;
    if (!item->lists_receipt)
        return RATION_OK;
    struct kept_receipt receipt = {.issued_at_us = state.place->now_us,
                                   .nonce = charge.nonce,
                                   .moment_us = charge.at_us,
                                   .until_us = charge.at_us + item->verdict->reset_in_us,
                                   .cost = charge.cost};
    if (kinds[kind].note != NULL)
        kinds[kind].note(&state, expired_at_us, &receipt);
    return receipt_list_add(&state, receipt_list_id(state.id), receipt, error);
}

static void list_items(struct bill *bill, const struct held_call *held, struct answer *answer)
{
    const struct call *call = held->call;
    int64_t wait_us = answer_wait_us(call, answer);
    for (size_t i = 0; i < call->count; i++)
        *bill->end++ =
            (struct item){.key = held_key_of(held, i),
                          .call = call,
                          .limit = &call->limits[i],
                          .answer = answer,
                          .verdict = &answer->verdicts[i],
                          .wait_us = wait_us,
                          .lists_receipt = call->receipt != NULL &&
                                           !kind_of(call->limits[i].rule)->is_receipt_list};
}

static bool keeps_receipt(const struct bill *bill, const struct call *call)
{
    for (const struct item *item = bill->items; item < bill->end; item++)
        if (item->call == call &&
            (item->lists_receipt || kind_of(item->limit->rule)->is_receipt_list))
            return true;
    return false;
}

ration_status charge_all(const struct held_call *held, size_t count, struct answer *answers,
                         struct shortfall *shortfall, ration_error *error)
{
    struct bill bill;
    bill.end = bill.items;
    bill.shortfall = shortfall;
    for (size_t i = 0; i < count; i++)
        list_items(&bill, &held[i], &answers[i]);

    TRY(find_slots(&bill, error));
    for (struct item *item = bill.items; item < bill.end; item++)
        if (item->lists_receipt || !kind_of(item->limit->rule)->fits_a_slot)
            TRY(find_log_space(&bill, item, error));
    for (const struct item *item = bill.items; item < bill.end; item++) {
        TRY(count_item(&bill, item, error));
        if (item->slots_added != 0)
            slots_note_filled(item->key->place, item->key->hash.tag, item->slots_added);
    }

    for (size_t i = 0; i < count; i++) {
        struct receipt *receipt = held[i].call->receipt;
        if (receipt != NULL && !keeps_receipt(&bill, held[i].call))
            *receipt = (struct receipt){0};
    }
    return RATION_OK;
}
