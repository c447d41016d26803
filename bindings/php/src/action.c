#include "action.h"

#include "clock.h"
#include "errors.h"

static bool add_unit_costs(HashTable *costs, ration_action *action, cost_room room)
{
    if (zend_hash_num_elements(costs) > MAX_UNITS) {
        throw_invalid("too many units in $costs; the most is %d", MAX_UNITS);
        return false;
    }
    zend_string *unit;
    const zval *cost;
    ZEND_HASH_FOREACH_STR_KEY_VAL(costs, unit, cost)
    {
        ZVAL_DEREF(cost);
        if (unit == NULL || zend_str_has_nul_byte(unit) || Z_TYPE_P(cost) != IS_LONG) {
            throw_invalid("$costs must give an int for each unit, as in ['tokens' => 1200]");
            return false;
        }
        room[action->cost_count++] = (ration_cost){ZSTR_VAL(unit), Z_LVAL_P(cost)};
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

bool apply_terms(const struct terms *terms, ration_action *action, cost_room room)
{
    action->flags |= (terms->force ? RATION_FORCE : 0) | (terms->receipt ? RATION_RECEIPT : 0) |
                     (terms->wait_is_null ? 0 : RATION_OWN_WAIT);
    action->costs = room;
    if (!terms->cost_is_null)
        room[action->cost_count++] = (ration_cost){NULL, terms->cost};
    return (terms->wait_is_null || check_seconds("wait", terms->wait_s, 0, &action->wait_us)) &&
           (terms->costs == NULL || add_unit_costs(terms->costs, action, room));
}

/* Those that pcntl_async_signals() would run once the method has returned. */
static bool run_signal_handlers(void)
{
    if (zend_atomic_bool_load_ex(&EG(vm_interrupt)) && zend_interrupt_function != NULL)
        zend_interrupt_function(EG(current_execute_data));
    return EG(exception) == NULL;
}

static bool sleep_unless_interrupted(int64_t duration_us)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    int64_t beyond_second_us = until.tv_nsec / 1000 + 1 + duration_us;
    until.tv_sec += beyond_second_us / RATION_SECOND;
    until.tv_nsec = beyond_second_us % RATION_SECOND * 1000;
    while (run_signal_handlers()) {
        if (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) != EINTR)
            return true;
    }
    return false;
}

static bool pass_time(struct handle *limiter, int64_t duration_us)
{
    if (limiter->clock == NULL)
        return sleep_unless_interrupted(duration_us);
    return clock_call_sleep(limiter, duration_us) && clock_read(limiter);
}

bool run_action(struct handle *limiter, ration_group *group, ration_action action)
{
    if (!clock_read(limiter))
        return false;
    action.flags |= RATION_IN_STEPS;
    ration_status status = ration_group_run(group, &action);
    while (status == RATION_OK && group->sleep_us != 0) {
        action.operation = pass_time(limiter, group->sleep_us) ? RATION_RESUME : RATION_CANCEL;
        status = ration_group_run(group, &action);
    }
    /* What ended a wait is the exception to report, even if the booking has to stand. */
    return EG(exception) == NULL && succeeded(status, &group->error);
}

bool run_terms(struct handle *limiter, ration_group *group, ration_action action,
               const struct terms *terms)
{
    cost_room room;
    return apply_terms(terms, &action, room) && run_action(limiter, group, action);
}
