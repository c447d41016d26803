/* The methods that the three limiters share. The stub makes the others aliases of these. */
#include "clock.h"
#include "errors.h"
#include "phpredis.h"
#include "result.h"

static inline bool after_call(struct handle *handle, ration_status status,
                              const ration_error *error)
{
    return handle->redis != NULL ? phpredis_succeeded(handle, status, error)
                                 : succeeded(status, error);
}

static zend_always_inline bool take(zend_execute_data *execute_data, uint32_t flags,
                                    ration_result *result, ration_error *error)
{
    zend_string *key;
    zend_long limit;
    zend_long window_s;
    bool renew = false;
    ZEND_PARSE_PARAMETERS_START(3, 4)
    Z_PARAM_STR(key)
    Z_PARAM_LONG(limit)
    Z_PARAM_LONG(window_s)
    Z_PARAM_OPTIONAL
    Z_PARAM_BOOL(renew)
    ZEND_PARSE_PARAMETERS_END_EX(return false);

    struct handle *handle = THIS_HANDLE;
    if (!check_range("limit", limit, RATION_MAX_COUNT) ||
        !check_range("windowSeconds", window_s, RATION_MAX_DURATION / RATION_SECOND) ||
        !clock_read(handle))
        return false;
    ration_rule rule = {.limit = limit,
                        .period_us = window_s * RATION_SECOND,
                        .algorithm = renew ? RATION_RENEW : RATION_FIXED,
                        .flags = flags};
    ration_status status =
        ration_take(handle->store, ZSTR_VAL(key), ZSTR_LEN(key), &rule, 1, result, error);
    return after_call(handle, status, error);
}

ZEND_METHOD(Ration_InMemoryRateLimiter, take)
{
    ration_result result;
    ration_error error;
    if (take(execute_data, RATION_COUNTER, &result, &error))
        RETURN_OBJ(rate_limit_result_new(&result));
}

ZEND_METHOD(Ration_Limiter, take)
{
    ration_result result;
    ration_error error;
    if (take(execute_data, 0, &result, &error))
        RETURN_OBJ(limiter_result_new(&result, &error));
}

/* On Redis, a key's bare name is only touched for a rule that is a counter. */
static const ration_rule any_counter = {
    .limit = RATION_MAX_COUNT, .period_us = RATION_SECOND, .flags = RATION_COUNTER};

ZEND_METHOD(Ration_Limiter, giveBack)
{
    zend_string *key;
    struct handle *handle = THIS_HANDLE;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &key) != SUCCESS || !clock_read(handle))
        RETURN_THROWS();
    ration_error error;
    const ration_rule *rule = handle->redis != NULL ? &any_counter : NULL;
    ration_status status =
        ration_give_back(handle->store, ZSTR_VAL(key), ZSTR_LEN(key), rule, 1, NULL, &error);
    after_call(handle, status, &error);
}

ZEND_METHOD(Ration_Limiter, clear)
{
    zend_string *key;
    struct handle *handle = THIS_HANDLE;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &key) != SUCCESS || !clock_read(handle))
        RETURN_THROWS();
    ration_error error;
    ration_limit counter = {.key = ZSTR_VAL(key), .key_len = ZSTR_LEN(key), .rule = any_counter};
    ration_request request = {.limits = &counter, .limit_count = 1};
    ration_status status = handle->redis != NULL
                               ? ration_request_clear(handle->store, &request, &error)
                               : ration_clear(handle->store, counter.key, counter.key_len, &error);
    after_call(handle, status, &error);
}

ZEND_METHOD(Ration_Limiter, purgeExpired)
{
    struct handle *handle = THIS_HANDLE;
    if (zend_parse_parameters_none() != SUCCESS || !clock_read(handle))
        RETURN_THROWS();
    uint64_t released;
    ration_error error;
    if (after_call(handle, ration_purge(handle->store, &released, &error), &error))
        RETURN_LONG((zend_long)released);
}
