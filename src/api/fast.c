#include "api/fast.h"

#include "api/orders.h"
#include "api/requests.h"
#include "http/http.h"
#include "rule/rule.h"

HOT bool cost_fits(const ration_rule *rule, int64_t cost)
{
    return (uint64_t)cost - 1 < (uint64_t)rule_capacity(rule);
}

/* Without a longest time, the first is the largest number that there is. */
HOT bool store_keeps(const ration_store *store, int64_t duration_us)
{
    return (uint64_t)store->longest_us - 1 >= (uint64_t)duration_us - 1;
}

HOT bool is_plain_counter(const ration_rule *rule)
{
    ration_rule plain = *rule;
    plain.flags ^= RATION_COUNTER;
    return rule_is_basic(&plain) && rule_is_counter(rule);
}

/* These three are false unless the take can go this way. */

HOT bool describe_limit(const ration_store *store, const void *key, size_t key_len,
                        const ration_rule *rule, int64_t cost, struct fast_take *take)
{
    take->key = key;
    take->key_len = key_len;
    take->scope = NULL;
    take->rules = rule;
    take->cost = cost;
    take->each = NULL;
    return key_check(key, key_len, NULL) == RATION_OK &&
           (LIKELY(rule_is_basic(rule)) || is_plain_counter(rule)) &&
           basic_rule_check(rule, RATION_MAX_COUNT, NULL) == RATION_OK && cost_fits(rule, cost) &&
           store_keeps(store, rule->period_us);
}

HOT bool describe_policy(const ration_store *store, const ration_request *request,
                         struct fast_take *take)
{
    const ration_policy *policy = request->policy;
    *take = (struct fast_take){.key = request->key,
                               .key_len = request->key_len,
                               .scope = &policy->scope,
                               .rules = policy->rules,
                               .cost = request->cost,
                               .each = request->each,
                               .lanes = policy->lanes,
                               .costs = request->costs,
                               .count = policy->rule_count,
                               .waits = request->wait_us != 0,
                               .penalizes = policy->penalty.step_count != 0};
    if (UNLIKELY(((uintptr_t)request->limits | request->limit_count | policy->shadow) != 0 ||
                 take->count == 0 || key_check(take->key, take->key_len, NULL) != RATION_OK ||
                 key_may_be_secret(policy, take->key, take->key_len) || !orders_are_none(store)))
        return false;
    for (size_t i = 0; i < take->count; i++) {
        const ration_rule *rule = &policy->rules[i];
        if (UNLIKELY(take->costs != NULL ? !cost_fits(rule, take->costs[i])
                                         : !cost_fits(rule, take->cost) || rule_has_unit(rule)))
            return false;
    }
    for (size_t i = 0; UNLIKELY(store->longest_us != 0) && i < take->count; i++)
        if (take->penalizes || !store_keeps(store, policy->rules[i].period_us))
            return false;
    return true;
}

HOT bool describe(const ration_store *store, const ration_request *request, struct fast_take *take)
{
    if (UNLIKELY(((request->flags & ~RATION_AT_ONCE) | (uintptr_t)request->receipt) != 0 ||
                 (unsigned)request->on_failure > RATION_ON_FAILURE_LOCAL ||
                 (uint64_t)request->wait_us > RATION_MAX_DURATION))
        return false;
    if (request->policy != NULL)
        return describe_policy(store, request, take);
    const ration_limit *limit = request->limits;
    if (UNLIKELY(request->limit_count != 1 || limit == NULL || request->key != NULL ||
                 request->wait_us != 0 ||
                 !describe_limit(store, limit->key, limit->key_len, &limit->rule,
                                 request->costs != NULL ? request->costs[0] : request->cost, take)))
        return false;
    take->each = request->each;
    return true;
}

HOT bool has_fast_path(const ration_store *store)
{
    return store != NULL && store->methods->take_fast != NULL;
}

ration_status ration_take(ration_store *store, const void *key, size_t key_len,
                          const ration_rule *rule, int64_t cost, ration_result *result,
                          ration_error *error)
{
    struct fast_take take;
    if (LIKELY(has_fast_path(store) && rule != NULL && result != NULL &&
               describe_limit(store, key, key_len, rule, cost, &take))) {
        if (LIKELY(store->methods->take_fast(store, &take, result)))
            return RATION_OK;
        return take_key_generally(store, take.key, take.key_len, take.rules, take.cost, result,
                                  error);
    }
    return take_key_generally(store, key, key_len, rule, cost, result, error);
}

ration_status ration_request_book(ration_store *store, const ration_request *request,
                                  ration_result *result, ration_error *error)
{
    struct fast_take take;
    if (LIKELY(has_fast_path(store) && request != NULL && result != NULL &&
               describe(store, request, &take) && store->methods->take_fast(store, &take, result)))
        return RATION_OK;
    return take_generally(store, request, result, error);
}

size_t fast_take_batch(ration_store *store, const ration_request *requests, size_t count,
                       ration_result *results)
{
    if (!has_fast_path(store))
        return 0;
    struct fast_take takes[STORE_BATCH];
    size_t described = 0;
    while (described < count && described < STORE_BATCH &&
           describe(store, &requests[described], &takes[described]))
        described++;
    return store->methods->take_fast_batch(store, takes, described, results);
}
