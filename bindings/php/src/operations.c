/* What Limits do: take, book, peek, and the ways of undoing a take. */
#include "clock.h"
#include "errors.h"
#include "limits_object.h"
#include "result.h"
#include "terms.h"
#include "wait.h"

typedef bool question(struct handle *, const ration_request *, ration_result *, ration_error *);

static bool book(struct handle *limiter, const ration_request *request, ration_result *result,
                 ration_error *error)
{
    return clock_read(limiter) &&
           succeeded(ration_request_book(limiter->store, request, result, error), error);
}

static bool peek(struct handle *limiter, const ration_request *request, ration_result *result,
                 ration_error *error)
{
    return clock_read(limiter) &&
           succeeded(ration_request_peek(limiter->store, request, result, error), error);
}

static void return_result(zval *return_value, question *ask, const struct limits *limits,
                          const struct terms *terms)
{
    ration_request request = limits->request;
    struct request_room room;
    ration_result result;
    ration_error error;
    if (!apply_terms(terms, &request, &room) || !ask(limits->limiter, &request, &result, &error))
        RETURN_THROWS();
    zend_object *object = request_result_new(&request, &result, &error);
    if (terms->headers)
        result_add_headers(object, handle_config(limits->limiter), &request, 1, &result);
    RETURN_OBJ(object);
}

static void take_or_book(INTERNAL_FUNCTION_PARAMETERS, question *ask)
{
    struct terms terms = DEFAULT_TERMS;
    terms.takes = true;
    ZEND_PARSE_PARAMETERS_START(0, TERMS_COUNT)
    Z_PARAM_OPTIONAL
    Z_PARAM_TERMS(terms)
    ZEND_PARSE_PARAMETERS_END();
    return_result(return_value, ask, THIS_LIMITS, &terms);
}

ZEND_METHOD(Ration_Limits, take)
{
    take_or_book(INTERNAL_FUNCTION_PARAM_PASSTHRU, take_one);
}

ZEND_METHOD(Ration_Limits, book)
{
    take_or_book(INTERNAL_FUNCTION_PARAM_PASSTHRU, book);
}

ZEND_METHOD(Ration_Limits, peek)
{
    struct terms terms = DEFAULT_TERMS;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|lh", &terms.cost, &terms.costs) == SUCCESS)
        return_result(return_value, peek, THIS_LIMITS, &terms);
}

typedef ration_status change(ration_store *, const ration_request *, bool *, ration_error *);

static void return_changed(zval *return_value, change *make, struct handle *limiter,
                           const ration_request *request)
{
    bool changed;
    ration_error error;
    if (clock_read(limiter) && succeeded(make(limiter->store, request, &changed, &error), &error))
        RETURN_BOOL(changed);
}

ZEND_METHOD(Ration_Limits, giveBack)
{
    struct terms terms = DEFAULT_TERMS;
    ration_request request = THIS_LIMITS->request;
    struct request_room room;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|lh", &terms.cost, &terms.costs) == SUCCESS &&
        apply_terms(&terms, &request, &room))
        return_changed(return_value, ration_request_give_back, THIS_LIMITS->limiter, &request);
}

static void use_receipt(INTERNAL_FUNCTION_PARAMETERS, change *make)
{
    zend_string *receipt;
    ration_request request = THIS_LIMITS->request;
    struct request_room room;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &receipt) == SUCCESS &&
        apply_receipt(receipt, &request, &room))
        return_changed(return_value, make, THIS_LIMITS->limiter, &request);
}

ZEND_METHOD(Ration_Limits, giveBackReceipt)
{
    use_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, ration_request_give_back);
}

ZEND_METHOD(Ration_Limits, release)
{
    use_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, ration_request_release);
}

ZEND_METHOD(Ration_Limits, extend)
{
    use_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, ration_request_extend);
}

ZEND_METHOD(Ration_Limits, settle)
{
    zend_string *receipt;
    struct terms terms = DEFAULT_TERMS;
    bool cost_is_null = true;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|l!h", &receipt, &terms.cost, &cost_is_null,
                              &terms.costs) != SUCCESS)
        RETURN_THROWS();
    bool names_units = terms.costs != NULL && zend_hash_num_elements(terms.costs) > 0;
    if (cost_is_null ? !names_units : terms.cost < 0) {
        throw_invalid("settle() needs the real cost, from 0 up, as $cost or $costs");
        RETURN_THROWS();
    }
    if (cost_is_null)
        terms.cost = RATION_UNCHANGED;
    ration_request request = THIS_LIMITS->request;
    struct request_room room;
    if (apply_terms(&terms, &request, &room) && apply_receipt(receipt, &request, &room))
        return_changed(return_value, ration_request_settle, THIS_LIMITS->limiter, &request);
}

ZEND_METHOD(Ration_Limits, clear)
{
    ZEND_PARSE_PARAMETERS_NONE();
    return_changed(return_value, ration_request_forget, THIS_LIMITS->limiter,
                   &THIS_LIMITS->request);
}

ZEND_METHOD(Ration_Limiter, forget)
{
    char *key;
    size_t key_len;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "s", &key, &key_len) == SUCCESS)
        return_changed(return_value, ration_request_forget, THIS_HANDLE,
                       &(ration_request){.key = key, .key_len = key_len});
}
