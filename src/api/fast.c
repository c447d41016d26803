/* The fast path: a take that needs no group goes straight to a store that has `take_fast`. One that
 * is invalid, or needs a wait, a penalty, an order, a failure policy or any receipt but a lone
 * lease's, is left with nothing changed, and goes the general way of requests.h. */
#include "api/orders.h"
#include "api/receipt.h"
#include "api/requests.h"
#include "http/http.h"
#include "rule/rule.h"

HOT void describe_limit(const void *key, size_t key_len, const ration_rule *rule, int64_t cost,
                        struct fast_take *take)
{
    take->key = key;
    take->key_len = key_len;
    take->scope = NULL;
    take->rules = rule;
    take->cost = cost;
    take->each = NULL;
}

/* These two are false unless the take can go this way. */

HOT bool describe_policy(const ration_store *store, const ration_request *request,
                         struct fast_take *take)
{
    const ration_policy *policy = request->policy;
    describe_limit(request->key, request->key_len, policy->rules, request->cost, take);
    take->scope = &policy->scope;
    take->each = request->each;
    take->lanes = policy->lanes;
    take->costs = request->costs;
    take->count = (uint32_t)policy->rule_count;
    take->receipt = NULL;
    take->waits = request->wait_us != 0;
    take->penalizes = policy->penalty.step_count != 0;
    return LIKELY(((uintptr_t)request->limits | request->limit_count | policy->shadow) == 0) &&
           LIKELY(take->count != 0) &&
           LIKELY(key_check(take->key, take->key_len, NULL) == RATION_OK) &&
           LIKELY(!key_may_be_secret(policy, take->key, take->key_len)) &&
           LIKELY(orders_are_none(store));
}

HOT bool describe(const ration_store *store, const ration_request *request, struct fast_take *take)
{
    if (UNLIKELY(((request->flags & ~RATION_AT_ONCE) | (uintptr_t)request->receipt) != 0 ||
                 (unsigned)request->on_failure > RATION_ON_FAILURE_LOCAL ||
                 (uint64_t)request->wait_us > RATION_MAX_DURATION))
        return false;
    if (LIKELY(request->policy != NULL))
        return describe_policy(store, request, take);
    const ration_limit *limit = request->limits;
    if (UNLIKELY(request->limit_count != 1 || limit == NULL || request->key != NULL ||
                 request->wait_us != 0))
        return false;
    describe_limit(limit->key, limit->key_len, &limit->rule,
                   UNLIKELY(request->costs != NULL) ? request->costs[0] : request->cost, take);
    take->each = request->each;
    return key_check(take->key, take->key_len, NULL) == RATION_OK;
}

HOT bool has_fast_path(const ration_store *store)
{
    return store != NULL && store->methods->take_fast != NULL;
}

ration_status ration_take(ration_store *store, const void *key, size_t key_len,
                          const ration_rule *rule, int64_t cost, ration_result *result,
                          ration_error *error)
{
    /* On the stack, so that no register has to be saved and restored for the rare second call. */
    ration_store *volatile kept_store = store;
    const void *volatile kept_key = key;
    volatile size_t kept_key_len = key_len;
    const ration_rule *volatile kept_rule = rule;
    volatile int64_t kept_cost = cost;
    ration_result *volatile kept_result = result;
    if (LIKELY(store != NULL && store->methods->take_key != NULL && rule != NULL &&
               result != NULL && key_check(key, key_len, NULL) == RATION_OK &&
               store->methods->take_key(store, key, key_len, rule, cost, result)))
        return RATION_OK;
    return take_key_generally(kept_store, kept_key, kept_key_len, kept_rule, kept_cost, kept_result,
                              error);
}

static bool take_lone_lease(ration_store *store, ration_request request, ration_result *result)
{
    ration_receipt *sealed = request.receipt;
    request.receipt = NULL;
    struct fast_take take;
    struct receipt receipt;
    struct call unused;
    if (request.policy == NULL || !describe(store, &request, &take) || take.count != 1 ||
        rule_kind(take.rules) != KIND_LEASE || take.waits ||
        receipt_renew(&receipt, true, &unused, NULL) != RATION_OK)
        return false;
    take.receipt = &receipt;
    if (!store->methods->take_fast(store, &take, result))
        return false;
    *sealed = result->accepted ? receipt_seal(receipt) : (ration_receipt){0};
    return true;
}

static __attribute__((noinline)) ration_status book_unusual(ration_store *store,
                                                            const ration_request *request,
                                                            ration_result *result,
                                                            ration_error *error)
{
    if (has_fast_path(store) && request != NULL && result != NULL && request->receipt != NULL &&
        take_lone_lease(store, *request, result))
        return RATION_OK;
    return take_generally(store, request, result, error);
}

HOT ration_status book(ration_store *store, const ration_request *request, ration_result *result,
                       ration_error *error)
{
    struct fast_take take;
    if (LIKELY(has_fast_path(store) && request != NULL && result != NULL) &&
        LIKELY(describe(store, request, &take)) &&
        LIKELY(store->methods->take_fast(store, &take, result)))
        return RATION_OK;
    return book_unusual(store, request, result, error);
}

ration_status ration_request_book(ration_store *store, const ration_request *request,
                                  ration_result *result, ration_error *error)
{
    return book(store, request, result, error);
}

ration_status ration_request_take(ration_store *store, const ration_request *request,
                                  ration_result *result, ration_error *error)
{
    if (request == NULL || request->wait_us == 0)
        return book(store, request, result, error);
    return ration_take_all(store, request, 1, result, NULL, error);
}

/* Does up to STORE_BATCH requests, as far as they can go this way, and returns how many. */
static size_t fast_take_batch(ration_store *store, const ration_request *requests, size_t count,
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

ration_status ration_take_batch(ration_store *store, const ration_request *requests, size_t count,
                                ration_result *results, ration_status *statuses,
                                ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    if (count > 0 && (requests == NULL || results == NULL))
        return fail(error, RATION_INVALID, "the requests or the results are NULL");
    ration_status failure = error_mark(error, RATION_OK);
    for (size_t done = 0; done < count;) {
        size_t fast = fast_take_batch(store, requests + done, count - done, results + done);
        for (size_t i = 0; statuses != NULL && i < fast; i++)
            statuses[done + i] = RATION_OK;
        done += fast;
        size_t some = fast == STORE_BATCH          ? 0
                      : count - done < STORE_BATCH ? count - done
                                                   : STORE_BATCH;
        if (some > 0)
            failure =
                take_batch_generally(store, requests + done, some, results + done,
                                     statuses != NULL ? statuses + done : NULL, failure, error);
        done += some;
    }
    return failure;
}
