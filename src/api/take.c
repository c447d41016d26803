/* Take, peek, book and wait. */
#include "api/result.h"

static inline ration_status result_check(const ration_result *result, ration_error *error)
{
    return result != NULL ? RATION_OK : fail(error, RATION_INVALID, "the result is NULL");
}

HOT ration_status one_check(const ration_store *store, const void *key, size_t key_len,
                            const ration_rule *rule, int64_t cost, const ration_result *result,
                            ration_error *error)
{
    TRY(result_check(result, error));
    TRY(store_check(store, error));
    TRY(key_check(key, key_len, error));
    TRY(rule_check(rule, error));
    TRY(count_check("cost", cost, error));
    return fit_check(rule, cost, error);
}

static const ration_request no_extras;

static __attribute__((noinline)) ration_status ask_one(ration_store *store, const void *key,
                                                       size_t key_len, const ration_rule *rule,
                                                       int64_t cost, enum purpose purpose,
                                                       ration_result *result, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    ration_status status = one_check(store, key, key_len, rule, cost, result, error);
    if (status != RATION_OK) {
        result_void(NULL, purpose, result);
        return status;
    }
    struct plan plan;
    plan_key(&plan, store, key, key_len, rule, cost);
    plan.call.peek = purpose == TO_PEEK;
    struct answer answer;
    status = store->methods->take(store, &plan.call, 1, &answer, error);
    return result_build(store, &plan, &no_extras, status, &answer, result, error);
}

ration_status ration_take(ration_store *store, const void *key, size_t key_len,
                          const ration_rule *rule, int64_t cost, ration_result *result,
                          ration_error *error)
{
    struct verdict verdict;
    if (one_check(store, key, key_len, rule, cost, result, NULL) != RATION_OK ||
        store->methods->try_take == NULL ||
        !store->methods->try_take(store, key, key_len, rule, cost, &verdict))
        return ask_one(store, key, key_len, rule, cost, TO_TAKE, result, error);
    result_of_limit(&verdict, rule, cost, false, result);
    return RATION_OK;
}

ration_status ration_peek(ration_store *store, const void *key, size_t key_len,
                          const ration_rule *rule, int64_t cost, ration_result *result,
                          ration_error *error)
{
    return ask_one(store, key, key_len, rule, cost, TO_PEEK, result, error);
}

static ration_status ask(ration_store *store, const ration_request *request, enum purpose purpose,
                         ration_result *result, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    struct plan plan;
    ration_status status = result_check(result, error);
    /* plan_request() checks this too, but out of the static analyzer's sight. */
    if (status == RATION_OK)
        status = store_check(store, error);
    if (status == RATION_OK)
        status = plan_request(&plan, store, request, purpose, error);
    if (status != RATION_OK) {
        result_void(request, purpose, result);
        return status;
    }
    struct answer answer;
    status = store->methods->take(store, &plan.call, 1, &answer, error);
    return result_build(store, &plan, request, status, &answer, result, error);
}

ration_status ration_request_book(ration_store *store, const ration_request *request,
                                  ration_result *result, ration_error *error)
{
    return ask(store, request, TO_TAKE, result, error);
}

ration_status ration_request_peek(ration_store *store, const ration_request *request,
                                  ration_result *result, ration_error *error)
{
    return ask(store, request, TO_PEEK, result, error);
}

ration_status ration_request_take(ration_store *store, const ration_request *request,
                                  ration_result *result, ration_error *error)
{
    if (store == NULL || request == NULL || request->wait_us == 0)
        return ask(store, request, TO_TAKE, result, error);

    ration_request attempt = *request;
    int64_t started_us = clock_now_us(&store->clock);
    int64_t slept_us = 0;
    for (;;) {
        TRY(ask(store, &attempt, TO_TAKE, result, error));
        int64_t sleep_us = result->accepted ? result->delay_us : result->retry_after_us;
        bool in_time = sleep_us <= attempt.wait_us;
        if (in_time && sleep_us > 0) {
            clock_sleep(&store->clock, sleep_us);
            slept_us += sleep_us;
        }
        if (result->accepted || !in_time) {
            result->waited_us = slept_us;
            result->delay_us = 0;
            return RATION_OK;
        }
        /* The sum of the sleeps ends the wait even if an injected clock stands still. */
        int64_t spent_us = most(clock_now_us(&store->clock) - started_us, slept_us);
        attempt.wait_us = most(request->wait_us - spent_us, 0);
    }
}

ration_status ration_wait(ration_store *store, const void *key, size_t key_len,
                          const ration_rule *rule, int64_t cost, int64_t wait_us,
                          ration_result *result, ration_error *error)
{
    if (rule == NULL)
        return ration_take(store, key, key_len, rule, cost, result, error);
    ration_limit limit = {.key = key, .key_len = key_len, .rule = *rule};
    ration_request request = {.limits = &limit, .limit_count = 1, .cost = cost, .wait_us = wait_us};
    return ration_request_take(store, &request, result, error);
}
