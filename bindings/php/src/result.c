#include "result.h"

#include "classes.h"

#include <zend_smart_str.h>

/* The properties, in the order of the stub. They are written in place, since looking each up by
 * name would cost more than the take. */
enum property {
    ACCEPTED,
    USED,
    RESET_IN,
    LIMIT,
    REMAINING,
    RETRY_AFTER,
    RESET_IN_MS,
    RETRY_AFTER_MS,
    WAITED_MS,
    DEGRADED,
    ERROR_MESSAGE,
    SHADOW_REFUSED,
    RECEIPT,
    BINDING,
    LIMITS,
    MORE_IN_MS,
    DELAY_MS,
    BLOCKED,
    PENALIZED,
    DENIED,
    HEADERS
};

/* For a result of numbers alone, which has no need to release its properties one by one. */
static zend_object_handlers plain_handlers;

static void plain_free(zend_object *object)
{
    if (object->properties != NULL || (GC_FLAGS(object) & IS_OBJ_WEAKLY_REFERENCED))
        zend_object_std_dtor(object);
}

void results_start(void)
{
    plain_handlers = std_object_handlers;
    plain_handlers.free_obj = plain_free;
}

/* Most durations in a result are zero. */
static inline int64_t rounded(int64_t round_up(int64_t), int64_t duration_us)
{
    return duration_us == 0 ? 0 : round_up(duration_us);
}

/* A property that is about to hold a string or an array. */
static zval *counted(zend_object *object, enum property property)
{
    object->handlers = &std_object_handlers;
    return OBJ_PROP_NUM(object, property);
}

static inline zend_object *result_new(zend_class_entry *class, const ration_result *result)
{
    zend_object *object = zend_objects_new(class);
    object->handlers = &plain_handlers;
    ZVAL_BOOL(fresh_property(object, ACCEPTED), result->accepted);
    ZVAL_LONG(fresh_property(object, USED), result->used);
    ZVAL_LONG(fresh_property(object, RESET_IN), ration_seconds(result->reset_in_us));
    return object;
}

zend_object *rate_limit_result_new(const ration_result *result)
{
    return result_new(classes.rate_limit_result, result);
}

zend_object *limiter_result_new(const ration_result *result, const ration_error *error)
{
    zend_object *object = result_new(classes.limiter_result, result);
    ZVAL_LONG(fresh_property(object, LIMIT), result->limit);
    ZVAL_LONG(fresh_property(object, REMAINING), result->remaining);
    ZVAL_LONG(fresh_property(object, RETRY_AFTER), rounded(ration_seconds, result->retry_after_us));
    ZVAL_LONG(fresh_property(object, RESET_IN_MS), ration_milliseconds(result->reset_in_us));
    ZVAL_LONG(fresh_property(object, RETRY_AFTER_MS),
              rounded(ration_milliseconds, result->retry_after_us));
    ZVAL_LONG(fresh_property(object, WAITED_MS), rounded(ration_milliseconds, result->waited_us));
    ZVAL_BOOL(fresh_property(object, DEGRADED), result->degraded);
    ZVAL_NULL(fresh_property(object, ERROR_MESSAGE));
    ZVAL_BOOL(fresh_property(object, SHADOW_REFUSED), result->shadow_refused);
    ZVAL_NULL(fresh_property(object, RECEIPT));
    ZVAL_LONG(fresh_property(object, BINDING), result->binding);
    ZVAL_EMPTY_ARRAY(fresh_property(object, LIMITS));
    ZVAL_LONG(fresh_property(object, MORE_IN_MS), ration_milliseconds(result->more_in_us));
    ZVAL_LONG(fresh_property(object, DELAY_MS), rounded(ration_milliseconds, result->delay_us));
    ZVAL_BOOL(fresh_property(object, BLOCKED), result->blocked);
    ZVAL_BOOL(fresh_property(object, PENALIZED), result->penalized);
    ZVAL_BOOL(fresh_property(object, DENIED), result->denied);
    ZVAL_EMPTY_ARRAY(fresh_property(object, HEADERS));
    if (result->degraded && error != NULL)
        ZVAL_STRING(counted(object, ERROR_MESSAGE), error->message);
    return object;
}

zend_object *request_result_new(const ration_result *result, const ration_result *each,
                                size_t count, const ration_error *error)
{
    zend_object *object = limiter_result_new(result, error);
    if (count > 1) {
        zval *limits = counted(object, LIMITS);
        array_init_size(limits, (uint32_t)count);
        for (size_t i = 0; i < count; i++)
            add_next_index_object(limits, limiter_result_new(&each[i], NULL));
    }
    return object;
}

