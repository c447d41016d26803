/* The methods of Limiter that look after a whole store. */
#include "clock.h"
#include "errors.h"
#include "policies.h"

ZEND_METHOD(Ration_Limiter, clearPolicy)
{
    zend_string *name;
    const ration_policy *policy;
    struct handle *handle = THIS_HANDLE;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &name) != SUCCESS ||
        !find_policy(handle, name, &policy) || !clock_read(handle))
        RETURN_THROWS();
    uint64_t cleared;
    ration_error error;
    if (succeeded(ration_clear_policy(handle->store, policy, &cleared, &error), &error))
        RETURN_LONG((zend_long)cleared);
}

ZEND_METHOD(Ration_Limiter, countKeys)
{
    ZEND_PARSE_PARAMETERS_NONE();
    struct handle *handle = THIS_HANDLE;
    const ration_config *config = required_config(handle);
    if (config == NULL || !clock_read(handle))
        RETURN_THROWS();
    const ration_policy *const *policies = ration_config_describe(config)->policies;
    size_t count = ration_config_describe(config)->policy_count;
    uint64_t *live_keys = safe_emalloc(count, sizeof *live_keys, 0);
    ration_error error;
    if (succeeded(ration_count_keys(handle->store, policies, count, live_keys, &error), &error)) {
        array_init(return_value);
        for (size_t i = 0; i < count; i++)
            add_assoc_long(return_value, ration_policy_describe(policies[i])->name,
                           (zend_long)live_keys[i]);
    }
    efree(live_keys);
}

ZEND_METHOD(Ration_Limiter, stats)
{
    ZEND_PARSE_PARAMETERS_NONE();
    ration_stats stats;
    ration_error error;
    if (!clock_read(THIS_HANDLE) ||
        !succeeded(ration_measure(THIS_HANDLE->store, &stats, &error), &error))
        RETURN_THROWS();
    array_init(return_value);
    add_assoc_long(return_value, "capacity", (zend_long)stats.capacity);
    add_assoc_long(return_value, "liveKeys", (zend_long)stats.live_keys);
    add_assoc_long(return_value, "logSpace", (zend_long)stats.log_space);
    add_assoc_long(return_value, "logSpaceUsed", (zend_long)stats.log_space_used);
    add_assoc_long(return_value, "size", (zend_long)stats.size);
    add_assoc_long(return_value, "maxSize", (zend_long)stats.max_size);
}

ZEND_METHOD(Ration_Limiter, verify)
{
    ZEND_PARSE_PARAMETERS_NONE();
    ration_error error;
    if (clock_read(THIS_HANDLE))
        succeeded(ration_verify(THIS_HANDLE->store, &error), &error);
}

ZEND_METHOD(Ration_Limiter, resize)
{
    zend_long keys = 0;
    zend_long log_space = 0;
    bool keys_is_null = true;
    bool log_space_is_null = true;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|l!l!", &keys, &keys_is_null, &log_space,
                              &log_space_is_null) != SUCCESS ||
        (!keys_is_null && !check_range("keys", keys, ZEND_LONG_MAX)) ||
        (!log_space_is_null && !check_range("logSpace", log_space, ZEND_LONG_MAX)) ||
        !clock_read(THIS_HANDLE))
        RETURN_THROWS();
    ration_error error;
    succeeded(ration_resize(THIS_HANDLE->store, (uint64_t)keys, (uint64_t)log_space, &error),
              &error);
}
