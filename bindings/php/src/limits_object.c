#include "limits_object.h"

#include "handle.h"

static zend_object_handlers handlers;

static zend_object *limits_create(zend_class_entry *class)
{
    struct limits *limits = zend_object_alloc(sizeof *limits, class);
    zend_object_std_init(&limits->object, class);
    limits->object.handlers = &handlers;
    limits->request = (ration_request){.limits = limits->listed, .cost = 1};
    return &limits->object;
}

static void limits_free(zend_object *object)
{
    struct limits *limits = limits_of(object);
    for (size_t i = 0; i < RATION_MAX_LIMITS && limits->keys[i] != NULL; i++)
        zend_string_release(limits->keys[i]);
    opened_release(limits->opened_store);
    opened_release(limits->policy_file);
    zend_object_std_dtor(object);
}

static HashTable *limits_describe(zend_object *object, int *is_temporary)
{
    *is_temporary = true;
    return describe_store(limits_of(object)->store);
}

void limits_serve_class(zend_class_entry *class)
{
    class->create_object = limits_create;
    handlers = std_object_handlers;
    handlers.offset = offsetof(struct limits, object);
    handlers.free_obj = limits_free;
    handlers.get_debug_info = limits_describe;
    handlers.clone_obj = NULL;
}

void limits_attach(struct limits *limits, struct opened *store)
{
    limits->opened_store = store;
    limits->store = store != NULL ? store->store : NULL;
}

void limits_add(struct limits *limits, zend_string *key, const ration_rule *rule)
{
    size_t i = limits->request.limit_count++;
    limits->keys[i] = zend_string_copy(key);
    limits->listed[i] =
        (ration_limit){.key = ZSTR_VAL(key), .key_len = ZSTR_LEN(key), .rule = *rule};
}

void limits_set_policy(struct limits *limits, struct opened *policy_file,
                       const ration_policy *policy, zend_string *key)
{
    limits->policy_file = opened_hold(policy_file);
    limits->keys[0] = zend_string_copy(key);
    limits->request = ration_policy_request(policy, ZSTR_VAL(key), ZSTR_LEN(key));
}
