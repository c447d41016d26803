/* Independent requests. All their slots are sent for first, so the waits for memory overlap. */
#include "api/shortcut/shape.h"
#include "api/shortcut/shortcut.h"

/* In a full table, nine searches in ten end within this many cache lines. */
#define SEARCH_LINES 4

/* A page's first fetch waits for its address to be translated. The processor does several
 * translations at once only if they are asked for together. */
#define TRANSLATED_TOGETHER 8

/* Into the second cache, as the first would not hold a batch's. */
HOT void fetch(const struct slot *home, size_t lines)
{
#pragma GCC unroll 4
    for (size_t line = 0; line < lines; line++)
        __builtin_prefetch((const char *)home + line * CACHE_LINE, 0, 2);
}

HOT bool hash_key(const struct table *table, const ration_request *request, struct key_hash *hash)
{
    const ration_policy *policy = request->policy;
    if (LIKELY(is_plain_request(request)))
        *hash = table_hash_plain(table, request->limits->key, request->limits->key_len);
    else if (policy != NULL && is_policy_request(request, policy->rule_count, false))
        *hash = policy_key_hash(table, request);
    else
        return false;
    return true;
}

/* Stops at the first request that needs a plan, and returns how many came before it. */
static APART size_t hash_and_fetch(struct table *table, const ration_request *requests,
                                   size_t count, struct key_hash *hashes)
{
    const struct slot *homes[STORE_BATCH];
    size_t done = 0;
    while (done < count && hash_key(table, &requests[done], &hashes[done])) {
        struct place place = place_near(table, position_of(hashes[done].word[0]));
        homes[done] = home_slot(&place, hashes[done].word[0]);
        if (done >= TRANSLATED_TOGETHER)
            fetch(homes[done - TRANSLATED_TOGETHER], SEARCH_LINES);
        if (++done % TRANSLATED_TOGETHER != 0)
            continue;
#pragma GCC unroll 8
        for (size_t back = TRANSLATED_TOGETHER; back > 0; back--)
            fetch(homes[done - back], 1);
    }
    for (size_t i = done > TRANSLATED_TOGETHER ? done - TRANSLATED_TOGETHER : 0; i < done; i++)
        fetch(homes[i], SEARCH_LINES);
    return done;
}

HOT bool take_known_limit(struct table *table, const ration_request *request, struct key_hash hash,
                          int64_t now_us, ration_result *result)
{
    if (request->policy != NULL)
        return false;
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
    count = hash_and_fetch(table, requests, count < STORE_BATCH ? count : STORE_BATCH, hashes);
    int64_t now_us = table_now_us(table);
    /* A new key or a policy's is hashed a second time, but still finds its slots fetched. */
    for (size_t i = 0; i < count; i++)
        if (UNLIKELY(!take_known_limit(table, &requests[i], hashes[i], now_us, &results[i])) &&
            !shortcut_request(store, &requests[i], &results[i]))
            return i;
    return count;
}
