/* Blocking a policy's key, and listing the blocks. */
#include "clock.h"
#include "errors.h"
#include "limits_object.h"
#include "policies.h"

static bool check_has_policy(const struct limits *limits)
{
    if (limits->request.policy == NULL)
        throw_invalid("blocks belong to a policy; make one with Limiter::withPolicies()");
    return limits->request.policy != NULL;
}

ZEND_METHOD(Ration_Limits, block)
{
    double seconds;
    int64_t duration_us;
    const struct limits *limits = THIS_LIMITS;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "d", &seconds) != SUCCESS ||
        !check_seconds("seconds", seconds, RATION_MILLISECOND, &duration_us) ||
        !check_has_policy(limits) || !clock_read(limits->limiter))
        RETURN_THROWS();
    const ration_request *request = &limits->request;
    int64_t ends_in_us;
    ration_error error;
    if (succeeded(ration_block(limits->limiter->store, request->policy, request->key,
                               request->key_len, duration_us, &ends_in_us, &error),
                  &error))
        RETURN_LONG(ration_seconds(ends_in_us));
}

ZEND_METHOD(Ration_Limits, unblock)
{
    const struct limits *limits = THIS_LIMITS;
    if (zend_parse_parameters_none() != SUCCESS || !check_has_policy(limits) ||
        !clock_read(limits->limiter))
        RETURN_THROWS();
    const ration_request *request = &limits->request;
    bool was_blocked;
    ration_error error;
    if (succeeded(ration_unblock(limits->limiter->store, request->policy, request->key,
                                 request->key_len, &was_blocked, &error),
                  &error))
        RETURN_BOOL(was_blocked);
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
    add_next_index_zval(blocks, &block);
    return true;
}

ZEND_METHOD(Ration_Limiter, blocks)
{
    zend_string *name = NULL;
    const ration_policy *policy;
    struct handle *handle = THIS_HANDLE;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|S!", &name) != SUCCESS ||
        !find_policy(handle, name, &policy) || !clock_read(handle))
        RETURN_THROWS();
    array_init(return_value);
    ration_error error;
    succeeded(ration_list_blocks(handle->store, policy, add_block, return_value, &error), &error);
}
