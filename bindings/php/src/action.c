#include "action.h"

#include "result.h"

void apply_terms(const struct terms *terms, ration_action *action, cost_room room)
{
    action->flags |= (terms->force ? RATION_FORCE : 0) | (terms->receipt ? RATION_RECEIPT : 0) |
                     (terms->wait_is_null ? 0 : RATION_OWN_WAIT);
    action->wait_us = terms->wait_is_null ? 0 : microseconds("wait", terms->wait_s, 0);
    action->costs = room;
    /* A take is quickest if it names no cost, which stands for 1. */
    if (!terms->cost_is_null && (terms->cost != 1 || action->operation > RATION_PEEK))
        room[action->cost_count++] = (ration_cost){NULL, terms->cost};
    if (terms->costs == NULL)
        return;
    if (zend_hash_num_elements(terms->costs) > MAX_UNITS) {
        throw_invalid("too many units in $costs; the most is %d", MAX_UNITS);
        return;
    }
    const zend_string *unit;
    const zval *cost;
    ZEND_HASH_FOREACH_STR_KEY_VAL(terms->costs, unit, cost)
    {
        ZVAL_DEREF(cost);
        if (unit == NULL || ZSTR_LEN(unit) == 0 || zend_str_has_nul_byte(unit) ||
            Z_TYPE_P(cost) != IS_LONG)
            throw_invalid("$costs must give an int for each unit, as in ['tokens' => 1200]");
        else
            room[action->cost_count++] = (ration_cost){ZSTR_VAL(unit), Z_LVAL_P(cost)};
    }
    ZEND_HASH_FOREACH_END();
}

ration_group *group_of_parts(const struct handle *handle)
{
    ration_request requests[RATION_MAX_REQUESTS];
    size_t count = handle->part_count;
    for (size_t i = 0; i < count; i++)
        requests[i] = handle->parts[i]->request;
    ration_group *group = NULL;
    ration_error error;
    if (EG(exception) == NULL)
        succeeded(
            ration_group_new(store_of(handle), count > 0 ? requests : NULL, count, &group, &error),
            &error);
    return group;
}

void return_outcome(zval *return_value, const struct handle *handle, ration_group *group,
                    ration_operation operation, const struct terms *terms)
{
    if (!succeeded(group->status, &group->error))
        RETURN_THROWS();
    if (operation == RATION_BLOCK || operation == RATION_OBSERVE)
        RETURN_LONG(ration_seconds(group->ends_in_us));
    if (operation > RATION_PEEK && operation != RATION_CHARGE)
        RETURN_BOOL(group->done);
    bool has_receipt = operation <= RATION_BOOK && (terms->receipt || group->lease_us != 0);
    RETVAL_OBJ(group_result_new(group, handle->is_joined, has_receipt));
    if (terms->headers)
        result_add_headers(Z_OBJ_P(return_value), config_of(handle), group);
}

/* A take that waits sleeps here and not in the library, so that PHP code can run meanwhile. If that
 * throws, the turn is given back, and that exception stands even if the booking has to. */
void return_action(zval *return_value, struct handle *handle, ration_action action,
                   const struct terms *terms)
{
    cost_room room;
    apply_terms(terms, &action, room);
    ration_group *group = handle->group != NULL ? handle->group : group_of_parts(handle);
    if (group != NULL && is_ready(handle)) {
        ration_operation operation = action.operation;
        action.flags |= RATION_IN_STEPS;
        while (ration_group_run(group, &action) == RATION_OK && group->sleep_us != 0) {
            clock_sleep(handle, group->sleep_us);
            action.operation = is_ready(handle) ? RATION_RESUME : RATION_CANCEL;
        }
        return_outcome(return_value, handle, group, operation, terms);
    }
    if (group != handle->group)
        ration_group_free(group);
}

/* Making a group costs as much as a take. One request needs none, unless it has a tier to find or a
 * lease. Returns false if a group has to answer, which also explains any mistake. */
static bool return_plain_take(zval *return_value, struct handle *limits, const struct terms *terms)
{
    if (limits->is_joined || limits->part_count != 1)
        return false;
    ration_request request = limits->parts[0]->request;
    const ration_policy_info *policy =
        request.policy != NULL ? ration_policy_describe(request.policy) : NULL;
    bool waits = terms->wait_is_null ? request.wait_us != 0 : terms->wait_s != 0;
    if (waits || terms->receipt || terms->force || terms->headers ||
        (terms->costs != NULL && zend_hash_num_elements(terms->costs) != 0) ||
        (policy != NULL &&
         (policy->needs != 0 || (policy->tier_count != 0 && policy->tier == NULL))) ||
        !is_ready(limits))
        return false;
    ration_result result;
    ration_result each[RATION_MAX_LIMITS];
    ration_error error;
    request.cost = terms->cost;
    request.wait_us = 0;
    request.each = each;
    ration_status status = ration_request_book(store_of(limits), &request, &result, &error);
    if (status != RATION_INVALID && succeeded(status, &error))
        RETVAL_OBJ(request_result_new(
            &result, each, policy != NULL ? policy->rule_count : request.limit_count, &error));
    return status != RATION_INVALID;
}

void return_take(zval *return_value, struct handle *limits, ration_operation operation,
                 const struct terms *terms)
{
    if (!return_plain_take(return_value, limits, terms))
        return_action(return_value, limits, (ration_action){.operation = operation}, terms);
}

zval *hold_take(struct handle *hold, ration_group *group, const struct terms *terms, uint32_t flags)
{
    hold->group = group;
    hold->process = getpid();
    zval *result = fresh_property(&hold->object, 0);
    return_action(result, hold, (ration_action){RATION_TAKE, .flags = flags}, terms);
    if (EG(exception) == NULL && !group->result.accepted)
        result_add_headers(Z_OBJ_P(result), config_of(hold), group);
    return result;
}
