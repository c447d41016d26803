/* What Limits do: each method runs one action on a group that lives for the call. */
#include "operations.h"

#include "clock.h"
#include "errors.h"
#include "headers.h"
#include "result.h"

/* Making a group costs as much as a take. One request needs none, unless it has a tier to find or a
 * lease. Returns false if a group has to answer, which also explains any mistake. */
static bool return_plain_take(zval *return_value, const struct limits *limits,
                              const struct terms *terms)
{
    ration_request request = limits->request;
    const ration_policy_info *policy =
        request.policy != NULL ? ration_policy_describe(request.policy) : NULL;
    bool waits = terms->wait_is_null ? request.wait_us != 0 : terms->wait_s != 0;
    if (waits || terms->receipt || terms->force || terms->headers || limits->joined != NULL ||
        (terms->costs != NULL && zend_hash_num_elements(terms->costs) != 0) ||
        (policy != NULL &&
         (policy->needs != 0 || (policy->tier_count != 0 && policy->tier == NULL))))
        return false;
    if (!clock_read(limits->limiter))
        return true;
    ration_result result;
    ration_result each[RATION_MAX_LIMITS];
    ration_error error;
    request.cost = terms->cost;
    request.wait_us = 0;
    request.each = each;
    ration_status status = ration_request_book(limits->limiter->store, &request, &result, &error);
    if (status == RATION_INVALID)
        return false;
    if (succeeded(status, &error))
        RETVAL_OBJ(request_result_new(
            &result, each, policy != NULL ? policy->rule_count : request.limit_count, &error));
    return true;
}

zend_object *limits_result_new(const struct limits *limits, ration_group *group,
                               const struct terms *terms, bool is_take)
{
    zend_object *result = group_result_new(group, limits->joined != NULL,
                                           is_take && (terms->receipt || group->lease_us != 0));
    if (terms->headers)
        result_add_headers(result, handle_config(limits->limiter), group);
    return result;
}

void return_take(zval *return_value, struct limits *limits, ration_operation operation,
                 const struct terms *terms)
{
    if (operation != RATION_PEEK && return_plain_take(return_value, limits, terms))
        return;
    ration_group *group = limits_group(limits);
    if (group != NULL &&
        run_terms(limits->limiter, group, (ration_action){.operation = operation}, terms))
        RETVAL_OBJ(limits_result_new(limits, group, terms, operation != RATION_PEEK));
    ration_group_free(group);
}

static void take_or_book(INTERNAL_FUNCTION_PARAMETERS, ration_operation operation)
{
    struct terms terms = DEFAULT_TERMS;
    terms.receipt = operation == RATION_BOOK;
    ZEND_PARSE_PARAMETERS_START(0, TERMS_COUNT)
    Z_PARAM_OPTIONAL
    Z_PARAM_TERMS(terms)
    ZEND_PARSE_PARAMETERS_END();
    return_take(return_value, THIS_LIMITS, operation, &terms);
}

ZEND_METHOD(Ration_Limits, take)
{
    take_or_book(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_TAKE);
}

ZEND_METHOD(Ration_Limits, book)
{
    take_or_book(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_BOOK);
}

ZEND_METHOD(Ration_Limits, peek)
{
    struct terms terms = DEFAULT_TERMS;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|lh", &terms.cost, &terms.costs) == SUCCESS)
        return_take(return_value, THIS_LIMITS, RATION_PEEK, &terms);
}

/* Returns the seconds of a block, and of any other change whether it was done. */
static void return_change(zval *return_value, struct limits *limits, ration_action action,
                          const struct terms *terms)
{
    ration_group *group = limits_group(limits);
    if (group != NULL && run_terms(limits->limiter, group, action, terms)) {
        if (action.operation == RATION_BLOCK || action.operation == RATION_OBSERVE)
            RETVAL_LONG(ration_seconds(group->ends_in_us));
        else
            RETVAL_BOOL(group->done);
    }
    ration_group_free(group);
}

ZEND_METHOD(Ration_Limits, giveBack)
{
    struct terms terms = DEFAULT_TERMS;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|lh", &terms.cost, &terms.costs) == SUCCESS)
        return_change(return_value, THIS_LIMITS, (ration_action){.operation = RATION_GIVE_BACK},
                      &terms);
}

static void use_receipt(INTERNAL_FUNCTION_PARAMETERS, ration_operation operation)
{
    zend_string *receipt;
    struct terms terms = NO_TERMS;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), operation == RATION_SETTLE ? "S|l!h" : "S", &receipt,
                              &terms.cost, &terms.cost_is_null, &terms.costs) == SUCCESS &&
        check_no_nul("receipt", receipt))
        return_change(return_value, THIS_LIMITS,
                      (ration_action){operation, .receipt = ZSTR_VAL(receipt)}, &terms);
}

ZEND_METHOD(Ration_Limits, giveBackReceipt)
{
    use_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_GIVE_BACK);
}

ZEND_METHOD(Ration_Limits, settle)
{
    use_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_SETTLE);
}

ZEND_METHOD(Ration_Limits, release)
{
    use_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_RELEASE);
}

ZEND_METHOD(Ration_Limits, extend)
{
    use_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_EXTEND);
}

ZEND_METHOD(Ration_Limits, clear)
{
    ZEND_PARSE_PARAMETERS_NONE();
    return_change(return_value, THIS_LIMITS, (ration_action){.operation = RATION_CLEAR}, &NO_TERMS);
}

ZEND_METHOD(Ration_Limits, block)
{
    double seconds;
    ration_action action = {.operation = RATION_BLOCK};
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "d", &seconds) == SUCCESS &&
        check_seconds("seconds", seconds, RATION_MILLISECOND, &action.duration_us))
        return_change(return_value, THIS_LIMITS, action, &NO_TERMS);
}

ZEND_METHOD(Ration_Limits, unblock)
{
    ZEND_PARSE_PARAMETERS_NONE();
    return_change(return_value, THIS_LIMITS, (ration_action){.operation = RATION_UNBLOCK},
                  &NO_TERMS);
}

ZEND_METHOD(Ration_Limits, observe)
{
    zend_long status;
    HashTable *headers;
    struct header_list list = {0};
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "lh", &status, &headers) == SUCCESS &&
        check_range("status", status, MAX_HTTP_STATUS) && header_list_read_response(&list, headers))
        return_change(return_value, THIS_LIMITS,
                      (ration_action){RATION_OBSERVE, .http_status = (int)status,
                                      .headers = list.headers, .header_count = list.count},
                      &NO_TERMS);
    header_list_free(&list);
}

ZEND_METHOD(Ration_Limiter, forget)
{
    zend_string *key;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &key) != SUCCESS)
        RETURN_THROWS();
    struct limits limits = {.limiter = THIS_HANDLE,
                            .request = {.key = ZSTR_VAL(key), .key_len = ZSTR_LEN(key)}};
    return_change(return_value, &limits, (ration_action){.operation = RATION_CLEAR}, &NO_TERMS);
}