/* A refusal has the receipt for nothing, so that it can be given back like any other. */
static zend_string *receipt_of(ration_group *group, bool is_wanted)
{
    const char *text = ration_group_receipt(group);
    if (text != NULL)
        return zend_string_init(text, strlen(text), false);
    if (!is_wanted)
        return NULL;
    smart_str empty = {0};
    char one[RATION_TEXT_SIZE];
    for (size_t i = 0; i < group->count; i++)
        smart_str_append_printf(&empty, "%s%s", i > 0 ? "," : "",
                                ration_receipt_format(&(ration_receipt){0}, one));
    return smart_str_extract(&empty);
}

/* `receipts`, which may be NULL, has those of the members, with commas between them. */
static void add_members(zend_object *object, const ration_group *group, const char *receipts)
{
    ZVAL_LONG(OBJ_PROP_NUM(object, BINDING), group->result.binding_request);
    zval *limits = counted(object, LIMITS);
    array_init_size(limits, (uint32_t)group->count);
    for (size_t i = 0; i < group->count; i++) {
        const ration_member *member = group->members[i];
        zend_object *own =
            request_result_new(&member->result, member->each, member->rule_count, &group->error);
        add_next_index_object(limits, own);
        if (receipts != NULL) {
            size_t len = strcspn(receipts, ",");
            ZVAL_STRINGL(counted(own, RECEIPT), receipts, len);
            receipts += len + 1;
        }
    }
}

zend_object *group_result_new(ration_group *group, bool is_joined, bool wants_receipt)
{
    zend_object *object = is_joined
                              ? limiter_result_new(&group->result, &group->error)
                              : request_result_new(&group->result, group->members[0]->each,
                                                   group->members[0]->rule_count, &group->error);
    zend_string *receipt = receipt_of(group, wants_receipt);
    if (receipt != NULL)
        ZVAL_STR(counted(object, RECEIPT), receipt);
    if (is_joined)
        add_members(object, group, receipt != NULL ? ZSTR_VAL(receipt) : NULL);
    return object;
}

bool result_is_accepted(zend_object *object)
{
    return Z_TYPE_P(OBJ_PROP_NUM(object, ACCEPTED)) == IS_TRUE;
}

void result_name_members(zend_object *object, HashTable *names)
{
    zval *limits = OBJ_PROP_NUM(object, LIMITS);
    HashTable *listed = Z_ARR_P(limits);
    if (zend_hash_num_elements(listed) != zend_hash_num_elements(names))
        return;
    ZVAL_ARR(limits, zend_array_dup(names));
    zend_ulong i = 0;
    zval *slot;
    ZEND_HASH_FOREACH_VAL(Z_ARR_P(limits), slot)
    {
        Z_TRY_DELREF_P(slot);
        ZVAL_COPY(slot, zend_hash_index_find(listed, i++));
    }
    ZEND_HASH_FOREACH_END();
    zend_array_destroy(listed);
}

static void add_header(void *headers, const char *name, const char *value)
{
    add_assoc_string(headers, name, value);
}

void write_headers(zval *headers, const ration_config *config, const ration_group *const *groups,
                   size_t count)
{
    ration_headers style =
        config != NULL ? ration_config_describe(config)->server.headers : RATION_HEADERS_IETF_11;
    array_init(headers);
    ration_group_headers(groups, count, style, add_header, headers);
}

void result_add_headers(zend_object *object, const ration_config *config, const ration_group *group)
{
    write_headers(counted(object, HEADERS), config, &group, 1);
}

ZEND_METHOD(Ration_RateLimitResult, __construct)
{
    bool accepted;
    zend_long used;
    zend_long reset_in_s;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "bll", &accepted, &used, &reset_in_s) != SUCCESS)
        RETURN_THROWS();
    zend_object *object = Z_OBJ_P(ZEND_THIS);
    zend_update_property_bool(classes.rate_limit_result, object, ZEND_STRL("accepted"), accepted);
    if (EG(exception) != NULL)
        RETURN_THROWS();
    zend_update_property_long(classes.rate_limit_result, object, ZEND_STRL("used"), used);
    zend_update_property_long(classes.rate_limit_result, object, ZEND_STRL("resetIn"), reset_in_s);
}

ZEND_METHOD(Ration_LimiterResult, __construct)
{
    zend_throw_error(NULL, "only a Ration\\Limiter makes a %s",
                     ZSTR_VAL(Z_OBJCE_P(ZEND_THIS)->name));
}
