#include "handle.h"

#include "classes.h"

static zend_object_handlers handlers;

static zend_object *handle_create(zend_class_entry *class)
{
    struct handle *handle = zend_object_alloc(sizeof *handle, class);
    zend_object_std_init(&handle->object, class);
    handle->object.handlers = &handlers;
    return &handle->object;
}

static void handle_free(zend_object *object)
{
    struct handle *handle = handle_of(object);
    opened_release(handle->opened_store);
    opened_release(handle->policies);
    if (handle->clock != NULL)
        OBJ_RELEASE(handle->clock);
    if (handle->redis != NULL)
        OBJ_RELEASE(handle->redis);
    if (handle->error_reply != NULL)
        OBJ_RELEASE(handle->error_reply);
    if (handle->last_rules.text != NULL)
        zend_string_release(handle->last_rules.text);
    zend_object_std_dtor(object);
}

/* A clock or a connection may refer back to its limiter. */
static HashTable *handle_get_gc(zend_object *object, zval **table, int *count)
{
    struct handle *handle = handle_of(object);
    zend_get_gc_buffer *buffer = zend_get_gc_buffer_create();
    if (handle->clock != NULL)
        zend_get_gc_buffer_add_obj(buffer, handle->clock);
    if (handle->redis != NULL)
        zend_get_gc_buffer_add_obj(buffer, handle->redis);
    zend_get_gc_buffer_use(buffer, table, count);
    return NULL;
}

HashTable *describe_store(const ration_store *store)
{
    zval description;
    array_init(&description);
    if (store != NULL)
        add_assoc_string(&description, "store", ration_store_describe(store)->name);
    return Z_ARR(description);
}

static HashTable *handle_describe(zend_object *object, int *is_temporary)
{
    *is_temporary = true;
    return describe_store(handle_of(object)->store);
}

void handle_serve_class(zend_class_entry *class)
{
    class->create_object = handle_create;
    handlers = std_object_handlers;
    handlers.offset = offsetof(struct handle, object);
    handlers.free_obj = handle_free;
    handlers.get_gc = handle_get_gc;
    handlers.get_debug_info = handle_describe;
    handlers.clone_obj = NULL;
}

struct handle *limiter_new(zval *object)
{
    object_init_ex(object, classes.limiter);
    return handle_of(Z_OBJ_P(object));
}

void handle_attach(struct handle *handle, struct opened *store)
{
    handle->opened_store = store;
    handle->store = store != NULL ? store->store : NULL;
}
