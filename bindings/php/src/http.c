/* From an HTTP request to its client and its policies. */
#include "classes.h"
#include "errors.h"
#include "limits_object.h"
#include "policies.h"

#define IPV6_BITS 128

static bool parse_address(const zend_string *text, ration_address *address)
{
    ration_error error;
    return succeeded(ration_address_parse(ZSTR_VAL(text), ZSTR_LEN(text), address, &error), &error);
}

ZEND_METHOD(Ration_Limiter, clientKey)
{
    zend_string *address;
    char *forwarded_for = NULL;
    size_t forwarded_for_len = 0;
    zend_long ipv6_prefix = 64;
    ration_address peer;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|s!l", &address, &forwarded_for,
                              &forwarded_for_len, &ipv6_prefix) != SUCCESS ||
        !check_range("ipv6Prefix", ipv6_prefix, IPV6_BITS) || !parse_address(address, &peer))
        RETURN_THROWS();

    ration_address client =
        ration_address_client(handle_config(THIS_HANDLE), &peer, forwarded_for, forwarded_for_len);
    char key[RATION_TEXT_SIZE];
    size_t len = ration_address_key(&client, (int)ipv6_prefix, key);
    RETURN_STRINGL(key, len);
}

/* It points into the caller's array. */
struct header_list {
    ration_header *headers;
    size_t count;
};

static bool add_line(struct header_list *list, const zend_string *name, const zval *value)
{
    ZVAL_DEREF(value);
    if (Z_TYPE_P(value) != IS_STRING) {
        throw_invalid("$headers must give a string or a list of strings for each name, not %s",
                      zend_zval_type_name(value));
        return false;
    }
    list->headers = safe_erealloc(list->headers, list->count + 1, sizeof *list->headers, 0);
    list->headers[list->count++] =
        (ration_header){ZSTR_VAL(name), ZSTR_LEN(name), Z_STRVAL_P(value), Z_STRLEN_P(value)};
    return true;
}

static bool add_lines(struct header_list *list, const zend_string *name, const zval *values)
{
    ZVAL_DEREF(values);
    if (Z_TYPE_P(values) != IS_ARRAY)
        return add_line(list, name, values);
    const zval *value;
    ZEND_HASH_FOREACH_VAL(Z_ARR_P(values), value)
    {
        if (!add_line(list, name, value))
            return false;
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

/* A client can send a header whose name is a number, which PHP turns into an index. */
static bool add_headers(struct header_list *list, HashTable *headers)
{
    const zend_string *name;
    const zval *values;
    ZEND_HASH_FOREACH_STR_KEY_VAL(headers, name, values)
    {
        if (name != NULL && !add_lines(list, name, values))
            return false;
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

/* Consumes `value`. */
static void set_property(zval *object, const char *name, zval *value)
{
    zend_update_property(Z_OBJCE_P(object), Z_OBJ_P(object), name, strlen(name), value);
    zval_ptr_dtor(value);
}

static void return_match(zval *return_value, struct handle *limiter, struct opened *opened)
{
    const ration_match *match = opened->match;
    object_init_ex(return_value, classes.request_match);
    zval value;
    char client[RATION_TEXT_SIZE];
    size_t client_len = ration_address_key(&match->client, IPV6_BITS, client);
    ZVAL_STRINGL(&value, client, client_len);
    set_property(return_value, "client", &value);

    array_init(&value);
    for (size_t i = 0; i < match->count; i++) {
        zval object;
        struct limits *limits = limits_new(&object, limiter);
        limits->request = match->requests[i];
        limits->match = opened_hold(opened);
        add_next_index_zval(&value, &object);
    }
    set_property(return_value, "limits", &value);

    array_init(&value);
    for (size_t i = 0; i < match->exempt_count; i++)
        add_next_index_string(&value, ration_policy_name(match->exempt[i]));
    set_property(return_value, "exempt", &value);
}

/* Otherwise a forgotten `match` would let everything through in silence. */
static bool check_has_match(const struct handle *handle)
{
    const ration_config *config = required_config(handle);
    if (config == NULL)
        return false;
    const ration_policy *policy;
    for (size_t i = 0; (policy = ration_config_policy_at(config, i)) != NULL; i++) {
        if (ration_policy_has_match(policy))
            return true;
    }
    throw_invalid("no policy has a match, so nothing would be limited; "
                  "add one, such as match = /*, or name a policy");
    return false;
}

ZEND_METHOD(Ration_Limiter, match)
{
    zend_string *method;
    zend_string *target;
    zend_string *address;
    HashTable *headers = NULL;
    zend_string *host = NULL;
    zend_string *name = NULL;
    struct handle *handle = THIS_HANDLE;
    const ration_policy *policy;
    ration_http_request request = {0};
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "SSS|hS!S!", &method, &target, &address, &headers,
                              &host, &name) != SUCCESS ||
        !check_no_nul("method", method) || !check_no_nul("target", target) ||
        !check_no_nul("host", host) || !parse_address(address, &request.peer) ||
        !find_policy(handle, name, &policy) || (policy == NULL && !check_has_match(handle)))
        RETURN_THROWS();
    request.method = ZSTR_VAL(method);
    request.target = ZSTR_VAL(target);
    request.host = host != NULL ? ZSTR_VAL(host) : NULL;

    struct header_list list = {0};
    if (headers == NULL || add_headers(&list, headers)) {
        request.headers = list.headers;
        request.header_count = list.count;
        ration_match *match;
        ration_error error;
        if (succeeded(ration_config_match(handle_config(handle), policy, &request, &match, &error),
                      &error)) {
            struct opened *opened = opened_match(match);
            return_match(return_value, handle, opened);
            opened_release(opened);
        }
    }
    if (list.headers != NULL)
        efree(list.headers);
}
