/* Making Limits, and asking what they are. */
#include "action.h"

/* Reading a rule costs several times as much as a take, and a loop gives the same text each time.
 */
static const struct parsed_rules *parse_rules(const zend_string *text)
{
    struct parsed_rules *last = KEPT(last_rules);
    if (last->len != 0 && zend_string_equals_cstr(text, last->text, last->len))
        return last;
    last->len = 0;
    ration_error error;
    if (!succeeded(ration_rules_parse(c_string("rule", text), last->rules, &last->count, &error),
                   &error))
        return NULL;
    if (strlcpy(last->text, ZSTR_VAL(text), sizeof last->text) < sizeof last->text)
        last->len = ZSTR_LEN(text);
    return last;
}

/* Adds what the arguments (string $key, string $rule, string ...$moreRules) describe. */
static void add_arguments(zend_execute_data *execute_data, struct part *part)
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
        const struct parsed_rules *parsed = parse_rules(text);
        if (parsed == NULL)
            return;
        if (part->request.limit_count + parsed->count > RATION_MAX_LIMITS) {
            throw_invalid("too many limits at once; the most is %d", RATION_MAX_LIMITS);
            return;
        }
        for (size_t j = 0; j < parsed->count; j++)
            part_add_limit(part, key, &parsed->rules[j]);
    }
}

ZEND_METHOD(Ration_Limiter, limit)
{
    add_arguments(execute_data, handle_add_part(handle_derive(return_value, classes.limits, THIS)));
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

    const ration_policy *policy = find_policy(THIS, name);
    ration_error error;
    if (policy == NULL ||
        (tier != NULL &&
         !succeeded(ration_policy_tier(policy, c_string("tier", tier), &policy, &error), &error)))
        RETURN_THROWS();
    part_set_policy(handle_add_part(handle_derive(return_value, classes.limits, THIS)), policy,
                    key);
}

/* More rules go into the same request if they can, so that a result lists them side by side. */
ZEND_METHOD(Ration_Limits, and)
{
    const struct part *own = THIS->parts[0];
    struct handle *limits = handle_derive(return_value, classes.limits, THIS);
    const zval *first = ZEND_CALL_ARG(execute_data, 1);
    bool is_given_limits =
        ZEND_NUM_ARGS() > 0 && Z_TYPE_P(first) == IS_OBJECT && Z_OBJCE_P(first) == classes.limits;
    limits->is_joined = is_given_limits || THIS->is_joined || own->request.policy != NULL;
    if (!limits->is_joined) {
        struct part *part = handle_add_part(limits);
        for (size_t i = 0; i < own->request.limit_count; i++)
            part_add_limit(part, own->keys[i], &own->listed[i].rule);
        add_arguments(execute_data, part);
        return;
    }
    handle_add_parts(limits, THIS);
    if (!is_given_limits && has_room(limits))
        add_arguments(execute_data, handle_add_part(limits));
    else if (is_given_limits && zend_parse_parameters(ZEND_NUM_ARGS(), "z", &first) == SUCCESS)
        handle_add_parts(limits, limits_from(first, THIS));
}

/* The library knows a key's stored form and its tier. */
static ration_group *described(zend_execute_data *execute_data)
{
    return zend_parse_parameters_none() == SUCCESS ? group_of_parts(THIS) : NULL;
}

ZEND_METHOD(Ration_Limits, key)
{
    ration_group *group = described(execute_data);
    if (group != NULL)
        RETVAL_STRINGL(group->members[0]->key, group->members[0]->key_len);
    ration_group_free(group);
}

ZEND_METHOD(Ration_Limits, policy)
{
    ration_group *group = described(execute_data);
    if (group != NULL && group->members[0]->policy != NULL)
        RETVAL_STRING(ration_policy_describe(group->members[0]->policy)->name);
    ration_group_free(group);
}

ZEND_METHOD(Ration_Limits, tier)
{
    ration_group *group = described(execute_data);
    if (group != NULL && group->members[0]->tier_source != RATION_TIER_NONE)
        RETVAL_STRING(ration_policy_describe(group->members[0]->policy)->tier);
    ration_group_free(group);
}

ZEND_METHOD(Ration_Limits, rules)
{
    ration_group *group = described(execute_data);
    char text[RATION_TEXT_SIZE];
    array_init(return_value);
    for (size_t m = 0; group != NULL && m < group->count; m++) {
        for (size_t i = 0; i < group->members[m]->rule_count; i++)
            add_next_index_string(return_value,
                                  ration_rule_format(group->members[m]->rules[i], text));
    }
    ration_group_free(group);
}
