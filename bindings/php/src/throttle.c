/* Throttle: one sliding log, for pacing calls to something else. */
#include "errors.h"
#include "operations.h"
#include "result.h"

/* The keys are promised, since other programs share them. The two forms differ in the mark after
 * the word, so that no name can reach an unnamed budget. */
#define NAMED_PREFIX "throttle:"
#define UNNAMED_FORMAT "throttle/%" PRId64 "/%" PRId64 "us"

#define MAX_NAME_LEN (RATION_MAX_KEY_LEN - strlen(NAMED_PREFIX))

static bool check_name(const zend_string *name)
{
    if (name == NULL || (ZSTR_LEN(name) > 0 && ZSTR_LEN(name) <= MAX_NAME_LEN))
        return true;
    throw_invalid("$name must be null or 1 to %zu bytes long, not %zu", MAX_NAME_LEN,
                  ZSTR_LEN(name));
    return false;
}

static zend_string *key_new(const zend_string *name, const ration_rule *rule)
{
    if (name == NULL)
        return zend_strpprintf(0, UNNAMED_FORMAT, rule->limit, rule->period_us);
    return zend_string_concat2(ZEND_STRL(NAMED_PREFIX), ZSTR_VAL(name), ZSTR_LEN(name));
}

ZEND_METHOD(Ration_Throttle, __construct)
{
    zend_long limit;
    double period_s;
    double timeout_s;
    zend_string *name = NULL;
    zend_string *url = NULL;
    struct limits *limits = THIS_LIMITS;
    ration_rule rule = {.algorithm = RATION_SLIDING};
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "ldd|S!S!", &limit, &period_s, &timeout_s, &name,
                              &url) != SUCCESS ||
        !check_first_construction(&limits->object, limits->limiter != NULL) ||
        !check_range("limitForPeriod", limit, RATION_MAX_COUNT) ||
        !check_seconds("limitRefreshPeriod", period_s, RATION_MILLISECOND, &rule.period_us) ||
        !check_seconds("timeoutDuration", timeout_s, 0, &limits->request.wait_us) ||
        !check_name(name) || !check_no_nul("store", url))
        RETURN_THROWS();
    struct opened *store = cache_store(&(struct store_name){.url = text_or_null(url)});
    if (store == NULL)
        RETURN_THROWS();
    zval limiter;
    limits->limiter = limiter_new(&limiter);
    handle_attach(limits->limiter, store);
    rule.limit = limit;
    zend_string *key = key_new(name, &rule);
    limits_add(limits, key, &rule);
    zend_string_release(key);
}

static void return_accepted(zval *return_value, struct limits *limits, struct terms terms)
{
    if (limits->limiter == NULL) {
        throw_invalid("this Ration\\Throttle has not been constructed");
        RETURN_THROWS();
    }
    zval result;
    ZVAL_NULL(&result);
    return_take(&result, limits, RATION_TAKE, &terms);
    RETVAL_BOOL(Z_TYPE(result) == IS_OBJECT && result_is_accepted(Z_OBJ(result)));
    zval_ptr_dtor(&result);
}

ZEND_METHOD(Ration_Throttle, allowRequest)
{
    ZEND_PARSE_PARAMETERS_NONE();
    return_accepted(return_value, THIS_LIMITS, (struct terms){.cost = 1, .wait_s = 0});
}

ZEND_METHOD(Ration_Throttle, waitForRequest)
{
    ZEND_PARSE_PARAMETERS_NONE();
    return_accepted(return_value, THIS_LIMITS, DEFAULT_TERMS);
}
