#include "headers.h"

#include "errors.h"

/* Without a `name`, the line begins with its own. */
static bool add_line(struct header_list *list, const zend_string *name, const zval *value)
{
    ZVAL_DEREF(value);
    if (Z_TYPE_P(value) != IS_STRING) {
        throw_invalid("$headers must give a string or a list of strings for each name, not %s",
                      zend_zval_type_name(value));
        return false;
    }
    const char *text = Z_STRVAL_P(value);
    size_t len = Z_STRLEN_P(value);
    size_t name_len = name != NULL ? ZSTR_LEN(name) : strcspn(text, ":");
    size_t skipped = name != NULL ? 0 : name_len + strspn(text + name_len, ": \t");
    list->headers = safe_erealloc(list->headers, list->count + 1, sizeof *list->headers, 0);
    list->headers[list->count++] = (ration_header){name != NULL ? ZSTR_VAL(name) : text, name_len,
                                                   text + skipped, len - skipped};
    return true;
}

static bool add_lines(struct header_list *list, const zend_string *name, HashTable *values)
{
    const zval *value;
    ZEND_HASH_FOREACH_VAL(values, value)
    {
        if (!add_line(list, name, value))
            return false;
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

/* A client can send a header whose name is a number, which PHP turns into an index. */
bool header_list_read(struct header_list *list, HashTable *headers)
{
    if (headers == NULL)
        return true;
    const zend_string *name;
    const zval *values;
    ZEND_HASH_FOREACH_STR_KEY_VAL(headers, name, values)
    {
        ZVAL_DEREF(values);
        if (name != NULL && !(Z_TYPE_P(values) == IS_ARRAY ? add_lines(list, name, Z_ARR_P(values))
                                                           : add_line(list, name, values)))
            return false;
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

bool header_list_read_response(struct header_list *list, HashTable *headers)
{
    return zend_array_is_list(headers) ? add_lines(list, NULL, headers)
                                       : header_list_read(list, headers);
}

void header_list_free(struct header_list *list)
{
    if (list->headers != NULL)
        efree(list->headers);
}
