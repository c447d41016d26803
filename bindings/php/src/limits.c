/* Limits, and the methods of Limiter that make them. */
#include "classes.h"
#include "errors.h"
#include "handle.h"
#include "limits_object.h"
#include "result.h"

static struct limits *return_new_limits(zval *return_value, struct opened *store)
{
    object_init_ex(return_value, classes.limits);
    struct limits *limits = limits_of(Z_OBJ_P(return_value));
    limits_attach(limits, opened_hold(store));
    return limits;
}

static bool add_rule(struct limits *limits, zend_string *key, const zend_string *text)
{
    if (limits->request.limit_count == RATION_MAX_LIMITS) {
        throw_invalid("too many limits at once; the most is %d", RATION_MAX_LIMITS);
        return false;
    }
    ration_rule rule;
    ration_error error;
    if (!check_no_nul("rule", text) ||
        !succeeded(ration_rule_parse(ZSTR_VAL(text), &rule, &error), &error))
        return false;
    limits_add(limits, key, &rule);
    return true;
}

/* Adds what the arguments (string $key, string $rule, string ...$moreRules) describe. */
static void add_arguments(zend_execute_data *execute_data, struct limits *limits)
{
    zend_string *key;
    zval *rules;
    uint32_t count;
    ZEND_PARSE_PARAMETERS_START(2, -1)
    Z_PARAM_STR(key)
    Z_PARAM_VARIADIC('+', rules, count)
    ZEND_PARSE_PARAMETERS_END();

    for (uint32_t i = 0; i < count; i++) {
        zend_string *text;
        if (!zend_parse_arg_str(&rules[i], &text, false, i + 2)) {
            zend_wrong_parameter_type_error(i + 2, Z_EXPECTED_STRING, &rules[i]);
            return;
        }
        if (!add_rule(limits, key, text))
            return;
    }
}

ZEND_METHOD(Ration_Limiter, limit)
{
    add_arguments(execute_data, return_new_limits(return_value, THIS_HANDLE->opened_store));
}

ZEND_METHOD(Ration_Limits, and)
{
    const struct limits *these = THIS_LIMITS;
    if (these->request.policy != NULL) {
        throw_invalid("a policy takes no more limits; add the rule to its file");
        RETURN_THROWS();
    }
    struct limits *limits = return_new_limits(return_value, these->opened_store);
    for (size_t i = 0; i < these->request.limit_count; i++)
        limits_add(limits, these->keys[i], &these->listed[i].rule);
    add_arguments(execute_data, limits);
}

ZEND_METHOD(Ration_Limiter, policy)
{
    zend_string *name;
    zend_string *key;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "SS", &name, &key) != SUCCESS ||
        !check_no_nul("name", name))
        RETURN_THROWS();
    const struct handle *handle = THIS_HANDLE;
    if (handle->policy_file == NULL) {
        throw_invalid("this limiter has no policies; open it with Limiter::fromPolicyFile()");
        RETURN_THROWS();
    }
    const ration_policy *policy;
    ration_error error;
    if (!succeeded(
            ration_config_policy(handle->policy_file->config, ZSTR_VAL(name), &policy, &error),
            &error))
        RETURN_THROWS();
    limits_set_policy(return_new_limits(return_value, handle->opened_store), handle->policy_file,
                      policy, key);
}

typedef ration_status question(ration_store *, const ration_request *, ration_result *,
                               ration_error *);

static void return_answer(zval *return_value, question *ask, ration_store *store,
                          ration_request request)
{
    ration_result each[RATION_MAX_LIMITS];
    request.each = each;
    ration_result result;
    ration_error error;
    if (succeeded(ask(store, &request, &result, &error), &error))
        RETURN_OBJ(limiter_result_new(&result, &error, &request));
}

ZEND_METHOD(Ration_Limits, take)
{
    zend_long cost = 1;
    double wait_s = 0;
    bool wait_is_null = true;
    bool wants_receipt = false;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|ld!b", &cost, &wait_s, &wait_is_null,
                              &wants_receipt) != SUCCESS)
        RETURN_THROWS();
    ration_receipt receipt;
    ration_request request = THIS_LIMITS->request;
    request.cost = cost;
    request.receipt = wants_receipt ? &receipt : NULL;
    if (wait_is_null || check_seconds("wait", wait_s, 0, &request.wait_us))
        return_answer(return_value, ration_request_take, THIS_LIMITS->store, request);
}

ZEND_METHOD(Ration_Limits, peek)
{
    zend_long cost = 1;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|l", &cost) != SUCCESS)
        RETURN_THROWS();
    ration_request request = THIS_LIMITS->request;
    request.cost = cost;
    return_answer(return_value, ration_request_peek, THIS_LIMITS->store, request);
}

static void return_refunded(zval *return_value, const struct limits *limits, int64_t cost,
                            ration_receipt *receipt)
{
    ration_request request = limits->request;
    request.cost = cost;
    request.receipt = receipt;
    bool refunded;
    ration_error error;
    if (succeeded(ration_request_give_back(limits->store, &request, &refunded, &error), &error))
        RETURN_BOOL(refunded);
}

ZEND_METHOD(Ration_Limits, giveBack)
{
    zend_long cost = 1;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|l", &cost) != SUCCESS)
        RETURN_THROWS();
    return_refunded(return_value, THIS_LIMITS, cost, NULL);
}

ZEND_METHOD(Ration_Limits, giveBackReceipt)
{
    zend_string *text;
    ration_receipt receipt;
    ration_error error;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &text) != SUCCESS ||
        !check_no_nul("receipt", text) ||
        !succeeded(ration_receipt_parse(ZSTR_VAL(text), &receipt, &error), &error))
        RETURN_THROWS();
    return_refunded(return_value, THIS_LIMITS, 1, &receipt);
}

ZEND_METHOD(Ration_Limits, clear)
{
    ZEND_PARSE_PARAMETERS_NONE();
    ration_error error;
    succeeded(ration_request_clear(THIS_LIMITS->store, &THIS_LIMITS->request, &error), &error);
}
