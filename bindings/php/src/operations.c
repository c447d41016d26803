/* What Limits and a Hold do: each method is one action. */
#include "action.h"

static void take_or_book(INTERNAL_FUNCTION_PARAMETERS, ration_operation operation)
{
    struct terms terms = DEFAULT_TERMS;
    terms.receipt = operation == RATION_BOOK;
    ZEND_PARSE_PARAMETERS_START(0, TERMS_COUNT)
    Z_PARAM_OPTIONAL
    Z_PARAM_TERMS(terms)
    ZEND_PARSE_PARAMETERS_END();
    return_take(return_value, THIS, operation, &terms);
}

ZEND_METHOD(Ration_Limits, take)
{
    take_or_book(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_TAKE);
}

ZEND_METHOD(Ration_Limits, book)
{
    take_or_book(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_BOOK);
}

/* (int $cost = 1, array $costs = []) */
static void with_costs(INTERNAL_FUNCTION_PARAMETERS, ration_operation operation)
{
    struct terms terms = DEFAULT_TERMS;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|lh", &terms.cost, &terms.costs) == SUCCESS)
        return_action(return_value, THIS, (ration_action){.operation = operation}, &terms);
}

ZEND_METHOD(Ration_Limits, peek)
{
    with_costs(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_PEEK);
}

ZEND_METHOD(Ration_Limits, giveBack)
{
    with_costs(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_GIVE_BACK);
}

/* (string $receipt), and to settle also (?int $cost = null, array $costs = []) */
static void with_receipt(INTERNAL_FUNCTION_PARAMETERS, ration_operation operation)
{
    zend_string *receipt;
    struct terms terms = NO_TERMS;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), operation == RATION_SETTLE ? "S|l!h" : "S", &receipt,
                              &terms.cost, &terms.cost_is_null, &terms.costs) == SUCCESS)
        return_action(return_value, THIS,
                      (ration_action){operation, .receipt = c_string("receipt", receipt)}, &terms);
}

ZEND_METHOD(Ration_Limits, giveBackReceipt)
{
    with_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_GIVE_BACK);
}

ZEND_METHOD(Ration_Limits, settle)
{
    with_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_SETTLE);
}

ZEND_METHOD(Ration_Limits, release)
{
    with_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_RELEASE);
}

ZEND_METHOD(Ration_Limits, extend)
{
    with_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_EXTEND);
}

/* No parameters, but to settle or to charge (?int $cost = null, array $costs = []) */
static void without_receipt(INTERNAL_FUNCTION_PARAMETERS, ration_operation operation)
{
    struct terms terms = NO_TERMS;
    bool has_costs = operation == RATION_SETTLE || operation == RATION_CHARGE;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), has_costs ? "|l!h" : "", &terms.cost,
                              &terms.cost_is_null, &terms.costs) == SUCCESS)
        return_action(return_value, THIS, (ration_action){.operation = operation}, &terms);
}

ZEND_METHOD(Ration_Limits, clear)
{
    without_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_CLEAR);
}

ZEND_METHOD(Ration_Limits, unblock)
{
    without_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_UNBLOCK);
}

ZEND_METHOD(Ration_Hold, settle)
{
    without_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_SETTLE);
}

ZEND_METHOD(Ration_Hold, charge)
{
    without_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_CHARGE);
}

ZEND_METHOD(Ration_Hold, extend)
{
    without_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_EXTEND);
}

ZEND_METHOD(Ration_Hold, giveBack)
{
    without_receipt(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_GIVE_BACK);
}

ZEND_METHOD(Ration_Limits, block)
{
    double seconds;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "d", &seconds) != SUCCESS)
        RETURN_THROWS();
    int64_t duration_us = microseconds("seconds", seconds, RATION_MILLISECOND);
    return_action(return_value, THIS, (ration_action){RATION_BLOCK, .duration_us = duration_us},
                  &NO_TERMS);
}

ZEND_METHOD(Ration_Hold, finish)
{
    zend_long status = 0;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|l", &status) != SUCCESS)
        RETURN_THROWS();
    int checked = status != 0 ? (int)from_one_to(MAX_HTTP_STATUS, "status", status) : 0;
    return_action(return_value, THIS, (ration_action){RATION_FINISH, .http_status = checked},
                  &NO_TERMS);
}
