/* Throttle: one sliding log, for pacing calls to something else. */
#include "action.h"
#include "result.h"

/* The keys are promised, since other programs share them. The two forms differ in the mark after
 * the word, so that no name can reach an unnamed budget. */
#define NAMED_PREFIX "throttle:"
#define UNNAMED_FORMAT "throttle/%" PRId64 "/%" PRId64 "us"

#define MAX_NAME_LEN (RATION_MAX_KEY_LEN - strlen(NAMED_PREFIX))

ZEND_METHOD(Ration_Throttle, __construct)
{
    zend_long limit;
    double period_s;
    double timeout_s;
    char *name = NULL;
    size_t len = 0;
    zend_string *store = NULL;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "ldd|s!S!", &limit, &period_s, &timeout_s, &name,
                              &len, &store) != SUCCESS ||
        is_constructed(THIS))
        RETURN_THROWS();
    ration_rule rule = {.algorithm = RATION_SLIDING};
    rule.limit = from_one_to(RATION_MAX_COUNT, "limitForPeriod", limit);
    rule.period_us = microseconds("limitRefreshPeriod", period_s, RATION_MILLISECOND);
    int64_t wait_us = microseconds("timeoutDuration", timeout_s, 0);
    if (name != NULL && (len == 0 || len > MAX_NAME_LEN))
        throw_invalid("$name must be null or 1 to %zu bytes long, not %zu", MAX_NAME_LEN, len);
    const char *url = c_string("store", store);
    if (EG(exception) != NULL)
        RETURN_THROWS();

    THIS->opened = cached_store(url, NULL, NULL);
    struct part *part = handle_add_part(THIS);
    zend_string *key = name != NULL
                           ? zend_string_concat2(ZEND_STRL(NAMED_PREFIX), name, len)
                           : zend_strpprintf(0, UNNAMED_FORMAT, rule.limit, rule.period_us);
    part_add_limit(part, key, &rule);
    part->request.wait_us = wait_us;
    zend_string_release(key);
}

static void return_accepted(INTERNAL_FUNCTION_PARAMETERS, bool waits)
{
    ZEND_PARSE_PARAMETERS_NONE();
    zval result;
    ZVAL_NULL(&result);
    return_take(&result, THIS, RATION_TAKE, &(struct terms){.cost = 1, .wait_is_null = waits});
    RETVAL_BOOL(Z_TYPE(result) == IS_OBJECT && result_is_accepted(Z_OBJ(result)));
    zval_ptr_dtor(&result);
}

ZEND_METHOD(Ration_Throttle, allowRequest)
{
    return_accepted(INTERNAL_FUNCTION_PARAM_PASSTHRU, false);
}

ZEND_METHOD(Ration_Throttle, waitForRequest)
{
    return_accepted(INTERNAL_FUNCTION_PARAM_PASSTHRU, true);
}
