/* What an operator does through a Limiter: blocks of networks, overrides of tiers, and lists. */
#include "clock.h"
#include "errors.h"
#include "policies.h"

ZEND_METHOD(Ration_Limiter, block)
{
    char *network;
    size_t len;
    double seconds;
    int64_t duration_us;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "sd", &network, &len, &seconds) != SUCCESS ||
        !check_seconds("seconds", seconds, RATION_MILLISECOND, &duration_us) ||
        !clock_read(THIS_HANDLE))
        RETURN_THROWS();
    int64_t ends_in_us;
    ration_error error;
    if (succeeded(
            ration_block(THIS_HANDLE->store, NULL, network, len, duration_us, &ends_in_us, &error),
            &error))
        RETURN_LONG(ration_seconds(ends_in_us));
}

ZEND_METHOD(Ration_Limiter, unblock)
{
    char *network;
    size_t len;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "s", &network, &len) != SUCCESS ||
        !clock_read(THIS_HANDLE))
        RETURN_THROWS();
    bool was_blocked;
    ration_error error;
    if (succeeded(ration_unblock(THIS_HANDLE->store, NULL, network, len, &was_blocked, &error),
                  &error))
        RETURN_BOOL(was_blocked);
}

ZEND_METHOD(Ration_Limiter, overrideTier)
{
    zend_string *name;
    zend_string *key;
    zend_string *tier;
    double seconds = 0;
    int64_t duration_us = 0;
    const ration_policy *policy;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "SSS!|d", &name, &key, &tier, &seconds) != SUCCESS ||
        !find_policy(THIS_HANDLE, name, &policy) || !check_no_nul("tier", tier) ||
        (tier != NULL && !check_seconds("seconds", seconds, RATION_MILLISECOND, &duration_us)) ||
        !clock_read(THIS_HANDLE))
        RETURN_THROWS();
    bool existed;
    ration_error error;
    if (succeeded(ration_override_tier(THIS_HANDLE->store, policy, ZSTR_VAL(key), ZSTR_LEN(key),
                                       text_or_null(tier), duration_us, &existed, &error),
                  &error))
        RETURN_BOOL(existed);
}

static void add_text_or_null(zval *array, const char *name, const char *text, size_t len)
{
    if (text != NULL)
        add_assoc_stringl(array, name, text, len);
    else
        add_assoc_null(array, name);
}

static bool add_block(void *blocks, const ration_block_entry *entry)
{
    zval block;
    array_init(&block);
    add_text_or_null(&block, "policy", entry->policy,
                     entry->policy != NULL ? strlen(entry->policy) : 0);
    add_text_or_null(&block, "key", entry->key, entry->key_len);
    add_assoc_long(&block, "endsIn", ration_seconds(entry->ends_in_us));
    if (entry->tier != NULL)
        add_assoc_string(&block, "tier", entry->tier);
    add_next_index_zval(blocks, &block);
    return true;
}

typedef ration_status lister(ration_store *, const ration_policy *, ration_block_visitor *, void *,
                             ration_error *);

static void return_list(INTERNAL_FUNCTION_PARAMETERS, lister *list)
{
    zend_string *name = NULL;
    const ration_policy *policy;
    struct handle *handle = THIS_HANDLE;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|S!", &name) != SUCCESS ||
        !find_policy(handle, name, &policy) || !clock_read(handle))
        RETURN_THROWS();
    array_init(return_value);
    ration_error error;
    succeeded(list(handle->store, policy, add_block, return_value, &error), &error);
}

ZEND_METHOD(Ration_Limiter, blocks)
{
    return_list(INTERNAL_FUNCTION_PARAM_PASSTHRU, ration_list_blocks);
}

ZEND_METHOD(Ration_Limiter, overrides)
{
    return_list(INTERNAL_FUNCTION_PARAM_PASSTHRU, ration_list_overrides);
}
