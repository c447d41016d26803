/* The common take, by itself: one limit whose slot exists, in a shard that is free.
 *
 * Anything else, from a new key to damage, makes it return false with nothing changed, and is the
 * business of take.c. That leaves it no errors to write, and windows and buckets no calls to make.
 */
#include "store/local/kinds/log.h"
#include "store/local/kinds/state.h"
#include "store/local/methods.h"
#include "store/local/table/shard.h"

/* An expiry that moves earlier has to void receipts. */
HOT bool update_unless_earlier(const struct place *place, struct slot *slot, int64_t expires_at_us,
                               uint64_t value)
{
    if (UNLIKELY(expires_at_us < slot->expires_at_us))
        return false;
    slot_update(place, slot, expires_at_us, value);
    return true;
}

HOT bool quick_window(const struct place *place, struct slot *slot, const ration_rule *rule,
                      int64_t cost, struct verdict *verdict)
{
    struct window window = window_in(slot);
    if (UNLIKELY(!window_is_valid(window)))
        return false;
    *verdict = window_judge(window, rule, cost, place->now_us);
    if (verdict->wait_us != 0)
        return true;
    window = window_charge(window, rule, cost, place->now_us);
    window_report(window, place->now_us, verdict);
    return update_unless_earlier(place, slot, window.closes_at_us, (uint64_t)window.count);
}

HOT bool quick_bucket(const struct place *place, struct slot *slot, const ration_rule *rule,
                      int64_t cost, struct verdict *verdict)
{
    struct bucket bucket = bucket_in(slot);
    if (UNLIKELY(!bucket_is_valid(bucket)))
        return false;
    if (bucket_wait_us(bucket, rule, cost, place->now_us) != 0) {
        *verdict = bucket_judge(bucket, rule, cost, place->now_us);
        return true;
    }
    verdict->wait_us = 0;
    bucket = bucket_charge(bucket, rule, cost, place->now_us, verdict);
    return update_unless_earlier(place, slot, bucket.full_at_us, bucket_value(bucket));
}

static bool quick_log(struct place place, struct state_id id, struct slot *slot,
                      const ration_rule *rule, int64_t cost, struct verdict *verdict)
{
    if (!slot_is_live(&place, slot) ||
        state_judge(&place, slot, rule, cost, verdict, NULL) != RATION_OK)
        return false;
    return verdict->wait_us != 0 ||
           (place.now_us + rule->period_us >= slot->expires_at_us &&
            logs_charge(&place, id, slot, rule, cost, place.now_us, verdict, NULL) == RATION_OK);
}

/* `place` is from table_prefetch(), and `kind` is the rule's. */
HOT bool quick_take(struct place *place, struct key_hash hash, uint64_t lane, enum kind kind,
                    const ration_rule *rule, int64_t cost, int64_t now_us, struct verdict *verdict)
{
    if (UNLIKELY(!shard_try_enter(place, hash, now_us)))
        return false;
    struct state_id id = id_of(place, hash, lane, kind);
    struct slot *slot = slot_find(place, id);
    bool done =
        slot != NULL && (kind == KIND_WINDOW   ? quick_window(place, slot, rule, cost, verdict)
                         : kind == KIND_BUCKET ? quick_bucket(place, slot, rule, cost, verdict)
                                               : quick_log(*place, id, slot, rule, cost, verdict));
    shard_leave(place);
    return done;
}

HOT bool try_kind(struct table *table, enum kind kind, const void *key, size_t key_len,
                  const ration_rule *rule, int64_t cost, struct verdict *verdict)
{
    struct key_hash hash = table_hash_plain(table, key, key_len);
    struct place place = table_prefetch(table, hash);
    return quick_take(&place, hash, 0, kind, rule, cost, table_now_us(table), verdict);
}

bool table_try_take(ration_store *store, const void *key, size_t key_len, const ration_rule *rule,
                    int64_t cost, struct verdict *verdict)
{
    struct table *table = (struct table *)store;
    if (UNLIKELY(owner_number(&table->owner) == 0))
        return false;
    if (rule_kind(rule) == KIND_WINDOW)
        return try_kind(table, KIND_WINDOW, key, key_len, rule, cost, verdict);
    if (rule_kind(rule) == KIND_BUCKET)
        return try_kind(table, KIND_BUCKET, key, key_len, rule, cost, verdict);
    return try_kind(table, KIND_LOG, key, key_len, rule, cost, verdict);
}

HOT bool try_call(struct place *place, struct key_hash hash, const struct call *call,
                  int64_t now_us, struct verdict *verdict)
{
    const ration_rule *rule = call->limits->rule;
    enum kind kind = rule_kind(rule);
    if (call->count > 1 || call->receipt != NULL || call->horizon_us != 0)
        return false;
    return quick_take(place, hash, call->limits->lane, kind, rule, call->limits->cost, now_us,
                      verdict);
}

/* All the slots are on their way before the first is needed, and the clock is read once. */
void table_take_batch(ration_store *store, const struct call *calls, size_t count,
                      struct answer *answers, ration_error *error)
{
    struct table *table = (struct table *)store;
    struct key_hash hashes[STORE_BATCH];
    struct place places[STORE_BATCH];
    for (size_t i = 0; i < count; i++)
        hashes[i] =
            table_hash(table, calls[i].scope, calls[i].limits->key, calls[i].limits->key_len);
    /* A loop of its own: only fetches that are close together wait for the page table together. */
    for (size_t i = 0; i < count; i++)
        places[i] = table_prefetch(table, hashes[i]);
    bool attached = owner_number(&table->owner) != 0;
    int64_t now_us = attached ? table_now_us(table) : 0;
    ration_error unreported;
    bool timed_out = false;
    for (size_t i = 0; i < count; i++) {
        answers[i].status = RATION_OK;
        if (attached && try_call(&places[i], hashes[i], &calls[i], now_us, answers[i].verdicts))
            continue;
        /* The deadline is the batch's, not each take's. */
        answers[i].status =
            timed_out ? RATION_TIMEOUT : table_take(store, &calls[i], 1, &answers[i], error);
        timed_out = answers[i].status == RATION_TIMEOUT;
        if (answers[i].status != RATION_OK)
            error = &unreported;
    }
}
