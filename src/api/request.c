/* What front ends need to know of a request, whether it has limits or a policy. */
#include "base/error.h"
#include "config/policy.h"

#include <strings.h>

size_t ration_request_rule_count(const ration_request *request)
{
    if (request->policy != NULL)
        return request->policy->rule_count;
    return request->limits != NULL ? request->limit_count : 0;
}

const ration_rule *ration_request_rule(const ration_request *request, size_t index)
{
    if (index >= ration_request_rule_count(request))
        return NULL;
    return request->policy != NULL ? &request->policy->rules[index] : &request->limits[index].rule;
}

int64_t ration_request_lease_us(const ration_request *request)
{
    int64_t lease_us = 0;
    const ration_rule *rule;
    for (size_t i = 0; (rule = ration_request_rule(request, i)) != NULL; i++)
        if (rule->algorithm == RATION_CONCURRENT && (lease_us == 0 || rule->period_us < lease_us))
            lease_us = rule->period_us;
    return lease_us;
}

static bool counts_unit(const ration_rule *rule, const char *unit)
{
    return rule_has_unit(rule) && strncasecmp(rule->unit, unit, RATION_UNIT_SIZE) == 0;
}

/* A tier may lack a unit that its policy's callers name for every tier. */
static bool is_tier(const ration_request *request)
{
    return request->policy != NULL && ration_policy_tier_name(request->policy) != NULL;
}

static ration_status names_check(const ration_request *request, const ration_cost *named,
                                 size_t named_count, ration_error *error)
{
    for (const ration_cost *own = named; own < named + named_count; own++) {
        if (own->unit == NULL)
            return fail(error, RATION_INVALID, "a cost's unit is NULL");
        for (const ration_cost *earlier = named; earlier < own; earlier++)
            if (strcasecmp(earlier->unit, own->unit) == 0)
                return fail(error, RATION_INVALID, "the cost in %s is given twice; keep one",
                            SHOWN(own->unit));
        bool known = is_tier(request);
        for (size_t i = 0; i < ration_request_rule_count(request); i++)
            known |= counts_unit(ration_request_rule(request, i), own->unit);
        if (!known)
            return fail(error, RATION_INVALID,
                        "no rule counts the unit \"%s\"; a rule names its unit before the slash, "
                        "as in 90000 tokens/min",
                        SHOWN(own->unit));
        if (own->cost < 0)
            return fail(error, RATION_INVALID, "the cost in %s cannot be negative",
                        SHOWN(own->unit));
    }
    return RATION_OK;
}

static ration_status cost_of(const ration_rule *rule, const ration_cost *named, size_t named_count,
                             int64_t *cost, ration_error *error)
{
    for (size_t i = 0; i < named_count; i++) {
        if (counts_unit(rule, named[i].unit)) {
            *cost = named[i].cost;
            return RATION_OK;
        }
    }
    return fail(
        error, RATION_INVALID,
        "the cost in %s is missing; give one for each unit, or drop the word to count requests",
        SHOWN_BYTES(rule->unit, strnlen(rule->unit, RATION_UNIT_SIZE)));
}

ration_status ration_request_set_costs(ration_request *request, const ration_cost *named,
                                       size_t named_count, int64_t costs[RATION_MAX_LIMITS],
                                       ration_error *error)
{
    if (request == NULL || costs == NULL || (named == NULL && named_count > 0))
        return fail(error, RATION_INVALID, "the request or the costs are NULL");
    size_t count = ration_request_rule_count(request);
    if (count > RATION_MAX_LIMITS || named_count > RATION_MAX_LIMITS)
        return fail(error, RATION_INVALID, "a request has at most %d limits, and as many units",
                    RATION_MAX_LIMITS);
    if (named_count > 0)
        TRY(names_check(request, named, named_count, error));
    for (size_t i = 0; i < count; i++) {
        const ration_rule *rule = ration_request_rule(request, i);
        costs[i] = request->cost;
        if (rule_has_unit(rule))
            TRY(cost_of(rule, named, named_count, &costs[i], error));
    }
    request->costs = costs;
    return RATION_OK;
}
