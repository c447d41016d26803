/* An array of Limits in one call: all or nothing, or as a batch. */
#include "clock.h"
#include "errors.h"
#include "operations.h"
#include "result.h"

/* A group is some kilobytes, so a long batch goes in parts. */
#define BATCH_PART 64

ZEND_METHOD(Ration_Limiter, takeAll)
{
    HashTable *members;
    struct terms terms = DEFAULT_TERMS;
    ZEND_PARSE_PARAMETERS_START(1, 1 + TERMS_COUNT)
    Z_PARAM_ARRAY_HT(members)
    Z_PARAM_OPTIONAL
    Z_PARAM_TERMS(terms)
    ZEND_PARSE_PARAMETERS_END();

    zval object;
    struct limits *all = limits_new(&object, THIS_HANDLE);
    all->joined = zend_new_array(0);
    const zval *member;
    ZEND_HASH_FOREACH_VAL(members, member)
    {
        struct limits *more = limits_from(member, THIS_HANDLE);
        if (more == NULL || !limits_join(all, more))
            break;
    }
    ZEND_HASH_FOREACH_END();
    if (EG(exception) == NULL)
        return_take(return_value, all, RATION_TAKE, &terms);
    if (Z_TYPE_P(return_value) == IS_OBJECT)
        result_name_members(Z_OBJ_P(return_value), members);
    zval_ptr_dtor(&object);
}

/* No PHP code runs between its beginning and its end, so it can point into the caller's array. */
struct batch {
    struct handle *limiter;
    struct terms terms;
    HashTable *results;
    size_t count;
    struct item {
        zend_string *name;
        zend_ulong index;
        struct limits *limits;
        cost_room costs;
    } items[BATCH_PART];
    ration_group *groups[BATCH_PART];
    ration_action actions[BATCH_PART];
};

/* Makes the exception that is pending the item's result. */
static void keep_failure(struct batch *batch, const struct item *item)
{
    zval exception;
    ZVAL_OBJ_COPY(&exception, EG(exception));
    zend_clear_exception();
    set_under_key(batch->results, item->name, item->index, &exception);
}

static void run_part(struct batch *batch)
{
    ration_group_run_batch(batch->groups, batch->actions, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        const struct item *item = &batch->items[i];
        ration_group *group = batch->groups[i];
        if (succeeded(group->status, &group->error)) {
            zval result;
            ZVAL_OBJ(&result, limits_result_new(item->limits, group, &batch->terms, true));
            set_under_key(batch->results, item->name, item->index, &result);
        } else {
            keep_failure(batch, item);
        }
        ration_group_free(group);
    }
    batch->count = 0;
}

/* Limits, or a pair of Limits and their cost or costs. Throws if it returns NULL. */
static struct limits *read_item(const struct batch *batch, const zval *value, struct terms *terms)
{
    ZVAL_DEREF(value);
    if (Z_TYPE_P(value) != IS_ARRAY || zend_hash_num_elements(Z_ARR_P(value)) != 2 ||
        !zend_array_is_list(Z_ARR_P(value)))
        return limits_from(value, batch->limiter);
    const zval *cost = zend_hash_index_find_deref(Z_ARR_P(value), 1);
    if (Z_TYPE_P(cost) == IS_LONG) {
        terms->cost = Z_LVAL_P(cost);
    } else if (Z_TYPE_P(cost) == IS_ARRAY) {
        terms->costs = Z_ARR_P(cost);
    } else {
        throw_invalid("a cost in a batch is an int or an array, not %s", zend_zval_type_name(cost));
        return NULL;
    }
    return limits_from(zend_hash_index_find(Z_ARR_P(value), 0), batch->limiter);
}

static void add_item(struct batch *batch, zend_string *name, zend_ulong index, const zval *value)
{
    struct item *item = &batch->items[batch->count];
    struct terms terms = batch->terms;
    item->name = name;
    item->index = index;
    item->limits = read_item(batch, value, &terms);
    /* It keeps the results in the order of the items. */
    set_under_key(batch->results, name, index, &EG(uninitialized_zval));
    batch->actions[batch->count] = (ration_action){.operation = RATION_BOOK};
    if (item->limits == NULL || !apply_terms(&terms, &batch->actions[batch->count], item->costs) ||
        (batch->groups[batch->count] = limits_group(item->limits)) == NULL)
        keep_failure(batch, item);
    else if (++batch->count == BATCH_PART)
        run_part(batch);
}

static void throw_first_failure(HashTable *results)
{
    zval *result;
    ZEND_HASH_FOREACH_VAL(results, result)
    {
        if (instanceof_function(Z_OBJCE_P(result), zend_ce_throwable)) {
            Z_ADDREF_P(result);
            zend_throw_exception_object(result);
            return;
        }
    }
    ZEND_HASH_FOREACH_END();
}

ZEND_METHOD(Ration_Limiter, takeBatch)
{
    HashTable *members;
    struct terms terms = {.cost = 1, .wait_s = 0};
    bool returns_exceptions = false;
    ZEND_PARSE_PARAMETERS_START(1, 2 + TERMS_COUNT)
    Z_PARAM_ARRAY_HT(members)
    Z_PARAM_OPTIONAL
    Z_PARAM_TERMS(terms)
    Z_PARAM_BOOL(returns_exceptions)
    ZEND_PARSE_PARAMETERS_END();
    if (!clock_read(THIS_HANDLE))
        RETURN_THROWS();

    array_init(return_value);
    struct batch *batch = emalloc(sizeof *batch);
    batch->limiter = THIS_HANDLE;
    batch->terms = terms;
    batch->results = Z_ARR_P(return_value);
    batch->count = 0;
    zend_ulong index;
    zend_string *name;
    const zval *member;
    ZEND_HASH_FOREACH_KEY_VAL(members, index, name, member)
    {
        add_item(batch, name, index, member);
    }
    ZEND_HASH_FOREACH_END();
    run_part(batch);
    efree(batch);
    if (!returns_exceptions)
        throw_first_failure(Z_ARR_P(return_value));
}
