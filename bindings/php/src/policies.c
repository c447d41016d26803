/* Policies that are made in code, and checking any. */
#include "handle.h"

#include <zend_smart_str.h>

/* Writes a value as a policy file would have it. Returns false for a type that has no such form. */
static bool write_item(smart_str *out, const zval *value)
{
    ZVAL_DEREF(value);
    if (Z_TYPE_P(value) == IS_STRING && !zend_str_has_nul_byte(Z_STR_P(value)))
        smart_str_append(out, Z_STR_P(value));
    else if (Z_TYPE_P(value) == IS_LONG)
        smart_str_append_long(out, Z_LVAL_P(value));
    else if (Z_TYPE_P(value) == IS_TRUE || Z_TYPE_P(value) == IS_FALSE)
        smart_str_appends(out, Z_TYPE_P(value) == IS_TRUE ? "true" : "false");
    else
        return false;
    return true;
}

static bool write_value(smart_str *out, const zval *value)
{
    ZVAL_DEREF(value);
    if (Z_TYPE_P(value) != IS_ARRAY || !zend_array_is_list(Z_ARR_P(value)))
        return write_item(out, value);
    uint32_t count = zend_hash_num_elements(Z_ARR_P(value));
    if (count == 0)
        smart_str_appends(out, "none");
    for (uint32_t i = 0; i < count; i++) {
        smart_str_appends(out, i > 0 ? ", " : "");
        if (!write_item(out, zend_hash_index_find(Z_ARR_P(value), i)))
            return false;
    }
    return true;
}

struct settings {
    ration_setting *list;
    size_t count;
    zval texts; /* an array that owns what was written for the list */
};

static const char *keep_text(struct settings *settings, zend_string *text)
{
    add_next_index_str(&settings->texts, text);
    return ZSTR_VAL(text);
}

static void add_section(struct settings *out, const char *section, HashTable *given)
{
    char shown[2][RATION_TEXT_SIZE];
    ration_escape(section, strlen(section), shown[0], sizeof *shown);
    out->list =
        safe_erealloc(out->list, out->count + zend_hash_num_elements(given), sizeof *out->list, 0);
    const zend_string *name;
    const zval *value;
    ZEND_HASH_FOREACH_STR_KEY_VAL(given, name, value)
    {
        if (name == NULL || zend_str_has_nul_byte(name)) {
            throw_invalid("[%s]: every setting needs a name, as in ['limits' => '100/min']",
                          shown[0]);
            return;
        }
        smart_str text = {0};
        if (!write_value(&text, value))
            throw_invalid("[%s]: %s must be a string without NUL, an int, a bool or a list of them",
                          shown[0],
                          ration_escape(ZSTR_VAL(name), ZSTR_LEN(name), shown[1], sizeof *shown));
        out->list[out->count++] =
            (ration_setting){section, ZSTR_VAL(name), keep_text(out, smart_str_extract(&text))};
    }
    ZEND_HASH_FOREACH_END();
}

ZEND_METHOD(Ration_Limiter, withPolicies)
{
    HashTable *policies;
    HashTable *server = NULL;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "h|h", &policies, &server) != SUCCESS)
        RETURN_THROWS();
    struct settings settings = {0};
    array_init(&settings.texts);
    if (server != NULL)
        add_section(&settings, "server", server);
    zend_ulong number; /* what PHP makes of a name such as "404" */
    const zend_string *name;
    const zval *given;
    ZEND_HASH_FOREACH_KEY_VAL(policies, number, name, given)
    {
        ZVAL_DEREF(given);
        const char *section = keep_text(
            &settings, name != NULL ? zend_strpprintf(0, "policy %s", c_string("policies", name))
                                    : zend_strpprintf(0, "policy " ZEND_LONG_FMT, number));
        if (Z_TYPE_P(given) == IS_ARRAY && zend_hash_num_elements(Z_ARR_P(given)) > 0)
            add_section(&settings, section, Z_ARR_P(given));
        else
            throw_invalid("every policy needs settings, as in ['api' => ['limits' => '100/min']]");
    }
    ZEND_HASH_FOREACH_END();

    struct handle *limiter = handle_derive(return_value, classes.limiter, THIS);
    opened_release(limiter->policies);
    limiter->policies = opened_new();
    ration_error error;
    if (EG(exception) == NULL)
        succeeded(
            ration_config_make(settings.list, settings.count, &limiter->policies->config, &error),
            &error);
    efree(settings.list);
    zval_ptr_dtor(&settings.texts);
}

static void add_warning(void *warnings, const char *message)
{
    add_next_index_string(warnings, message);
}

ZEND_METHOD(Ration_Limiter, checkPolicies)
{
    ZEND_PARSE_PARAMETERS_NONE();
    array_init(return_value);
    ration_error error;
    if (required_config(THIS) != NULL)
        succeeded(ration_config_check(config_of(THIS), add_warning, return_value, &error), &error);
}
