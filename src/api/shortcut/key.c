/* One key under one rule. */
#include "api/requests.h"
#include "api/shortcut/shape.h"

static APART ration_status take_key(ration_store *store, const void *key, size_t key_len,
                                    const ration_rule *rule, int64_t cost, ration_result *result,
                                    ration_error *error)
{
    struct table *table = quick_table(store);
    if (table != NULL && rule != NULL && result != NULL &&
        is_plain_take(key, key_len, rule, cost)) {
        struct key_hash hash = table_hash_plain(table, key, key_len);
        struct place place = table_prefetch(table, hash);
        struct quick_take take = {.rules = rule, .count = 1, .cost = cost};
        ration_status status = take_basic(place, hash, table_now_us(table), take, result, NULL);
        if (status == RATION_OK)
            return status;
    }
    return take_key_generally(store, key, key_len, rule, cost, result, error);
}

HOT bool take_one(ration_store *store, const void *key, size_t key_len, const ration_rule *rule,
                  enum kind kind, ration_result *result)
{
    struct table *table = routine_table(store);
    if (UNLIKELY(table == NULL || result == NULL || !is_plain_take(key, key_len, rule, 1)))
        return false;
    /* A copy need not be read again after each write to the store. */
    ration_rule basic = {.limit = rule->limit,
                         .period_us = rule->period_us,
                         .algorithm = rule->algorithm,
                         .burst = rule->burst};
    struct quick_take take = {.rules = &basic, .count = 1, .kind = kind, .cost = 1};
    return take_routinely(table, table_hash_plain(table, key, key_len), take, result, NULL);
}

ration_status ration_take(ration_store *store, const void *key, size_t key_len,
                          const ration_rule *rule, int64_t cost, ration_result *result,
                          ration_error *error)
{
    bool done = false;
    if (UNLIKELY(rule == NULL || cost != 1))
        return take_key(store, key, key_len, rule, cost, result, error);
    if (rule->algorithm == RATION_BUCKET)
        done = take_one(store, key, key_len, rule, KIND_BUCKET, result);
    else if (rule->algorithm == RATION_FIXED || rule->algorithm == RATION_RENEW)
        done = take_one(store, key, key_len, rule, KIND_WINDOW, result);
    return done ? RATION_OK : take_key(store, key, key_len, rule, 1, result, error);
}
