/* The methods that the three limiters share. The stub makes the others aliases of these. */
#include "clock.h"
#include "phpredis.h"
#include "result.h"

/* A Limiter keeps a count for each length of window. The other two keep one for the key. */
ZEND_METHOD(Ration_Limiter, take)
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
    ZEND_PARSE_PARAMETERS_END();

    bool is_limiter = Z_OBJCE_P(ZEND_THIS) == classes.limiter;
    ration_rule rule = {.algorithm = renew ? RATION_RENEW : RATION_FIXED,
                        .flags = is_limiter ? 0 : RATION_COUNTER};
    rule.limit = from_one_to(RATION_MAX_COUNT, "limit", limit);
    rule.period_us =
        from_one_to(RATION_MAX_DURATION / RATION_SECOND, "windowSeconds", window_s) * RATION_SECOND;
    if (!is_ready(THIS))
        RETURN_THROWS();
    ration_result result;
    ration_error error;
    ration_status status =
        ration_take(store_of(THIS), ZSTR_VAL(key), ZSTR_LEN(key), &rule, 1, &result, &error);
    if (phpredis_succeeded(THIS, status, &error))
        RETURN_OBJ(is_limiter ? limiter_result_new(&result, &error)
                              : rate_limit_result_new(&result));
}

/* Changes (string $key) under all its rules, and returns whether there was anything to change. */
static bool change_key(zend_execute_data *execute_data, ration_operation operation)
{
    ration_request request = {0};
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "s", &request.key, &request.key_len) != SUCCESS ||
        !is_ready(THIS))
        return false;
    /* On Redis, a key's bare name is only touched for a rule that is a counter. */
    ration_limit counter = {
        request.key, request.key_len, {RATION_MAX_COUNT, RATION_SECOND, .flags = RATION_COUNTER}};
    if (!Z_ISUNDEF(THIS->redis))
        request = (ration_request){.limits = &counter, .limit_count = 1};
    ration_group *group;
    ration_error error;
    if (!succeeded(ration_group_new(store_of(THIS), &request, 1, &group, &error), &error))
        return false;
    ration_status status = ration_group_run(group, &(ration_action){.operation = operation});
    /* What follows does not return after a fatal error, so the group is freed first. */
    ration_group outcome = *group;
    ration_group_free(group);
    return phpredis_succeeded(THIS, status, &outcome.error) && outcome.done;
}

ZEND_METHOD(Ration_Limiter, giveBack)
{
    change_key(execute_data, RATION_GIVE_BACK);
}

ZEND_METHOD(Ration_Limiter, clear)
{
    change_key(execute_data, RATION_CLEAR);
}

ZEND_METHOD(Ration_Limiter, forget)
{
    RETURN_BOOL(change_key(execute_data, RATION_CLEAR));
}
