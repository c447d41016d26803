#include "result.h"

#include "classes.h"

/* The properties, in the order of the stub. They are written in place, since looking each up by
 * name would cost more than the take. */
enum property {
    ACCEPTED,
    USED,
    RESET_IN,
    RATE_LIMIT_RESULT_END,
    LIMIT = RATE_LIMIT_RESULT_END,
    REMAINING,
    RETRY_AFTER,
    RESET_IN_MS,
    RETRY_AFTER_MS,
    WAITED_MS,
    DEGRADED,
    ERROR_MESSAGE,
    SHADOW_REFUSED,
    RECEIPT,
    BINDING,
    LIMITS,
    MORE_IN_MS,
    DELAY_MS,
    BLOCKED,
    PENALIZED,
    DENIED,
    HEADERS
};

/* For a result of numbers alone, which has no need to release its properties one by one. */
static zend_object_handlers plain_handlers;

static void plain_free(zend_object *object)
{
    if (object->properties != NULL || (GC_FLAGS(object) & IS_OBJ_WEAKLY_REFERENCED))
        zend_object_std_dtor(object);
}

void results_start(void)
{
    plain_handlers = std_object_handlers;
    plain_handlers.free_obj = plain_free;
}

/* Most durations in a result are zero. */
static inline int64_t rounded(int64_t round_up(int64_t), int64_t duration_us)
{
    return duration_us == 0 ? 0 : round_up(duration_us);
}

/* zend_objects_new() leaves the properties as raw memory, so each must be set through this. */
static inline zval *fresh(zend_object *object, enum property property)
{
    zval *value = OBJ_PROP_NUM(object, property);
    Z_PROP_FLAG_P(value) = 0;
    return value;
}

/* A property that is about to hold a string or an array. */
static zval *counted(zend_object *object, enum property property)
{
    object->handlers = &std_object_handlers;
    return OBJ_PROP_NUM(object, property);
}

static inline zend_object *result_new(zend_class_entry *class, const ration_result *result)
{
    zend_object *object = zend_objects_new(class);
    object->handlers = &plain_handlers;
    ZVAL_BOOL(fresh(object, ACCEPTED), result->accepted);
    ZVAL_LONG(fresh(object, USED), result->used);
    ZVAL_LONG(fresh(object, RESET_IN), ration_seconds(result->reset_in_us));
    return object;
}

zend_object *rate_limit_result_new(const ration_result *result)
{
    return result_new(classes.rate_limit_result, result);
}

static zend_object *figures_new(const ration_result *result)
{
    zend_object *object = result_new(classes.limiter_result, result);
    ZVAL_LONG(fresh(object, LIMIT), result->limit);
    ZVAL_LONG(fresh(object, REMAINING), result->remaining);
    ZVAL_LONG(fresh(object, RETRY_AFTER), rounded(ration_seconds, result->retry_after_us));
    ZVAL_LONG(fresh(object, RESET_IN_MS), ration_milliseconds(result->reset_in_us));
    ZVAL_LONG(fresh(object, RETRY_AFTER_MS), rounded(ration_milliseconds, result->retry_after_us));
    ZVAL_LONG(fresh(object, WAITED_MS), rounded(ration_milliseconds, result->waited_us));
    ZVAL_BOOL(fresh(object, DEGRADED), result->degraded);
    ZVAL_NULL(fresh(object, ERROR_MESSAGE));
    ZVAL_BOOL(fresh(object, SHADOW_REFUSED), result->shadow_refused);
    ZVAL_NULL(fresh(object, RECEIPT));
    ZVAL_LONG(fresh(object, BINDING), result->binding);
    ZVAL_EMPTY_ARRAY(fresh(object, LIMITS));
    ZVAL_LONG(fresh(object, MORE_IN_MS), ration_milliseconds(result->more_in_us));
    ZVAL_LONG(fresh(object, DELAY_MS), rounded(ration_milliseconds, result->delay_us));
    ZVAL_BOOL(fresh(object, BLOCKED), result->blocked);
    ZVAL_BOOL(fresh(object, PENALIZED), result->penalized);
    ZVAL_BOOL(fresh(object, DENIED), result->denied);
    ZVAL_EMPTY_ARRAY(fresh(object, HEADERS));
    return object;
}

zend_object *limiter_result_new(const ration_result *result, const ration_error *error)
{
    zend_object *object = figures_new(result);
    if (result->degraded)
        ZVAL_STRING(counted(object, ERROR_MESSAGE), error->message);
    return object;
}

zend_object *request_result_new(const ration_request *request, const ration_result *result,
                                const ration_error *error)
{
    zend_object *object = limiter_result_new(result, error);
    char text[RATION_TEXT_SIZE];
    if (request->receipt != NULL)
        ZVAL_STRING(counted(object, RECEIPT), ration_receipt_format(request->receipt, text));
    size_t count = ration_request_rule_count(request);
    if (count > 1) {
        zval *limits = counted(object, LIMITS);
        array_init_size(limits, (uint32_t)count);
        for (size_t i = 0; i < count; i++)
            add_next_index_object(limits, figures_new(&request->each[i]));
    }
    return object;
}

zend_object *group_result_new(const ration_result *result, const ration_error *error,
                              HashTable *member_results)
{
    zend_object *object = limiter_result_new(result, error);
    ZVAL_LONG(OBJ_PROP_NUM(object, BINDING), result->binding_request);
    ZVAL_ARR(counted(object, LIMITS), member_results);
    return object;
}

static void add_header(void *headers, const char *name, const char *value)
{
    add_assoc_string(headers, name, value);
}

void result_add_headers(zend_object *object, const ration_config *config,
                        const ration_request *requests, size_t count, const ration_result *result)
{
    ration_headers style =
        config != NULL ? ration_config_server(config)->headers : RATION_HEADERS_IETF_11;
    zval *headers = counted(object, HEADERS);
    array_init(headers);
    ration_response_headers(style, requests, count, result, add_header, headers);
}

ZEND_METHOD(Ration_RateLimitResult, __construct)
{
    bool accepted;
    zend_long used;
    zend_long reset_in_s;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "bll", &accepted, &used, &reset_in_s) != SUCCESS)
        RETURN_THROWS();
    zend_object *object = Z_OBJ_P(ZEND_THIS);
    zend_update_property_bool(classes.rate_limit_result, object, ZEND_STRL("accepted"), accepted);
    if (EG(exception) != NULL)
        RETURN_THROWS();
    zend_update_property_long(classes.rate_limit_result, object, ZEND_STRL("used"), used);
    zend_update_property_long(classes.rate_limit_result, object, ZEND_STRL("resetIn"), reset_in_s);
}

ZEND_METHOD(Ration_LimiterResult, __construct)
{
    zend_throw_error(NULL, "only a Ration\\Limiter makes a %s",
                     ZSTR_VAL(Z_OBJCE_P(ZEND_THIS)->name));
}
