/* What an operator does through a Limiter: blocks of networks, overrides of tiers, and lists. */
#include "clock.h"

ZEND_METHOD(Ration_Limiter, block)
{
    char *network;
    size_t len;
    double seconds;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "sd", &network, &len, &seconds) != SUCCESS)
        RETURN_THROWS();
    int64_t duration_us = microseconds("seconds", seconds, RATION_MILLISECOND);
    int64_t ends_in_us;
    ration_error error;
    if (is_ready(THIS) && succeeded(ration_block(store_of(THIS), NULL, network, len, duration_us,
                                                 &ends_in_us, &error),
                                    &error))
        RETURN_LONG(ration_seconds(ends_in_us));
}

/* First the block under every policy, and then those under each one. */
ZEND_METHOD(Ration_Limiter, unblock)
{
    char *network;
    size_t len;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "s", &network, &len) != SUCCESS || !is_ready(THIS))
        RETURN_THROWS();
    const ration_config_info *file =
        config_of(THIS) != NULL ? ration_config_describe(config_of(THIS)) : NULL;
    bool any;
    ration_error error;
    ration_status status = ration_unblock(store_of(THIS), NULL, network, len, &any, &error);
    for (size_t i = 0; file != NULL && i < file->policy_count && status == RATION_OK; i++) {
        bool was_blocked;
        status =
            ration_unblock(store_of(THIS), file->policies[i], network, len, &was_blocked, &error);
        any |= was_blocked;
    }
    if (succeeded(status, &error))
        RETURN_BOOL(any);
}

ZEND_METHOD(Ration_Limiter, overrideTier)
{
    zend_string *name;
    zend_string *key;
    zend_string *tier;
    double seconds = 0;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "SSS!|d", &name, &key, &tier, &seconds) != SUCCESS)
        RETURN_THROWS();
    const ration_policy *policy = find_policy(THIS, name);
    const char *tier_name = c_string("tier", tier);
    int64_t duration_us = tier != NULL ? microseconds("seconds", seconds, RATION_MILLISECOND) : 0;
    bool existed;
    ration_error error;
    if (is_ready(THIS) &&
        succeeded(ration_override_tier(store_of(THIS), policy, ZSTR_VAL(key), ZSTR_LEN(key),
                                       tier_name, duration_us, &existed, &error),
                  &error))
        RETURN_BOOL(existed);
}

static bool add_block(void *blocks, const ration_block_entry *entry)
{
    zval block;
    array_init(&block);
    add_assoc_null(&block, "policy");
    add_assoc_null(&block, "key");
    add_assoc_long(&block, "endsIn", ration_seconds(entry->ends_in_us));
    if (entry->policy != NULL)
        add_assoc_string(&block, "policy", entry->policy);
    if (entry->key != NULL)
        add_assoc_stringl(&block, "key", entry->key, entry->key_len);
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
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|S!", &name) != SUCCESS)
        RETURN_THROWS();
    const ration_policy *policy = find_policy(THIS, name);
    array_init(return_value);
    ration_error error;
    if (is_ready(THIS))
        succeeded(list(store_of(THIS), policy, add_block, return_value, &error), &error);
}

ZEND_METHOD(Ration_Limiter, blocks)
{
    return_list(INTERNAL_FUNCTION_PARAM_PASSTHRU, ration_list_blocks);
}

ZEND_METHOD(Ration_Limiter, overrides)
{
    return_list(INTERNAL_FUNCTION_PARAM_PASSTHRU, ration_list_overrides);
}
