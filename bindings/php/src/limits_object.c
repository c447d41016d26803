#include "limits_object.h"

#include "classes.h"
#include "errors.h"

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
    if (limits->joined != NULL)
        zend_array_destroy(limits->joined);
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
    const zval *part;
    if (limits_of(object)->joined != NULL) {
        ZEND_HASH_FOREACH_VAL(limits_of(object)->joined, part)
        {
            zend_get_gc_buffer_add_obj(buffer, Z_OBJ_P(part));
        }
        ZEND_HASH_FOREACH_END();
    }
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

struct limits *limits_from(const zval *value, const struct handle *limiter)
{
    ZVAL_DEREF(value);
    if (Z_TYPE_P(value) != IS_OBJECT || Z_OBJCE_P(value) != classes.limits) {
        zend_argument_type_error(1, "must hold only Ration\\Limits, not %s",
                                 zend_zval_type_name(value));
        return NULL;
    }
    struct limits *limits = limits_of(Z_OBJ_P(value));
    if (is_same_store(limits->limiter->opened_store, limiter->opened_store))
        return limits;
    throw_invalid("limits that go together must be on one store; make them with one limiter");
    return NULL;
}

size_t limits_parts(struct limits *limits, struct limits *parts[RATION_MAX_REQUESTS])
{
    parts[0] = limits;
    if (limits->joined == NULL)
        return 1;
    uint32_t count = zend_hash_num_elements(limits->joined);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = limits_of(Z_OBJ_P(zend_hash_index_find(limits->joined, i)));
    return count;
}

bool limits_join(struct limits *limits, struct limits *more)
{
    struct limits *parts[RATION_MAX_REQUESTS];
    size_t count = limits_parts(more, parts);
    if (limits->joined == NULL)
        limits->joined = zend_new_array(0);
    if (zend_hash_num_elements(limits->joined) + count > RATION_MAX_REQUESTS) {
        throw_invalid("too many Limits at once; the most is %d", RATION_MAX_REQUESTS);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        zval part;
        ZVAL_OBJ_COPY(&part, &parts[i]->object);
        zend_hash_next_index_insert_new(limits->joined, &part);
    }
    return true;
}

ration_group *limits_group(struct limits *limits)
{
    struct limits *parts[RATION_MAX_REQUESTS];
    ration_request requests[RATION_MAX_REQUESTS];
    size_t count = limits_parts(limits, parts);
    for (size_t i = 0; i < count; i++)
        requests[i] = parts[i]->request;
    ration_group *group;
    ration_error error;
    succeeded(ration_group_new(limits->limiter->store, count > 0 ? requests : NULL, count, &group,
                               &error),
              &error);
    return group;
}
