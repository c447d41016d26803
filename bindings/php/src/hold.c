#include "hold.h"

#include "classes.h"
#include "errors.h"
#include "limits_object.h"
#include "result.h"

#include <zend_generators.h>

struct hold {
    struct handle *limiter;
    ration_group *group;
    bool is_joined;
    zend_long cost; /* that giveBack() refunds if there is no receipt; 0 once it has */
    pid_t process;  /* that took it. A child must not free its parent's lease by exiting */
    /* The store and the policies. At a script's end, PHP frees objects in any order. */
    struct opened *kept[1 + RATION_MAX_REQUESTS];
    size_t kept_count;
    zend_object object;
};

static zend_object_handlers handlers;

static struct hold *hold_of(zend_object *object)
{
    return (struct hold *)((char *)object - offsetof(struct hold, object));
}

#define THIS_HOLD hold_of(Z_OBJ_P(ZEND_THIS))

/* ---- Its life -------------------------------------------------------------------------------- */

static zend_object *hold_create(zend_class_entry *class)
{
    struct hold *hold = zend_object_alloc(sizeof *hold, class);
    zend_object_std_init(&hold->object, class);
    object_properties_init(&hold->object, class);
    hold->object.handlers = &handlers;
    return &hold->object;
}

/* The work is done, and an exception would replace its outcome. No PHP code may run, so a clock
 * keeps its last reading. */
static void finish_quietly(const struct hold *hold)
{
    ration_group *group = hold->group;
    if (group == NULL || !group->needs_finish || hold->process != getpid())
        return;
    char line[sizeof group->error.message + RATION_TEXT_SIZE];
    if (ration_group_run(group, &(ration_action){.operation = RATION_FINISH}) != RATION_OK) {
        snprintf(line, sizeof line, "ration: a lease has to run out: %s", group->error.message);
        php_log_err(line);
    } else if (!group->done) {
        php_log_err("ration: a lease was lost while its work ran, so more may have run at once");
    }
}

/* Unlike a destructor, this also runs after a fatal error. */
static void hold_free(zend_object *object)
{
    struct hold *hold = hold_of(object);
    finish_quietly(hold);
    ration_group_free(hold->group);
    for (size_t i = 0; i < hold->kept_count; i++)
        opened_release(hold->kept[i]);
    if (hold->limiter != NULL)
        OBJ_RELEASE(&hold->limiter->object);
    zend_object_std_dtor(object);
}

/* The limiter's clock may refer back to the hold. */
static HashTable *hold_get_gc(zend_object *object, zval **table, int *count)
{
    zend_get_gc_buffer *buffer = zend_get_gc_buffer_create();
    if (hold_of(object)->limiter != NULL)
        zend_get_gc_buffer_add_obj(buffer, &hold_of(object)->limiter->object);
    zend_get_gc_buffer_use(buffer, table, count);
    return NULL;
}

void hold_serve_class(zend_class_entry *class)
{
    class->create_object = hold_create;
    handlers = std_object_handlers;
    handlers.offset = offsetof(struct hold, object);
    handlers.free_obj = hold_free;
    handlers.get_gc = hold_get_gc;
    handlers.clone_obj = NULL;
}

/* ---- Taking ---------------------------------------------------------------------------------- */

static struct hold *hold_new(zval *object, struct handle *limiter, ration_group *group,
                             bool is_joined)
{
    object_init_ex(object, classes.hold);
    struct hold *hold = hold_of(Z_OBJ_P(object));
    hold->limiter = limiter;
    GC_ADDREF(&limiter->object);
    hold->group = group;
    hold->is_joined = is_joined;
    hold->process = getpid();
    hold->kept[hold->kept_count++] = opened_hold(limiter->opened_store);
    return hold;
}

/* Returns the hold's result, or throws and returns NULL. */
static zval *hold_take(struct hold *hold, const struct terms *terms, uint32_t flags)
{
    if (!run_terms(hold->limiter, hold->group, (ration_action){RATION_TAKE, .flags = flags}, terms))
        return NULL;
    hold->cost = hold->group->result.accepted ? terms->cost : 0;
    zval *result = OBJ_PROP_NUM(&hold->object, 0);
    ZVAL_OBJ(result, group_result_new(hold->group, hold->is_joined, false));
    Z_PROP_FLAG_P(result) = 0;
    if (!hold->group->result.accepted)
        result_add_headers(Z_OBJ_P(result), handle_config(hold->limiter), hold->group);
    return result;
}

/* A receipt needs room in the store, so a request that is only counted gets none. */
void return_request_hold(zval *return_value, struct handle *limiter, ration_group *group,
                         const struct terms *terms)
{
    struct hold *hold = hold_new(return_value, limiter, group, true);
    hold->kept[hold->kept_count++] = opened_hold(limiter->policies);
    uint32_t needs = 0;
    for (size_t i = 0; i < group->count; i++)
        needs |= ration_policy_describe(group->members[i]->policy)->needs;
    hold_take(hold, terms, needs != 0 ? RATION_HOLD : 0);
}

