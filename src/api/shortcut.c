#include "api/shortcut.h"

#include "api/receipt.h"
#include "api/result.h"
#include "api/take.h"
#include "store/local/quick.h"

/* Each usual shape is a function of its own, so that the compiler gives its registers to that one.
 */
#define SHAPE __attribute__((noinline))

HOT bool cost_fits(const ration_rule *rule, int64_t cost)
{
    return (uint64_t)cost - 1 < (uint64_t)rule_capacity(rule);
}

HOT bool is_plain_take(const void *key, size_t key_len, const ration_rule *rule, int64_t cost)
{
    return key_check(key, key_len, NULL) == RATION_OK && rule_is_basic(rule) &&
           basic_rule_check(rule, RATION_MAX_COUNT, NULL) == RATION_OK && cost_fits(rule, cost);
}

/* Not a status that a caller sees: the take has to go the general way. */
#define GENERALLY RATION_BUSY

HOT ration_status finish(struct place place, struct key_hash hash, int64_t now_us,
                         struct quick_take take, ration_result *result, ration_result *each)
{
    struct answer answer;
    if (UNLIKELY(!quick_take(place, hash, now_us, take, &answer)))
        return answer.status == RATION_FULL ? RATION_FULL : GENERALLY;
    result_of_limit(answer.verdicts, take.rules, quick_cost(take, 0), false, result);
    result_add_block(&answer, result);
    if (each != NULL)
        each[0] = *result;
#pragma GCC unroll 2
    for (size_t i = 1; i < take.count; i++) {
        ration_result own;
        result_of_limit(&answer.verdicts[i], &take.rules[i], quick_cost(take, i), false, &own);
        result_add_block(&answer, &own);
        own.binding = (uint8_t)i;
        if (result_binds_tighter(&own, result))
            *result = own;
        if (each != NULL)
            each[i] = own;
    }
    return RATION_OK;
}

/* Whether a key that was turned away needs no more than its error. If so, this ends its take. */
static bool fails_plainly(ration_store *store, const ration_request *request, ration_result *result,
                          ration_error *error)
{
    bool own_policy =
        request != NULL &&
        (request->on_failure > RATION_ON_FAILURE_ERROR ||
         (request->policy != NULL && request->policy->on_failure > RATION_ON_FAILURE_ERROR));
    if (own_policy || store->on_failure > RATION_ON_FAILURE_ERROR)
        return false;
    result_void(request, false, result);
    store_blame(store, RATION_FULL, error);
    return true;
}

/* ---- One key under one rule ------------------------------------------------------------------ */

HOT ration_status take_key(ration_store *store, const void *key, size_t key_len,
                           const ration_rule *rule, int64_t cost, ration_result *result,
                           ration_error *error, enum kind kind)
{
    struct table *table = (struct table *)store;
    struct key_hash hash = table_hash_plain(table, key, key_len);
    struct place place = table_prefetch(table, hash);
    struct quick_take take = {
        .rules = rule, .count = 1, .kind = kind, .cost = cost, .error = error};
    ration_status status = finish(place, hash, table_now_us(table), take, result, NULL);
    if (status == RATION_OK || (status == RATION_FULL && fails_plainly(store, NULL, result, error)))
        return status;
    return take_key_generally(store, key, key_len, rule, cost, result, error);
}

#define KEY_SHAPE(name, kind)                                                                      \
    static SHAPE ration_status name(ration_store *store, const void *key, size_t key_len,          \
                                    const ration_rule *rule, int64_t cost, ration_result *result,  \
                                    ration_error *error)                                           \
    {                                                                                              \
        return take_key(store, key, key_len, rule, cost, result, error, kind);                     \
    }
KEY_SHAPE(take_window, KIND_WINDOW)
KEY_SHAPE(take_bucket, KIND_BUCKET)
KEY_SHAPE(take_log, KIND_LOG)

ration_status ration_take(ration_store *store, const void *key, size_t key_len,
                          const ration_rule *rule, int64_t cost, ration_result *result,
                          ration_error *error)
{
    if (UNLIKELY(quick_table(store) == NULL || rule == NULL || result == NULL ||
                 !is_plain_take(key, key_len, rule, cost)))
        return take_key_generally(store, key, key_len, rule, cost, result, error);
    if (rule->algorithm == RATION_BUCKET)
        return take_bucket(store, key, key_len, rule, cost, result, error);
    if (rule->algorithm == RATION_SLIDING)
        return take_log(store, key, key_len, rule, cost, result, error);
    return take_window(store, key, key_len, rule, cost, result, error);
}

