/* The store's three ways in for a take: one plain limit, any calls, and a batch. */
#include "store/local/methods.h"
#include "store/local/take.h"

static const struct scope plain_scope;

/* Kept out of line, so that only a take that needs its call in memory pays for putting it there.
 * `entered` is NULL if the shard is not. */
static __attribute__((noinline)) ration_status
take_one_slowly(struct table *table, const struct place *entered, struct key_hash hash,
                struct limit limit, struct verdict *verdict, ration_error *error)
{
    struct call call = {.scope = &plain_scope, .limits = &limit, .count = 1};
    struct answer answer;
    TRY(entered != NULL ? take_entered(*entered, hash, &call, &answer, error)
                        : take_generally(table, &call, 1, &answer, error));
    *verdict = answer.verdicts[0];
    return RATION_OK;
}

ration_status table_take_one(ration_store *store, const void *key, size_t key_len,
                             const ration_rule *rule, int64_t cost, struct verdict *verdict,
                             ration_error *error)
{
    struct table *table = (struct table *)store;
    struct key_hash hash = table_hash_plain(table, key, key_len);
    struct place place = table_prefetch(table, hash);
    struct limit limit = {.key = key, .key_len = key_len, .rule = rule, .cost = cost};
    if (UNLIKELY(owner_number(&table->owner) == 0 ||
                 !shard_try_enter(&place, hash, table_now_us(table))))
        return take_one_slowly(table, NULL, hash, limit, verdict, error);
    struct answer answer;
    if (UNLIKELY(!take_in_place(&place, hash, &(struct call){.limits = &limit}, 1, &answer))) {
        struct place entered = place;
        return take_one_slowly(table, &entered, hash, limit, verdict, error);
    }
    shard_leave(&place);
    *verdict = answer.verdicts[0];
    return RATION_OK;
}

ration_status table_take(ration_store *store, const struct call *calls, size_t count,
                         struct answer *answers, ration_error *error)
{
    struct table *table = (struct table *)store;
    if (UNLIKELY(count > 1 || !can_take_quickly(table, calls)))
        return take_generally(table, calls, count, answers, error);
    struct key_hash hash = hash_of_call(table, calls);
    struct place place = table_prefetch(table, hash);
    return take_quickly(place, hash, table_now_us(table), calls, answers, error);
}

/* All the slots are on their way before the first is needed, and the clock is read once. */
void table_take_batch(ration_store *store, const struct call *calls, size_t count,
                      struct answer *answers, ration_error *error)
{
    struct table *table = (struct table *)store;
    struct key_hash hashes[STORE_BATCH];
    struct place places[STORE_BATCH];
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_of_call(table, &calls[i]);
    /* Prefetch in a separate loop: back to back, the prefetches overlap their TLB misses. */
    for (size_t i = 0; i < count; i++)
        places[i] = table_prefetch(table, hashes[i]);
    bool attached = owner_number(&table->owner) != 0;
    int64_t now_us = attached ? table_now_us(table) : 0;
    ration_error unreported;
    bool timed_out = false;
    for (size_t i = 0; i < count; i++) {
        const struct call *call = &calls[i];
        struct call hurried;
        /* The deadline is the batch's: after one timeout, no other take waits for a lock. */
        if (UNLIKELY(timed_out)) {
            hurried = *call;
            hurried.at_once = true;
            call = &hurried;
        }
        ration_status status =
            attached && can_take_quickly(table, call)
                ? take_quickly(places[i], hashes[i], now_us, call, &answers[i], error)
                : take_generally(table, call, 1, &answers[i], error);
        answers[i].status = status;
        if (UNLIKELY(status != RATION_OK)) {
            if (status == RATION_BUSY && !calls[i].at_once)
                answers[i].status = RATION_TIMEOUT;
            timed_out |= status == RATION_TIMEOUT;
            error = &unreported;
        }
    }
}