static void throw_refused(const ration_group *group, zval *result)
{
    zend_object *exception =
        zend_throw_exception_ex(classes.refused, 0, "refused; retry after %" PRId64 " s",
                                ration_seconds(group->result.retry_after_us));
    zend_update_property(classes.refused, exception, ZEND_STRL("result"), result);
}

static void return_work(zval *return_value, zval *hold, zend_fcall_info *work,
                        zend_fcall_info_cache *cache)
{
    work->retval = return_value;
    work->params = hold;
    work->param_count = 1;
    zend_call_function(work, cache);
    if (Z_ISREF_P(return_value))
        zend_unwrap_reference(return_value);
    /* A generator's work has yet to run, and it has the hold as its argument. */
    if (Z_TYPE_P(return_value) != IS_OBJECT || Z_OBJCE_P(return_value) != zend_ce_generator)
        finish_quietly(hold_of(Z_OBJ_P(hold)));
}

ZEND_METHOD(Ration_Limits, hold)
{
    zend_fcall_info work = empty_fcall_info;
    zend_fcall_info_cache cache = empty_fcall_info_cache;
    struct terms terms = DEFAULT_TERMS;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|f!ld!h", &work, &cache, &terms.cost, &terms.wait_s,
                              &terms.wait_is_null, &terms.costs) != SUCCESS)
        RETURN_THROWS();
    struct limits *limits = THIS_LIMITS;
    ration_group *group = limits_group(limits);
    if (group == NULL)
        RETURN_THROWS();

    zval object;
    struct hold *hold = hold_new(&object, limits->limiter, group, limits->joined != NULL);
    struct limits *parts[RATION_MAX_REQUESTS];
    for (size_t i = 0, count = limits_parts(limits, parts); i < count; i++)
        hold->kept[hold->kept_count++] = opened_hold(parts[i]->limiter->policies);
    zval *result = hold_take(hold, &terms, RATION_HOLD);
    if (result != NULL && !group->result.accepted)
        throw_refused(group, result);
    else if (result != NULL && ZEND_FCI_INITIALIZED(work))
        return_work(return_value, &object, &work, &cache);
    else if (result != NULL)
        RETVAL_COPY(&object);
    zval_ptr_dtor(&object);
}

/* ---- Its methods ----------------------------------------------------------------------------- */

static void amend(INTERNAL_FUNCTION_PARAMETERS, ration_operation operation)
{
    struct hold *hold = THIS_HOLD;
    struct terms terms = NO_TERMS;
    bool has_costs = operation == RATION_SETTLE || operation == RATION_CHARGE;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), has_costs ? "|l!h" : "", &terms.cost,
                              &terms.cost_is_null, &terms.costs) != SUCCESS)
        RETURN_THROWS();
    if (operation == RATION_GIVE_BACK && ration_group_receipt(hold->group) == NULL) {
        terms.cost = hold->cost;
        terms.cost_is_null = false;
        hold->cost = 0;
        if (terms.cost == 0)
            RETURN_FALSE;
    }
    if (!run_terms(hold->limiter, hold->group, (ration_action){.operation = operation}, &terms))
        RETURN_THROWS();
    if (operation == RATION_CHARGE)
        RETURN_OBJ(group_result_new(hold->group, hold->is_joined, false));
    RETURN_BOOL(hold->group->done);
}

ZEND_METHOD(Ration_Hold, settle)
{
    amend(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_SETTLE);
}

ZEND_METHOD(Ration_Hold, charge)
{
    amend(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_CHARGE);
}

ZEND_METHOD(Ration_Hold, extend)
{
    amend(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_EXTEND);
}

ZEND_METHOD(Ration_Hold, giveBack)
{
    amend(INTERNAL_FUNCTION_PARAM_PASSTHRU, RATION_GIVE_BACK);
}

ZEND_METHOD(Ration_Hold, finish)
{
    zend_long status = 0;
    struct hold *hold = THIS_HOLD;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|l", &status) == SUCCESS &&
        (status == 0 || check_range("status", status, MAX_HTTP_STATUS)) &&
        run_action(hold->limiter, hold->group,
                   (ration_action){RATION_FINISH, .http_status = (int)status}))
        RETURN_BOOL(hold->group->done);
}

ZEND_METHOD(Ration_Hold, lost)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_BOOL(ration_group_lost(THIS_HOLD->group));
}

ZEND_METHOD(Ration_Hold, headers)
{
    zval *others = NULL;
    uint32_t count = 0;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "*", &others, &count) != SUCCESS)
        RETURN_THROWS();
    const ration_group **groups = safe_emalloc(count + 1, sizeof(const ration_group *), 0);
    for (uint32_t i = 0; i < count && EG(exception) == NULL; i++) {
        if (Z_TYPE(others[i]) == IS_OBJECT && Z_OBJCE(others[i]) == classes.hold)
            groups[i] = hold_of(Z_OBJ(others[i]))->group;
        else
            zend_wrong_parameter_class_error(i + 1, ZSTR_VAL(classes.hold->name), &others[i]);
    }
    groups[count] = THIS_HOLD->group;
    if (EG(exception) == NULL)
        write_headers(return_value, handle_config(THIS_HOLD->limiter), groups, count + 1);
    efree(groups);
}
