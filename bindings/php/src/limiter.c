/* Limiter: opening one, and the keys of clients. */
#include "classes.h"
#include "errors.h"
#include "handle.h"

#define IPV6_BITS 128

ZEND_METHOD(Ration_Limiter, __construct)
{
    zend_string *url = NULL;
    struct handle *handle = THIS_HANDLE;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|S!", &url) != SUCCESS ||
        !check_first_construction(&handle->object, handle->store != NULL) ||
        !check_no_nul("store", url))
        RETURN_THROWS();
    handle_attach(handle, cache_store(url != NULL ? ZSTR_VAL(url) : NULL));
}

ZEND_METHOD(Ration_Limiter, fromPolicyFile)
{
    zend_string *path;
    zend_string *url = NULL;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|S!", &path, &url) != SUCCESS ||
        !check_no_nul("path", path) || !check_no_nul("store", url))
        RETURN_THROWS();
    object_init_ex(return_value, classes.limiter);
    struct handle *handle = handle_of(Z_OBJ_P(return_value));
    handle->policy_file = cache_policy_file(ZSTR_VAL(path));
    if (handle->policy_file == NULL)
        RETURN_THROWS();
    const char *own_url = ration_config_store_url(handle->policy_file->config);
    handle_attach(handle, cache_store(url != NULL ? ZSTR_VAL(url) : own_url));
}

ZEND_METHOD(Ration_Limiter, clientKey)
{
    zend_string *text;
    char *forwarded_for = NULL;
    size_t forwarded_for_len = 0;
    zend_long ipv6_prefix = 64;
    ration_address peer;
    ration_error error;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|s!l", &text, &forwarded_for, &forwarded_for_len,
                              &ipv6_prefix) != SUCCESS ||
        !check_range("ipv6Prefix", ipv6_prefix, IPV6_BITS) ||
        !succeeded(ration_address_parse(ZSTR_VAL(text), ZSTR_LEN(text), &peer, &error), &error))
        RETURN_THROWS();

    const struct opened *policy_file = THIS_HANDLE->policy_file;
    ration_address client = ration_address_client(policy_file != NULL ? policy_file->config : NULL,
                                                  &peer, forwarded_for, forwarded_for_len);
    char key[RATION_TEXT_SIZE];
    size_t len = ration_address_key(&client, (int)ipv6_prefix, key);
    RETURN_STRINGL(key, len);
}
