/* The methods of Limiter that look after a whole store. */
#include "clock.h"

ZEND_METHOD(Ration_Limiter, purgeExpired)
{
    ZEND_PARSE_PARAMETERS_NONE();
    uint64_t released;
    ration_error error;
    if (is_ready(THIS) && succeeded(ration_purge(store_of(THIS), &released, &error), &error))
        RETURN_LONG((zend_long)released);
}

ZEND_METHOD(Ration_Limiter, clearPolicy)
{
    zend_string *name;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &name) != SUCCESS)
        RETURN_THROWS();
    const ration_policy *policy = find_policy(THIS, name);
    uint64_t cleared;
    ration_error error;
    if (is_ready(THIS) &&
        succeeded(ration_clear_policy(store_of(THIS), policy, &cleared, &error), &error))
        RETURN_LONG((zend_long)cleared);
}

ZEND_METHOD(Ration_Limiter, countKeys)
{
    ZEND_PARSE_PARAMETERS_NONE();
    if (required_config(THIS) == NULL || !is_ready(THIS))
        RETURN_THROWS();
    const ration_policy *const *policies = ration_config_describe(config_of(THIS))->policies;
    size_t count = ration_config_describe(config_of(THIS))->policy_count;
    uint64_t *live_keys = safe_emalloc(count, sizeof *live_keys, 0);
    ration_error error;
    if (succeeded(ration_count_keys(store_of(THIS), policies, count, live_keys, &error), &error)) {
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
    if (!is_ready(THIS) || !succeeded(ration_measure(store_of(THIS), &stats, &error), &error))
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
    if (is_ready(THIS))
        succeeded(ration_verify(store_of(THIS), &error), &error);
}

ZEND_METHOD(Ration_Limiter, resize)
{
    zend_long keys = 0;
    zend_long log_space = 0;
    bool keeps_keys = true;
    bool keeps_log_space = true;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|l!l!", &keys, &keeps_keys, &log_space,
                              &keeps_log_space) != SUCCESS)
        RETURN_THROWS();
    keys = keeps_keys ? 0 : from_one_to(ZEND_LONG_MAX, "keys", keys);
    log_space = keeps_log_space ? 0 : from_one_to(ZEND_LONG_MAX, "logSpace", log_space);
    ration_error error;
    if (is_ready(THIS))
        succeeded(ration_resize(store_of(THIS), (uint64_t)keys, (uint64_t)log_space, &error),
                  &error);
}