/* ---- Requests -------------------------------------------------------------------------------- */

HOT bool is_simple(const ration_request *request, bool with_receipt)
{
    return ((request->flags & ~RATION_AT_ONCE) | request->reserved[2] | request->reserved[3]) ==
               0 &&
           (request->receipt != NULL) == with_receipt &&
           (unsigned)request->on_failure <= RATION_ON_FAILURE_LOCAL &&
           (uint64_t)request->wait_us <= RATION_MAX_DURATION;
}

HOT int64_t first_cost(const ration_request *request)
{
    return request->costs != NULL ? request->costs[0] : request->cost;
}

HOT bool is_plain_request(const ration_request *request)
{
    const ration_limit *limit = request->limits;
    return request->policy == NULL && request->limit_count == 1 && limit != NULL &&
           request->key == NULL && request->wait_us == 0 && is_simple(request, false) &&
           (limit->reserved[0] | limit->reserved[1]) == 0 &&
           is_plain_take(limit->key, limit->key_len, &limit->rule, first_cost(request));
}

HOT bool is_policy_request(const ration_request *request, size_t count, bool with_receipt)
{
    const ration_policy *policy = request->policy;
    if (((uintptr_t)request->limits | request->limit_count | policy->shadow) != 0 ||
        !is_simple(request, with_receipt) ||
        key_check(request->key, request->key_len, NULL) != RATION_OK)
        return false;
    bool fit = count > 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const ration_rule *rule = &policy->rules[i];
        fit &= request->costs != NULL ? cost_fits(rule, request->costs[i])
                                      : cost_fits(rule, request->cost) && !rule_has_unit(rule);
    }
    return fit;
}

HOT struct quick_take policy_take(const ration_request *request, size_t count, enum kind kind)
{
    const ration_policy *policy = request->policy;
    return (struct quick_take){.rules = policy->rules,
                               .lanes = policy->lanes,
                               .count = count,
                               .kind = kind,
                               .costs = request->costs,
                               .cost = request->cost,
                               .in_policy = true,
                               .waits = request->wait_us != 0,
                               .penalizes = policy->penalty.step_count != 0};
}

HOT ration_status take_policy(struct table *table, const ration_request *request, size_t count,
                              enum kind kind, ration_result *result, ration_error *error)
{
    struct quick_take take = policy_take(request, count, kind);
    take.error = error;
    struct receipt receipt;
    if (kind == KIND_LEASE)
        take.receipt = &receipt;
    if (UNLIKELY(!is_policy_request(request, count, take.receipt != NULL)) ||
        (take.receipt != NULL && receipt_draw(&receipt, NULL) != RATION_OK))
        return GENERALLY;
    struct key_hash hash =
        table_hash(table, &request->policy->scope, request->key, request->key_len);
    struct place place = table_prefetch(table, hash);
    TRY(finish(place, hash, table_now_us(table), take, result, request->each));
    if (take.receipt != NULL)
        *request->receipt = receipt_seal(result->accepted ? receipt : (struct receipt){0});
    return RATION_OK;
}

#define POLICY_SHAPE(name, count, kind)                                                            \
    static SHAPE ration_status name(struct table *table, const ration_request *request,            \
                                    ration_result *result, ration_error *error)                    \
    {                                                                                              \
        return take_policy(table, request, count, kind, result, error);                            \
    }
POLICY_SHAPE(take_policy_window, 1, KIND_WINDOW)
POLICY_SHAPE(take_policy_bucket, 1, KIND_BUCKET)
POLICY_SHAPE(take_policy_log, 1, KIND_LOG)
POLICY_SHAPE(take_policy_lease, 1, KIND_LEASE)
POLICY_SHAPE(take_policy_pair, 2, 0)
POLICY_SHAPE(take_policy_any, request->policy->rule_count, 0)

HOT bool all_fit_a_slot(const ration_policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        if (!kind_of(&policy->rules[i])->fits_a_slot)
            return false;
    return true;
}

