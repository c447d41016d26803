/* An array of Limits in one call: all or nothing, or as a batch. */
#include "action.h"
#include "result.h"

/* A group is some kilobytes, so a long batch goes in rounds. */
#define ROUND_SIZE 64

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
    struct handle *all = handle_derive(&object, classes.limits, THIS);
    all->is_joined = true;
    const zval *member;
    ZEND_HASH_FOREACH_VAL(members, member)
    {
        handle_add_parts(all, limits_from(member, THIS));
    }
    ZEND_HASH_FOREACH_END();
    return_take(return_value, all, RATION_TAKE, &terms);
    if (EG(exception) == NULL)
        result_name_members(Z_OBJ_P(return_value), members);
    zval_ptr_dtor(&object);
}

/* No PHP code runs between a batch's beginning and its end, so this can point into its items. */
struct round {
    size_t count;
    zval *results[ROUND_SIZE];
    const struct handle *limits[ROUND_SIZE];
    ration_group *groups[ROUND_SIZE];
    ration_action actions[ROUND_SIZE];
    cost_room costs[ROUND_SIZE];
};

static void catch_as(zval *result)
{
    if (EG(exception) != NULL)
        ZVAL_OBJ_COPY(result, EG(exception));
    zend_clear_exception();
}

static void run_round(struct round *round, const struct terms *terms)
{
    ration_group_run_batch(round->groups, round->actions, round->count);
    for (size_t i = 0; i < round->count; i++) {
        return_outcome(round->results[i], round->limits[i], round->groups[i], RATION_BOOK, terms);
        catch_as(round->results[i]);
        ration_group_free(round->groups[i]);
    }
    round->count = 0;
}

/* Limits, or a pair of Limits and their cost or costs. Throws if it returns NULL. */
static struct handle *read_item(const zval *item, const struct handle *limiter, struct terms *terms)
{
    ZVAL_DEREF(item);
    if (Z_TYPE_P(item) != IS_ARRAY || zend_hash_num_elements(Z_ARR_P(item)) != 2 ||
        !zend_array_is_list(Z_ARR_P(item)))
        return limits_from(item, limiter);
    const zval *cost = zend_hash_index_find_deref(Z_ARR_P(item), 1);
    if (Z_TYPE_P(cost) == IS_LONG)
        terms->cost = Z_LVAL_P(cost);
    else if (Z_TYPE_P(cost) == IS_ARRAY)
        terms->costs = Z_ARR_P(cost);
    else
        throw_invalid("a cost in a batch is an int or an array, not %s", zend_zval_type_name(cost));
    return limits_from(zend_hash_index_find(Z_ARR_P(item), 0), limiter);
}

/* `slot` has a copy of the item, and gets its result or its exception in place of that. */
static void add_item(struct round *round, zval *slot, const struct handle *limiter,
                     struct terms terms)
{
    size_t i = round->count;
    round->results[i] = slot;
    round->limits[i] = read_item(slot, limiter, &terms);
    round->actions[i] = (ration_action){.operation = RATION_BOOK};
    apply_terms(&terms, &round->actions[i], round->costs[i]);
    round->groups[i] = round->limits[i] != NULL ? group_of_parts(round->limits[i]) : NULL;
    round->count += round->groups[i] != NULL;
    Z_TRY_DELREF_P(slot);
    ZVAL_NULL(slot);
    catch_as(slot);
}

ZEND_METHOD(Ration_Limiter, takeBatch)
{
    HashTable *items;
    struct terms terms = {.cost = 1, .wait_s = 0};
    bool returns_exceptions = false;
    ZEND_PARSE_PARAMETERS_START(1, 2 + TERMS_COUNT)
    Z_PARAM_ARRAY_HT(items)
    Z_PARAM_OPTIONAL
    Z_PARAM_TERMS(terms)
    Z_PARAM_BOOL(returns_exceptions)
    ZEND_PARSE_PARAMETERS_END();
    if (!is_ready(THIS))
        RETURN_THROWS();

    RETVAL_ARR(zend_array_dup(items));
    struct round *round = emalloc(sizeof *round);
    round->count = 0;
    zval *slot;
    ZEND_HASH_FOREACH_VAL(Z_ARR_P(return_value), slot)
    {
        add_item(round, slot, THIS, terms);
        if (round->count == ROUND_SIZE)
            run_round(round, &terms);
    }
    ZEND_HASH_FOREACH_END();
    run_round(round, &terms);
    efree(round);

    ZEND_HASH_FOREACH_VAL(Z_ARR_P(return_value), slot)
    {
        if (!returns_exceptions && Z_OBJCE_P(slot) != classes.limiter_result) {
            Z_ADDREF_P(slot);
            zend_throw_exception_object(slot);
            return;
        }
    }
    ZEND_HASH_FOREACH_END();
}
