#include "policies.h"

#include "clock.h"
#include "errors.h"

#include <zend_smart_str.h>

const ration_config *required_config(const struct handle *handle)
{
    if (handle->policies == NULL)
        throw_invalid("this limiter has no policies; "
                      "use Limiter::fromPolicyFile() or withPolicies()");
    return handle_config(handle);
}

bool find_policy(const struct handle *handle, const zend_string *name, const ration_policy **policy)
{
    *policy = NULL;
    if (name == NULL)
        return true;
    const ration_config *config = required_config(handle);
    ration_error error;
    return config != NULL && check_no_nul("name", name) &&
           succeeded(ration_config_policy(config, ZSTR_VAL(name), policy, &error), &error);
}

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
    if (Z_TYPE_P(value) != IS_ARRAY)
        return write_item(out, value);
    if (!zend_array_is_list(Z_ARR_P(value)))
        return false;
    if (zend_hash_num_elements(Z_ARR_P(value)) == 0)
        smart_str_appends(out, "none");
    const char *separator = "";
    const zval *item;
    ZEND_HASH_FOREACH_VAL(Z_ARR_P(value), item)
    {
        smart_str_appends(out, separator);
        separator = ", ";
        if (!write_item(out, item))
            return false;
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

/* For each setting in turn its section, name and value, each ended by a NUL. */
struct settings_text {
    smart_str text;
    size_t count;
};

static bool add_section(struct settings_text *out, const char *section, HashTable *settings)
{
    char shown[2][RATION_TEXT_SIZE];
    zend_string *name;
    const zval *value;
    ZEND_HASH_FOREACH_STR_KEY_VAL(settings, name, value)
    {
        if (name == NULL || zend_str_has_nul_byte(name)) {
            throw_invalid("[%s]: every setting needs a name, as in ['limits' => '100/min']",
                          ration_escape(section, strlen(section), shown[0], sizeof *shown));
            return false;
        }
        smart_str_appendl(&out->text, section, strlen(section) + 1);
        smart_str_appendl(&out->text, ZSTR_VAL(name), ZSTR_LEN(name) + 1);
        if (!write_value(&out->text, value)) {
            throw_invalid("[%s]: %s must be a string without NUL, an int, a bool or a list of them",
                          ration_escape(section, strlen(section), shown[0], sizeof *shown),
                          ration_escape(ZSTR_VAL(name), ZSTR_LEN(name), shown[1], sizeof *shown));
            return false;
        }
        smart_str_appendc(&out->text, '\0');
        out->count++;
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

static bool add_policies(struct settings_text *out, HashTable *policies)
{
    zend_ulong number; /* what PHP makes of a name such as "404" */
    zend_string *name;
    zval *settings;
    ZEND_HASH_FOREACH_KEY_VAL(policies, number, name, settings)
    {
        ZVAL_DEREF(settings);
        if (Z_TYPE_P(settings) != IS_ARRAY || zend_hash_num_elements(Z_ARR_P(settings)) == 0) {
            throw_invalid("every policy needs settings, as in ['api' => ['limits' => '100/min']]");
            return false;
        }
        if (!check_no_nul("policies", name))
            return false;
        zend_string *section = name != NULL ? zend_strpprintf(0, "policy %s", ZSTR_VAL(name))
                                            : zend_strpprintf(0, "policy " ZEND_LONG_FMT, number);
        bool added = add_section(out, ZSTR_VAL(section), Z_ARR_P(settings));
        zend_string_release(section);
        if (!added)
            return false;
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

static const char *next_string(const char **text)
{
    const char *string = *text;
    *text += strlen(string) + 1;
    return string;
}

static struct opened *make_policies(const struct settings_text *from)
{
    ration_setting *settings = safe_emalloc(from->count, sizeof *settings, 0);
    const char *text = from->count > 0 ? ZSTR_VAL(from->text.s) : "";
    for (size_t i = 0; i < from->count; i++) {
        settings[i].section = next_string(&text);
        settings[i].name = next_string(&text);
        settings[i].value = next_string(&text);
    }
    ration_config *config;
    ration_error error;
    ration_status status = ration_config_make(settings, from->count, &config, &error);
    efree(settings);
    return succeeded(status, &error) ? opened_config(config) : NULL;
}

ZEND_METHOD(Ration_Limiter, withPolicies)
{
    HashTable *policies;
    HashTable *server = NULL;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "h|h", &policies, &server) != SUCCESS)
        RETURN_THROWS();
    struct settings_text settings = {0};
    if ((server == NULL || add_section(&settings, "server", server)) &&
        add_policies(&settings, policies)) {
        struct handle *handle = limiter_new(return_value);
        handle_attach(handle, opened_hold(THIS_HANDLE->opened_store));
        clock_attach(handle, THIS_HANDLE->clock);
        handle->policies = make_policies(&settings);
    }
    smart_str_free(&settings.text);
}

static void add_warning(void *warnings, const char *message)
{
    add_next_index_string(warnings, message);
}

ZEND_METHOD(Ration_Limiter, checkPolicies)
{
    ZEND_PARSE_PARAMETERS_NONE();
    const ration_config *config = required_config(THIS_HANDLE);
    if (config == NULL)
        RETURN_THROWS();
    array_init(return_value);
    ration_error error;
    succeeded(ration_config_check(config, add_warning, return_value, &error), &error);
}
