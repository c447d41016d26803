/* Several Limits in one call: all or nothing, or as a batch. */
#include "classes.h"
#include "clock.h"
#include "errors.h"
#include "limits_object.h"
#include "result.h"
#include "terms.h"
#include "wait.h"

struct group {
    struct handle *limiter;
    struct terms terms;
    /* A copy of the caller's array, in which a clock or a signal handler could replace a Limits. */
    HashTable *members;
    size_t count;
    ration_request *requests;
    struct request_room *rooms;
    ration_result *results;
};

static void set_under_key(HashTable *array, zend_string *key, zend_ulong index, zend_object *object)
{
    zval value;
    ZVAL_OBJ(&value, object);
    if (key != NULL)
        zend_hash_add_new(array, key, &value);
    else
        zend_hash_index_add_new(array, index, &value);
}

static struct limits *check_member(const struct group *group, const zval *member)
{
    ZVAL_DEREF(member);
    if (Z_TYPE_P(member) != IS_OBJECT || Z_OBJCE_P(member) != classes.limits) {
        zend_argument_type_error(1, "must hold only Ration\\Limits, not %s",
                                 zend_zval_type_name(member));
        return NULL;
    }
    struct limits *limits = limits_of(Z_OBJ_P(member));
    if (limits->limiter->store == group->limiter->store)
        return limits;
    throw_invalid("$limits must all be on this limiter's store; make them with this limiter");
    return NULL;
}

/* Call group_end() whether or not this succeeds. */
static bool group_start(struct group *group, HashTable *members)
{
    uint32_t count = zend_hash_num_elements(members);
    group->terms.takes = true;
    group->terms.costs_are_shared = true;
    group->members = zend_new_array(count);
    group->requests = safe_emalloc(count, sizeof *group->requests, 0);
    group->rooms = safe_emalloc(count, sizeof *group->rooms, 0);
    group->results = safe_emalloc(count, sizeof *group->results, 0);

    zend_ulong index;
    zend_string *key;
    const zval *member;
    ZEND_HASH_FOREACH_KEY_VAL(members, index, key, member)
    {
        struct limits *limits = check_member(group, member);
        if (limits == NULL)
            return false;
        GC_ADDREF(&limits->object);
        set_under_key(group->members, key, index, &limits->object);
        size_t i = group->count++;
        group->requests[i] = limits->request;
        if (!apply_terms(&group->terms, &group->requests[i], &group->rooms[i]))
            return false;
    }
    ZEND_HASH_FOREACH_END();
    return check_shared_units(&group->terms, group->requests, group->count);
}

static void group_end(struct group *group)
{
    efree(group->requests);
    efree(group->rooms);
    efree(group->results);
    zend_array_destroy(group->members);
}

static HashTable *member_results(const struct group *group, const ration_error *error,
                                 bool with_headers)
{
    HashTable *results = zend_new_array((uint32_t)group->count);
    size_t i = 0;
    zend_ulong index;
    zend_string *key;
    ZEND_HASH_FOREACH_KEY(group->members, index, key)
    {
        zend_object *object = request_result_new(&group->requests[i], &group->results[i], error);
        if (with_headers)
            result_add_headers(object, handle_config(group->limiter), &group->requests[i], 1,
                               &group->results[i]);
        set_under_key(results, key, index, object);
        i++;
    }
    ZEND_HASH_FOREACH_END();
    return results;
}

static void return_joint_result(zval *return_value, const struct group *group)
{
    ration_result result;
    ration_error error;
    if (!take_all(group->limiter, group->requests, group->count, &result, group->results, &error))
        RETURN_THROWS();
    zend_object *object = group_result_new(&result, &error, member_results(group, &error, false));
    if (group->terms.headers)
        result_add_headers(object, handle_config(group->limiter), group->requests, group->count,
                           &result);
    RETURN_OBJ(object);
}

static void return_batch_results(zval *return_value, const struct group *group)
{
    ration_error error;
    if (clock_read(group->limiter) &&
        succeeded(ration_take_batch(group->limiter->store, group->requests, group->count,
                                    group->results, NULL, &error),
                  &error))
        RETURN_ARR(member_results(group, &error, group->terms.headers));
}

static void take_group(INTERNAL_FUNCTION_PARAMETERS, struct terms terms,
                       void take(zval *, const struct group *))
{
    HashTable *members;
    ZEND_PARSE_PARAMETERS_START(1, 1 + TERMS_COUNT)
    Z_PARAM_ARRAY_HT(members)
    Z_PARAM_OPTIONAL
    Z_PARAM_TERMS(terms)
    ZEND_PARSE_PARAMETERS_END();

    struct group group = {.limiter = THIS_HANDLE, .terms = terms};
    if (group_start(&group, members))
        take(return_value, &group);
    group_end(&group);
}

ZEND_METHOD(Ration_Limiter, takeAll)
{
    take_group(INTERNAL_FUNCTION_PARAM_PASSTHRU, DEFAULT_TERMS, return_joint_result);
}

ZEND_METHOD(Ration_Limiter, takeBatch)
{
    struct terms without_wait = {.cost = 1, .wait_s = 0};
    take_group(INTERNAL_FUNCTION_PARAM_PASSTHRU, without_wait, return_batch_results);
}
