/* Making Limits, and asking what they are. */
#include "errors.h"
#include "limits_object.h"
#include "policies.h"

static bool parse_rules(struct parsed_rules *parsed, zend_string *text)
{
    if (parsed->text != NULL) {
        if (zend_string_equals(parsed->text, text))
            return true;
        zend_string_release(parsed->text);
        parsed->text = NULL;
    }
    ration_error error;
    if (!check_no_nul("rule", text) ||
        !succeeded(ration_rules_parse(ZSTR_VAL(text), parsed->rules, &parsed->count, &error),
                   &error))
        return false;
    parsed->text = zend_string_copy(text);
    return true;
}

static bool add_rules(struct limits *limits, zend_string *key, zend_string *text)
{
    struct parsed_rules *parsed = &limits->limiter->last_rules;
    if (!parse_rules(parsed, text))
        return false;
    if (limits->request.limit_count + parsed->count > RATION_MAX_LIMITS) {
        throw_invalid("too many limits at once; the most is %d", RATION_MAX_LIMITS);
        return false;
    }
    for (size_t i = 0; i < parsed->count; i++)
        limits_add(limits, key, &parsed->rules[i]);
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
        if (!add_rules(limits, key, text))
            return;
    }
}

ZEND_METHOD(Ration_Limiter, limit)
{
    add_arguments(execute_data, limits_new(return_value, THIS_HANDLE));
}

ZEND_METHOD(Ration_Limits, and)
{
    const struct limits *these = THIS_LIMITS;
    if (these->request.policy != NULL) {
        throw_invalid("a policy takes no more limits; pass both to Limiter::takeAll()");
        RETURN_THROWS();
    }
    struct limits *limits = limits_new(return_value, these->limiter);
    for (size_t i = 0; i < these->request.limit_count; i++)
        limits_add(limits, these->keys[i], &these->listed[i].rule);
    add_arguments(execute_data, limits);
}

ZEND_METHOD(Ration_Limiter, policy)
{
    zend_string *name;
    zend_string *key;
    zend_string *tier = NULL;
    ZEND_PARSE_PARAMETERS_START(2, 3)
    Z_PARAM_STR(name)
    Z_PARAM_STR(key)
    Z_PARAM_OPTIONAL
    Z_PARAM_STR_OR_NULL(tier)
    ZEND_PARSE_PARAMETERS_END();

    const ration_policy *policy;
    ration_error error;
    if (!find_policy(THIS_HANDLE, name, &policy) || !check_no_nul("tier", tier) ||
        (tier != NULL &&
         !succeeded(ration_policy_tier(policy, ZSTR_VAL(tier), &policy, &error), &error)))
        RETURN_THROWS();
    limits_set_policy(limits_new(return_value, THIS_HANDLE), policy, key);
}

ZEND_METHOD(Ration_Limits, key)
{
    ZEND_PARSE_PARAMETERS_NONE();
    const ration_request *request = &THIS_LIMITS->request;
    if (request->policy != NULL)
        RETURN_STRINGL(request->key, request->key_len);
    RETURN_STR_COPY(THIS_LIMITS->keys[0]);
}

ZEND_METHOD(Ration_Limits, policy)
{
    ZEND_PARSE_PARAMETERS_NONE();
    const ration_policy *policy = THIS_LIMITS->request.policy;
    if (policy != NULL)
        RETURN_STRING(ration_policy_name(policy));
}

ZEND_METHOD(Ration_Limits, tier)
{
    ZEND_PARSE_PARAMETERS_NONE();
    const ration_policy *policy = THIS_LIMITS->request.policy;
    const char *name = policy != NULL ? ration_policy_tier_name(policy) : NULL;
    if (name != NULL)
        RETURN_STRING(name);
}

ZEND_METHOD(Ration_Limits, rules)
{
    ZEND_PARSE_PARAMETERS_NONE();
    array_init(return_value);
    const ration_rule *rule;
    char text[RATION_TEXT_SIZE];
    for (size_t i = 0; (rule = ration_request_rule(&THIS_LIMITS->request, i)) != NULL; i++)
        add_next_index_string(return_value, ration_rule_format(rule, text));
}
