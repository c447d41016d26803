/* Independent requests. All their slots are sent for first, so the waits for memory overlap. */
#include "api/shortcut/shape.h"
#include "api/shortcut/shortcut.h"

/* In a full table, nine searches in ten end within this many cache lines. */
#define SEARCH_LINES 4

/* Into the second cache, as the first would not hold a batch's. */
HOT void send_for_slots(struct table *table, struct key_hash hash)
{
    struct place place = place_of(table, hash);
    const char *home = (const char *)home_slot(&place, hash.word[0]);
#pragma GCC unroll 4
    for (size_t line = 0; line < SEARCH_LINES; line++)
        __builtin_prefetch(home + line * CACHE_LINE, 0, 2);
}

/* Stops at the first request that needs a plan, and returns how many came before it. */
static APART size_t hash_keys(struct table *table, const ration_request *requests, size_t count,
                              struct key_hash *hashes)
{
    for (size_t i = 0; i < count; i++) {
        const ration_request *request = &requests[i];
        const ration_policy *policy = request->policy;
        const ration_limit *limit = request->limits;
        if (LIKELY(is_plain_request(request)))
            hashes[i] = table_hash_plain(table, limit->key, limit->key_len);
        else if (policy != NULL && is_policy_request(request, policy->rule_count, false))
            hashes[i] = policy_key_hash(table, request);
        else
            return i;
        send_for_slots(table, hashes[i]);
    }
    return count;
}

HOT bool take_known_limit(struct table *table, const ration_request *request, struct key_hash hash,
                          int64_t now_us, ration_result *result)
{
    if (request->policy != NULL)
        return false;
    hash.tag = 0; /* as it is already, but now the compiler knows */
    struct quick_take take = {.rules = &request->limits->rule,
                              .count = 1,
                              .cost = first_cost(request),
                              .only_known = true};
    return take_basic(table_prefetch(table, hash), hash, now_us, take, result, request->each) ==
           RATION_OK;
}

size_t shortcut_batch(ration_store *store, const ration_request *requests, size_t count,
                      ration_result *results)
{
    struct table *table = quick_table(store);
    if (table == NULL)
        return 0;
    struct key_hash hashes[STORE_BATCH];
    count = hash_keys(table, requests, count < STORE_BATCH ? count : STORE_BATCH, hashes);
    int64_t now_us = table_now_us(table);
    /* A new key or a policy's is hashed a second time, but still finds its slots fetched. */
    for (size_t i = 0; i < count; i++)
        if (UNLIKELY(!take_known_limit(table, &requests[i], hashes[i], now_us, &results[i])) &&
            !shortcut_request(store, &requests[i], &results[i]))
            return i;
    return count;
}
