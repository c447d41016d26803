/* Hold: a group that lives from its take until its work is over. */
#include "action.h"
#include "result.h"

#include <zend_generators.h>

static void return_held(zval *return_value, zval *object, const struct terms *terms,
                        zend_fcall_info *work, zend_fcall_info_cache *cache)
{
    struct handle *hold = handle_of(Z_OBJ_P(object));
    zval *result = hold_take(hold, group_of_parts(hold), terms, RATION_HOLD);
    if (EG(exception) != NULL)
        RETURN_THROWS();
    if (!hold->group->result.accepted) {
        zend_object *refusal =
            zend_throw_exception_ex(classes.refused, 0, "refused; retry after %" PRId64 " s",
                                    ration_seconds(hold->group->result.retry_after_us));
        zend_update_property(classes.refused, refusal, ZEND_STRL("result"), result);
        RETURN_THROWS();
    }
    if (!ZEND_FCI_INITIALIZED(*work))
        RETURN_COPY(object);
    work->retval = return_value;
    work->params = object;
    work->param_count = 1;
    zend_call_function(work, cache);
    if (Z_ISREF_P(return_value))
        zend_unwrap_reference(return_value);
    /* A generator's work has yet to run, and it has the hold as its argument. */
    if (Z_TYPE_P(return_value) != IS_OBJECT || Z_OBJCE_P(return_value) != zend_ce_generator)
        handle_finish(hold);
}

ZEND_METHOD(Ration_Limits, hold)
{
    zend_fcall_info work = empty_fcall_info;
    zend_fcall_info_cache cache = empty_fcall_info_cache;
    struct terms terms = DEFAULT_TERMS;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|f!ld!h", &work, &cache, &terms.cost, &terms.wait_s,
                              &terms.wait_is_null, &terms.costs) != SUCCESS)
        RETURN_THROWS();
    zval object;
    struct handle *hold = handle_derive(&object, classes.hold, THIS);
    handle_add_parts(hold, THIS);
    hold->is_joined = THIS->is_joined;
    return_held(return_value, &object, &terms, &work, &cache);
    zval_ptr_dtor(&object);
}

ZEND_METHOD(Ration_Hold, lost)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_BOOL(ration_group_lost(THIS->group));
}

ZEND_METHOD(Ration_Hold, headers)
{
    zval *others = NULL;
    uint32_t count = 0;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "*", &others, &count) != SUCCESS)
        RETURN_THROWS();
    const ration_group **groups = safe_emalloc(count + 1, sizeof(const ration_group *), 0);
    for (uint32_t i = 0; i < count; i++) {
        if (Z_TYPE(others[i]) == IS_OBJECT && Z_OBJCE(others[i]) == classes.hold)
            groups[i] = handle_of(Z_OBJ(others[i]))->group;
        else
            zend_wrong_parameter_class_error(i + 1, ZSTR_VAL(classes.hold->name), &others[i]);
    }
    groups[count] = THIS->group;
    if (EG(exception) == NULL)
        write_headers(return_value, config_of(THIS), groups, count + 1);
    efree(groups);
}
