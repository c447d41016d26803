#include "api/plan.h"

#include "api/failure.h"
#include "api/receipt.h"
#include "rule/lanes.h"

static const struct scope plain_scope;

HOT void start(struct plan *plan, const ration_store *store, const ration_policy *policy,
               const void *key, size_t key_len)
{
    plan->call = (struct call){.scope = &plain_scope, .limits = plan->limits};
    plan->on_failure = store->on_failure;
    plan->shadow = false;
    plan->denied = false;
    if (policy == NULL)
        return;
    plan->call.scope = &policy->scope;
    plan->call.key = key;
    plan->call.key_len = key_len;
    plan->call.penalty =
        policy->penalty.step_count > 0 && !policy->shadow ? &policy->penalty : NULL;
    plan->shadow = policy->shadow;
    plan->denied = policy->denies;
    if (policy->on_failure != RATION_ON_FAILURE_UNSET)
        plan->on_failure = policy->on_failure;
}

ration_status plan_key(struct plan *plan, const ration_store *store, const ration_policy *policy,
                       const void *key, size_t key_len, ration_error *error)
{
    TRY(store_check(store, error));
    TRY(key_check(key, key_len, error));
    start(plan, store, policy, key, key_len);
    plan->request = NULL;
    plan->limits[0] = (struct limit){.key = key, .key_len = key_len};
    plan->call.count = 1;
    return RATION_OK;
}

HOT ration_status read_policy(struct plan *plan, const ration_request *request, ration_error *error)
{
    const ration_policy *policy = request->policy;
    if (UNLIKELY(request->limits != NULL || request->limit_count != 0))
        return fail(error, RATION_INVALID, "a request has limits or a policy, not both");
    TRY(key_check(request->key, request->key_len, error));
    for (size_t i = 0; i < policy->rule_count; i++)
        plan->limits[i] =
            (struct limit){request->key, request->key_len, &policy->rules[i], policy->lanes[i], 0};
    plan->call.count = policy->rule_count;
    return RATION_OK;
}

static void assign_lanes(struct limit *limits, size_t count)
{
    for (struct limit *own = limits; own < limits + count; own++) {
        const ration_rule *on_key[RATION_MAX_LIMITS];
        size_t found = 0;
        size_t index = 0;
        for (const struct limit *other = limits; other < limits + count; other++) {
            if (other == own)
                index = found;
            if (same_key(own, other))
                on_key[found++] = other->rule;
        }
        own->lane = lane_of(on_key, found, index);
    }
}

HOT ration_status read_limits(struct plan *plan, const ration_request *request, ration_error *error)
{
    if (UNLIKELY(request->limits == NULL || request->limit_count == 0))
        return fail(error, RATION_INVALID, "the request has neither limits nor a policy");
    if (UNLIKELY(request->limit_count > RATION_MAX_LIMITS))
        return fail(error, RATION_INVALID, "%zu limits at once are too many; the most is %d",
                    request->limit_count, RATION_MAX_LIMITS);
    if (UNLIKELY(request->key != NULL))
        return fail(error, RATION_INVALID,
                    "a request's key is for a policy; limits have their own");
    for (size_t i = 0; i < request->limit_count; i++) {
        const ration_limit *given = &request->limits[i];
        TRY(key_check(given->key, given->key_len, error));
        TRY(rule_check(&given->rule, error));
        plan->limits[i] = (struct limit){given->key, given->key_len, &given->rule, 0, 0};
    }
    plan->call.count = request->limit_count;
    assign_lanes(plan->limits, plan->call.count);
    return RATION_OK;
}

ration_status plan_limits(struct plan *plan, const ration_store *store,
                          const ration_request *request, ration_error *error)
{
    TRY(store_check(store, error));
    if (UNLIKELY(request == NULL))
        return fail(error, RATION_INVALID, "the request is NULL");
    uint32_t unknown_flags = request->flags & ~(RATION_FORCE | RATION_AT_ONCE);
    TRY(reserved_check("ration_request",
                       unknown_flags, error));
    start(plan, store, request->policy, request->key, request->key_len);
    plan->request = request;
    if (UNLIKELY(request->on_failure != RATION_ON_FAILURE_UNSET)) {
        TRY(failure_policy_check(request->on_failure, error));
        plan->on_failure = request->on_failure;
    }
    return request->policy != NULL ? read_policy(plan, request, error)
                                   : read_limits(plan, request, error);
}

