#include "handle.h"

static zend_object_handlers handlers;

struct part *handle_add_part(struct handle *handle)
{
    struct part *part = handle->parts[handle->part_count++] = emalloc(sizeof *part);
    memset(part, 0, offsetof(struct part, client));
    part->holders = 1;
    part->policies = opened_hold(handle->policies);
    return part;
}

void part_add_limit(struct part *part, zend_string *key, const ration_rule *rule)
{
    size_t i = part->request.limit_count++;
    part->request.limits = part->listed;
    part->keys[i] = zend_string_copy(key);
    part->listed[i] = (ration_limit){ZSTR_VAL(key), ZSTR_LEN(key), *rule};
}

void part_set_policy(struct part *part, const ration_policy *policy, zend_string *key)
{
    part->keys[0] = zend_string_copy(key);
    part->request = ration_policy_request(policy, ZSTR_VAL(key), ZSTR_LEN(key));
}

static void part_release(struct part *part)
{
    if (--part->holders > 0)
        return;
    for (size_t i = 0; i < RATION_MAX_LIMITS && part->keys[i] != NULL; i++)
        zend_string_release(part->keys[i]);
    opened_release(part->policies);
    efree(part);
}

bool has_room(const struct handle *handle)
{
    if (handle->part_count == RATION_MAX_REQUESTS)
        throw_invalid("too many Limits at once; the most is %d", RATION_MAX_REQUESTS);
    return EG(exception) == NULL;
}

void handle_add_parts(struct handle *handle, const struct handle *more)
{
    for (size_t i = 0; more != NULL && i < more->part_count && has_room(handle); i++) {
        more->parts[i]->holders++;
        handle->parts[handle->part_count++] = more->parts[i];
    }
}

struct handle *limits_from(const zval *value, const struct handle *handle)
{
    ZVAL_DEREF(value);
    if (Z_TYPE_P(value) != IS_OBJECT || Z_OBJCE_P(value) != classes.limits)
        zend_argument_type_error(1, "must hold only Ration\\Limits, not %s",
                                 zend_zval_type_name(value));
    else if (!is_same_store(handle_of(Z_OBJ_P(value))->opened, handle->opened))
        throw_invalid("limits that go together must be on one store; make them with one limiter");
    else
        return handle_of(Z_OBJ_P(value));
    return NULL;
}

const ration_config *required_config(const struct handle *limiter)
{
    if (limiter->policies == NULL)
        throw_invalid("this limiter has no policies; "
                      "use Limiter::fromPolicyFile() or withPolicies()");
    return config_of(limiter);
}

const ration_policy *find_policy(const struct handle *limiter, const zend_string *name)
{
    const ration_config *config = name != NULL ? required_config(limiter) : NULL;
    const ration_policy *policy = NULL;
    ration_error error;
    if (config != NULL)
        succeeded(ration_config_policy(config, c_string("name", name), &policy, &error), &error);
    return policy;
}

void handle_finish(const struct handle *hold)
{
    ration_group *group = hold->group;
    if (!group->needs_finish || hold->process != getpid())
        return;
    char line[sizeof group->error.message + RATION_TEXT_SIZE];
    if (ration_group_run(group, &(ration_action){.operation = RATION_FINISH}) != RATION_OK) {
        snprintf(line, sizeof line, "ration: a lease has to run out: %s", group->error.message);
        php_log_err(line);
    } else if (!group->done) {
        php_log_err("ration: a lease was lost while its work ran, so more may have run at once");
    }
}

static zend_object *handle_create(zend_class_entry *class)
{
    struct handle *handle = zend_object_alloc(sizeof *handle, class);
    zend_object_std_init(&handle->object, class);
    object_properties_init(&handle->object, class);
    handle->object.handlers = &handlers;
    return &handle->object;
}

struct handle *handle_derive(zval *object, zend_class_entry *class, const struct handle *from)
{
    ZVAL_OBJ(object, handle_create(class));
    struct handle *handle = handle_of(Z_OBJ_P(object));
    handle->opened = opened_hold(from->opened);
    handle->policies = opened_hold(from->policies);
    ZVAL_COPY(&handle->clock, &from->clock);
    return handle;
}

bool is_constructed(const struct handle *handle)
{
    if (handle->opened != NULL)
        zend_throw_error(NULL, "this %s is already constructed; make a new one",
                         ZSTR_VAL(handle->object.ce->name));
    return handle->opened != NULL;
}

/* Unlike a destructor, this also runs after a fatal error. */
static void handle_free(zend_object *object)
{
    struct handle *handle = handle_of(object);
    if (handle->group != NULL) {
        handle_finish(handle);
        ration_group_free(handle->group);
    }
    for (size_t i = 0; i < handle->part_count; i++)
        part_release(handle->parts[i]);
    opened_release(handle->opened);
    opened_release(handle->policies);
    i_zval_ptr_dtor(&handle->clock);
    i_zval_ptr_dtor(&handle->redis);
    i_zval_ptr_dtor(&handle->redis_failure);
    zend_object_std_dtor(object);
}

/* A clock or a connection may refer back to the handle. None has both. */
static HashTable *handle_get_gc(zend_object *object, zval **table, int *count)
{
    struct handle *handle = handle_of(object);
    *table = Z_ISUNDEF(handle->clock) ? &handle->redis : &handle->clock;
    *count = 1;
    return NULL;
}

/* What var_dump() shows: the store's name, and never its URL. */
static HashTable *handle_describe(zend_object *object, int *is_temporary)
{
    const ration_store *store = store_of(handle_of(object));
    zval description;
    ZVAL_ARR(&description, zend_array_dup(zend_std_get_properties(object)));
    if (store != NULL)
        add_assoc_string(&description, "store", ration_store_describe(store)->name);
    *is_temporary = true;
    return Z_ARR(description);
}

zend_class_entry *handle_serve(zend_class_entry *class)
{
    handlers = std_object_handlers;
    handlers.offset = offsetof(struct handle, object);
    handlers.free_obj = handle_free;
    handlers.get_gc = handle_get_gc;
    handlers.get_debug_info = handle_describe;
    handlers.clone_obj = NULL;
    class->create_object = handle_create;
    return class;
}
