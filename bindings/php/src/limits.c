/* Making Limits, and asking what they are. */
#include "classes.h"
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

/* More rules go into the same request if they can, so that a result lists them side by side. */
ZEND_METHOD(Ration_Limits, and)
{
    struct limits *these = THIS_LIMITS;
    struct limits *limits = limits_new(return_value, these->limiter);
    const zval *first = ZEND_CALL_ARG(execute_data, 1);
    if (ZEND_NUM_ARGS() > 0 && Z_TYPE_P(first) == IS_OBJECT && Z_OBJCE_P(first) == classes.limits) {
        if (zend_parse_parameters(ZEND_NUM_ARGS(), "z", &first) != SUCCESS)
            RETURN_THROWS();
        struct limits *more = limits_from(first, these->limiter);
        if (more != NULL && limits_join(limits, these))
            limits_join(limits, more);
    } else if (these->request.limit_count == 0) {
        zval more;
        add_arguments(execute_data, limits_new(&more, these->limiter));
        if (EG(exception) == NULL && limits_join(limits, these))
            limits_join(limits, limits_of(Z_OBJ(more)));
        zval_ptr_dtor(&more);
    } else {
        for (size_t i = 0; i < these->request.limit_count; i++)
            limits_add(limits, these->keys[i], &these->listed[i].rule);
        add_arguments(execute_data, limits);
    }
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

/* The library knows a key's stored form and its tier. */
static void describe(INTERNAL_FUNCTION_PARAMETERS, void write(zval *, const ration_group *))
{
    ZEND_PARSE_PARAMETERS_NONE();
    ration_group *group = limits_group(THIS_LIMITS);
    if (group != NULL)
        write(return_value, group);
    ration_group_free(group);
}

static void write_key(zval *return_value, const ration_group *group)
{
    RETURN_STRINGL(group->members[0]->key, group->members[0]->key_len);
}

static void write_policy(zval *return_value, const ration_group *group)
{
    if (group->members[0]->policy != NULL)
        RETURN_STRING(ration_policy_describe(group->members[0]->policy)->name);
}

static void write_tier(zval *return_value, const ration_group *group)
{
    if (group->members[0]->tier_source != RATION_TIER_NONE)
        RETURN_STRING(ration_policy_describe(group->members[0]->policy)->tier);
}

static void write_rules(zval *return_value, const ration_group *group)
{
    char text[RATION_TEXT_SIZE];
    array_init(return_value);
    for (size_t m = 0; m < group->count; m++) {
        for (size_t i = 0; i < group->members[m]->rule_count; i++)
            add_next_index_string(return_value,
                                  ration_rule_format(group->members[m]->rules[i], text));
    }
}

ZEND_METHOD(Ration_Limits, key)
{
    describe(INTERNAL_FUNCTION_PARAM_PASSTHRU, write_key);
}

ZEND_METHOD(Ration_Limits, policy)
{
    describe(INTERNAL_FUNCTION_PARAM_PASSTHRU, write_policy);
}

ZEND_METHOD(Ration_Limits, tier)
{
    describe(INTERNAL_FUNCTION_PARAM_PASSTHRU, write_tier);
}

ZEND_METHOD(Ration_Limits, rules)
{
    describe(INTERNAL_FUNCTION_PARAM_PASSTHRU, write_rules);
}