ration_status plan_costs(struct plan *plan, int64_t least_requests, int64_t least_units,
                         ration_error *error)
{
    const ration_request *request = plan->request;
    for (size_t i = 0; i < plan->call.count; i++) {
        struct limit *limit = &plan->limits[i];
        if (UNLIKELY(request->costs == NULL && rule_has_unit(limit->rule)))
            return fail(error, RATION_INVALID,
                        "the cost in %s is missing; give one for each unit, or drop the word to "
                        "count requests",
                        limit->rule->unit);
        limit->cost = request->costs != NULL ? request->costs[i] : request->cost;
        TRY(count_check("cost", limit->cost,
                        rule_has_unit(limit->rule) ? least_units : least_requests,
                        rule_max_count(limit->rule), error));
    }
    return RATION_OK;
}

HOT ration_status plan_judgement(struct plan *plan, const ration_store *store,
                                 const ration_request *request, ration_error *error)
{
    TRY(plan_limits(plan, store, request, error));
    TRY(plan_costs(plan, 1, 0, error));
    plan->call.at_once = (request->flags & RATION_AT_ONCE) != 0;
    return RATION_OK;
}

HOT ration_status costs_must_fit(const struct plan *plan, ration_error *error)
{
    for (size_t i = 0; i < plan->call.count; i++)
        TRY(fit_check(plan->limits[i].rule, plan->limits[i].cost, error));
    return RATION_OK;
}

ration_status plan_peek(struct plan *plan, const ration_store *store, const ration_request *request,
                        ration_error *error)
{
    TRY(plan_judgement(plan, store, request, error));
    plan->call.peek = true;
    plan->call.penalty = NULL;
    return costs_must_fit(plan, error);
}

/* A booking holds up whoever comes next to any of its limits. On one key they would have waited
 * anyway; on a limit that many keys share they would not. */
static bool can_book(const struct call *call)
{
    for (size_t i = 0; i < call->count; i++)
        if (!algorithms[call->limits[i].rule->algorithm].books ||
            !same_key(&call->limits[i], &call->limits[0]))
            return false;
    return true;
}

ration_status plan_receipt(struct plan *plan, ration_error *error)
{
    plan->call.receipt = &plan->receipt;
    return receipt_draw(&plan->receipt, error);
}

ration_status plan_take(struct plan *plan, const ration_store *store, const ration_request *request,
                        int64_t waited_us, ration_error *error)
{
    struct call *call = &plan->call;
    TRY(plan_judgement(plan, store, request, error));
    if (UNLIKELY(request->wait_us < 0 || request->wait_us > RATION_MAX_DURATION))
        return fail(error, RATION_INVALID, "the wait must be 0 to 2147483647 s");
    if (UNLIKELY((request->flags & RATION_FORCE) != 0)) {
        call->force = true;
        call->penalty = NULL;
        plan->denied = false;
    } else {
        TRY(costs_must_fit(plan, error));
        call->patience_us = most(request->wait_us - waited_us, 0);
        if (call->patience_us != 0 && can_book(call))
            call->horizon_us = call->patience_us;
    }
    if (request->receipt != NULL)
        return plan_receipt(plan, error);
    for (size_t i = 0; i < call->count; i++)
        if (UNLIKELY(rule_kind(call->limits[i].rule) == KIND_LEASE))
            return fail(error, RATION_INVALID,
                        "a lease can only be released by its receipt; take it with one");
    return RATION_OK;
}

ration_status lone_request_make(struct lone_request *lone, const void *key, size_t key_len,
                                const ration_rule *rule, int64_t cost, ration_error *error)
{
    if (rule == NULL)
        return fail(error, RATION_INVALID, "the rule is NULL");
    lone->limit = (ration_limit){.key = key, .key_len = key_len, .rule = *rule};
    lone->request = (ration_request){.limits = &lone->limit, .limit_count = 1, .cost = cost};
    if (rule_has_unit(rule))
        lone->request.costs = &lone->request.cost;
    return RATION_OK;
}
