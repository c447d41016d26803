#include "limits_object.h"

#include "classes.h"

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
    opened_release(limits->match);
    if (limits->limiter != NULL)
        OBJ_RELEASE(&limits->limiter->object);
    zend_object_std_dtor(object);
}

/* The limiter's clock may refer back to these limits. */
static HashTable *limits_get_gc(zend_object *object, zval **table, int *count)
{
    struct handle *limiter = limits_of(object)->limiter;
    zend_get_gc_buffer *buffer = zend_get_gc_buffer_create();
    if (limiter != NULL)
        zend_get_gc_buffer_add_obj(buffer, &limiter->object);
    zend_get_gc_buffer_use(buffer, table, count);
    return NULL;
}

static HashTable *limits_describe(zend_object *object, int *is_temporary)
{
    const struct handle *limiter = limits_of(object)->limiter;
    *is_temporary = true;
    return describe_store(limiter != NULL ? limiter->store : NULL);
}

void limits_serve_class(zend_class_entry *class)
{
    class->create_object = limits_create;
    handlers = std_object_handlers;
    handlers.offset = offsetof(struct limits, object);
    handlers.free_obj = limits_free;
    handlers.get_gc = limits_get_gc;
    handlers.get_debug_info = limits_describe;
    handlers.clone_obj = NULL;
}

struct limits *limits_new(zval *object, struct handle *limiter)
{
    ZVAL_OBJ(object, limits_create(classes.limits));
    struct limits *limits = limits_of(Z_OBJ_P(object));
    limits->limiter = limiter;
    GC_ADDREF(&limiter->object);
    return limits;
}

void limits_add(struct limits *limits, zend_string *key, const ration_rule *rule)
{
    size_t i = limits->request.limit_count++;
    limits->keys[i] = zend_string_copy(key);
    limits->listed[i] =
        (ration_limit){.key = ZSTR_VAL(key), .key_len = ZSTR_LEN(key), .rule = *rule};
}

void limits_set_policy(struct limits *limits, const ration_policy *policy, zend_string *key)
{
    limits->keys[0] = zend_string_copy(key);
    limits->request = ration_policy_request(policy, ZSTR_VAL(key), ZSTR_LEN(key));
}
