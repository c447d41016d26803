#include "api/take.h"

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

ration_status take_generally(ration_store *store, const ration_request *request,
                             ration_result *result, ration_error *error)
{
    return ask(store, request, false, result, error);
}

ration_status ration_request_peek(ration_store *store, const ration_request *request,
                                  ration_result *result, ration_error *error)
{
    return ask(store, request, true, result, error);
}

static ration_status ask_one(ration_store *store, const void *key, size_t key_len,
                             const ration_rule *rule, int64_t cost, bool peek,
                             ration_result *result, ration_error *error)
{
    struct lone_request lone;
    ration_status status = lone_request_make(&lone, key, key_len, rule, cost, error);
    if (status == RATION_OK)
        return ask(store, &lone.request, peek, result, error);
    result_void(NULL, peek, result);
    return status;
}

ration_status take_key_generally(ration_store *store, const void *key, size_t key_len,
                                 const ration_rule *rule, int64_t cost, ration_result *result,
                                 ration_error *error)
{
    return ask_one(store, key, key_len, rule, cost, false, result, error);
}

ration_status ration_peek(ration_store *store, const void *key, size_t key_len,
                          const ration_rule *rule, int64_t cost, ration_result *result,
                          ration_error *error)
{
    return ask_one(store, key, key_len, rule, cost, true, result, error);
}
