/* One request: a key under a policy, or a lone limit. */
#include "api/receipt.h"
#include "api/requests.h"
#include "api/shortcut/shape.h"
#include "api/shortcut/shortcut.h"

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
        return NOT_THIS_WAY;
    struct key_hash hash = policy_key_hash(table, request);
    struct place place = table_prefetch(table, hash);
    TRY(take_shape(place, hash, table_now_us(table), take, result, request->each));
    if (take.receipt != NULL)
        *request->receipt = receipt_seal(result->accepted ? receipt : (struct receipt){0});
    return RATION_OK;
}

HOT ration_status take_limit(struct table *table, const ration_request *request,
                             ration_result *result)
{
    if (!is_plain_request(request))
        return NOT_THIS_WAY;
    const ration_limit *limit = request->limits;
    struct key_hash hash = table_hash_plain(table, limit->key, limit->key_len);
    struct place place = table_prefetch(table, hash);
    struct quick_take take = {.rules = &limit->rule, .count = 1, .cost = first_cost(request)};
    return take_basic(place, hash, table_now_us(table), take, result, request->each);
}

static APART ration_status take_request(ration_store *store, const ration_request *request,
                                        ration_result *result, ration_error *error)
{
    struct table *table = quick_table(store);
    if (UNLIKELY(table == NULL || request == NULL || result == NULL))
        return NOT_THIS_WAY;
    const ration_policy *policy = request->policy;
    if (policy == NULL)
        return take_limit(table, request, result);
    if (!orders_are_none(store))
        return NOT_THIS_WAY;
    if (all_fit_a_slot(policy))
        return take_policy(table, request, policy->rule_count, 0, result, error);
    if (policy->rule_count != 1)
        return NOT_THIS_WAY;
    return rule_kind(policy->rules) == KIND_LOG
               ? take_policy(table, request, 1, KIND_LOG, result, error)
               : take_policy(table, request, 1, KIND_LEASE, result, error);
}

HOT bool take_known(struct table *table, const ration_request *request, size_t count,
                    enum kind kind, ration_result *result)
{
    return LIKELY(is_policy_request(request, count, false)) &&
           take_routinely(table, policy_key_hash(table, request), policy_take(request, count, kind),
                          result, request->each);
}

static APART bool take_known_pair(struct table *table, const ration_request *request,
                                  ration_result *result)
{
    return all_fit_a_slot(request->policy) && take_known(table, request, 2, 0, result);
}

HOT bool take_usual_policy(ration_store *store, const ration_request *request,
                           ration_result *result)
{
    struct table *table = routine_table(store);
    if (UNLIKELY(table == NULL || request == NULL || result == NULL || request->policy == NULL ||
                 !orders_are_none(store)))
        return false;
    const ration_policy *policy = request->policy;
    if (policy->rule_count != 1)
        return policy->rule_count == 2 && take_known_pair(table, request, result);
    enum kind kind = rule_kind(policy->rules);
    return kind == KIND_WINDOW
               ? take_known(table, request, 1, KIND_WINDOW, result)
               : kind == KIND_BUCKET && take_known(table, request, 1, KIND_BUCKET, result);
}

bool shortcut_request(ration_store *store, const ration_request *request, ration_result *result)
{
    return take_usual_policy(store, request, result) ||
           take_request(store, request, result, NULL) == RATION_OK;
}

ration_status ration_request_book(ration_store *store, const ration_request *request,
                                  ration_result *result, ration_error *error)
{
    if (take_usual_policy(store, request, result))
        return RATION_OK;
    return take_request(store, request, result, NULL) == RATION_OK
               ? RATION_OK
               : take_generally(store, request, result, error);
}