HOT ration_status take_hashed_limit(struct table *table, const ration_request *request,
                                    struct key_hash hash, int64_t now_us, ration_result *result)
{
    struct place place = table_prefetch(table, hash);
    struct quick_take take = {
        .rules = &request->limits->rule, .count = 1, .cost = first_cost(request)};
    if (take.rules->algorithm == RATION_BUCKET) {
        take.kind = KIND_BUCKET;
        return finish(place, hash, now_us, take, result, request->each);
    }
    if (take.rules->algorithm == RATION_SLIDING) {
        take.kind = KIND_LOG;
        return finish(place, hash, now_us, take, result, request->each);
    }
    take.kind = KIND_WINDOW;
    return finish(place, hash, now_us, take, result, request->each);
}

static SHAPE ration_status take_limit(struct table *table, const ration_request *request,
                                      ration_result *result)
{
    if (!is_plain_request(request))
        return GENERALLY;
    struct key_hash hash = table_hash_plain(table, request->limits->key, request->limits->key_len);
    return take_hashed_limit(table, request, hash, table_now_us(table), result);
}

HOT ration_status take_request(ration_store *store, const ration_request *request,
                               ration_result *result, ration_error *error)
{
    struct table *table = quick_table(store);
    if (UNLIKELY(table == NULL || request == NULL || result == NULL))
        return GENERALLY;
    const ration_policy *policy = request->policy;
    if (policy == NULL)
        return take_limit(table, request, result);
    if (policy->rule_count != 1)
        return !all_fit_a_slot(policy)   ? GENERALLY
               : policy->rule_count == 2 ? take_policy_pair(table, request, result, error)
                                         : take_policy_any(table, request, result, error);
    enum kind kind = rule_kind(policy->rules);
    return kind == KIND_WINDOW   ? take_policy_window(table, request, result, error)
           : kind == KIND_BUCKET ? take_policy_bucket(table, request, result, error)
           : kind == KIND_LOG    ? take_policy_log(table, request, result, error)
           : kind == KIND_LEASE  ? take_policy_lease(table, request, result, error)
                                 : GENERALLY;
}

bool shortcut_request(ration_store *store, const ration_request *request, ration_result *result)
{
    return take_request(store, request, result, NULL) == RATION_OK;
}

ration_status ration_request_book(ration_store *store, const ration_request *request,
                                  ration_result *result, ration_error *error)
{
    ration_status status = take_request(store, request, result, error);
    if (status == RATION_OK ||
        (status == RATION_FULL && fails_plainly(store, request, result, error)))
        return status;
    return take_generally(store, request, result, error);
}

/* ---- Batches --------------------------------------------------------------------------------- */

HOT bool hash_request(const struct table *table, const ration_request *request,
                      struct key_hash *hash)
{
    const ration_policy *policy = request->policy;
    const ration_limit *limit = request->limits;
    if (policy != NULL ? !is_policy_request(request, policy->rule_count, false)
                       : !is_plain_request(request))
        return false;
    *hash = policy != NULL ? table_hash(table, &policy->scope, request->key, request->key_len)
                           : table_hash_plain(table, limit->key, limit->key_len);
    return true;
}

/* A policy's key is hashed a second time, but still finds its slots fetched. */
HOT bool take_hashed(struct table *table, const ration_request *request, struct key_hash hash,
                     int64_t now_us, ration_result *result)
{
    return request->policy == NULL
               ? take_hashed_limit(table, request, hash, now_us, result) == RATION_OK
               : shortcut_request(&table->store, request, result);
}

/* A key's slots are fetched this many takes early, so that the wait for memory overlaps their work.
 */
#define FETCH_AHEAD 16

size_t shortcut_batch(ration_store *store, const ration_request *requests, size_t count,
                      ration_result *results)
{
    struct table *table = quick_table(store);
    if (table == NULL)
        return 0;
    struct key_hash hashes[STORE_BATCH];
    count = count < STORE_BATCH ? count : STORE_BATCH;
    int64_t now_us = table_now_us(table);
    size_t hashed = 0;
    for (size_t done = 0; done < count; done++) {
        while (hashed < count && hashed <= done + FETCH_AHEAD) {
            if (hash_request(table, &requests[hashed], &hashes[hashed]))
                table_prefetch(table, hashes[hashed++]);
            else
                count = hashed;
        }
        if (done == count ||
            !take_hashed(table, &requests[done], hashes[done], now_us, &results[done]))
            return done;
    }
    return count;
}
