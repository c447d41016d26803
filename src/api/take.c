/* A take or a peek of one request, with no sleep. */
#include "api/result.h"

static ration_status ask(ration_store *store, const ration_request *request, bool peek,
                         ration_result *result, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    struct plan plan;
    ration_status status = result == NULL ? fail(error, RATION_INVALID, "the result is NULL")
                           : peek         ? plan_peek(&plan, store, request, error)
                                          : plan_take(&plan, store, request, 0, error);
    if (status != RATION_OK) {
        result_void(request, peek, result);
        return status;
    }
    struct answer answer;
    return result_fetch(store, &plan, &answer, result, error);
}

ration_status ration_request_book(ration_store *store, const ration_request *request,
                                  ration_result *result, ration_error *error)
{
    return ask(store, request, false, result, error);
}

ration_status ration_request_peek(ration_store *store, const ration_request *request,
                                  ration_result *result, ration_error *error)
{
    return ask(store, request, true, result, error);
}

/* For the functions that take a key and a rule. `failure` is how the store has failed this take
 * already, or RATION_OK if it has yet to be asked. */
static __attribute__((noinline)) ration_status
ask_one(ration_store *store, const void *key, size_t key_len, const ration_rule *rule, int64_t cost,
        bool peek, ration_status failure, ration_result *result, ration_error *error)
{
    struct lone_request lone;
    struct plan plan;
    struct answer answer;
    ration_status status = lone_request_make(&lone, key, key_len, rule, cost, error);
    if (status == RATION_OK && failure == RATION_OK)
        return ask(store, &lone.request, peek, result, error);
    if (status == RATION_OK)
        status = plan_take(&plan, store, &lone.request, 0, error);
    if (status == RATION_OK)
        return result_build(store, &plan, failure, &answer, result, error);
    result_void(NULL, peek, result);
    return status;
}

ration_status ration_take(ration_store *store, const void *key, size_t key_len,
                          const ration_rule *rule, int64_t cost, ration_result *result,
                          ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    if (UNLIKELY(store == NULL || result == NULL || store->methods->take_one == NULL ||
                 key_check(key, key_len, NULL) != RATION_OK || rule == NULL ||
                 !rule_is_basic(rule) || rule_check(rule, NULL) != RATION_OK || cost < 1 ||
                 cost > rule_capacity(rule)))
        return ask_one(store, key, key_len, rule, cost, false, RATION_OK, result, error);
    struct verdict verdict;
    ration_status status =
        store->methods->take_one(store, key, key_len, rule, cost, &verdict, error);
    if (UNLIKELY(status != RATION_OK))
        return ask_one(store, key, key_len, rule, cost, false, status, result, error);
    result_of_limit(&verdict, rule, cost, false, result);
    return RATION_OK;
}

ration_status ration_peek(ration_store *store, const void *key, size_t key_len,
                          const ration_rule *rule, int64_t cost, ration_result *result,
                          ration_error *error)
{
    return ask_one(store, key, key_len, rule, cost, true, RATION_OK, result, error);
}
