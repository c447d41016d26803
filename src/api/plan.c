#include "api/plan.h"

#include "api/receipt.h"

static const struct scope plain_scope;

static void plan_start(struct plan *plan, const ration_store *store, int64_t cost)
{
    plan->call = (struct call){.scope = &plain_scope, .limits = plan->limits, .count = 1};
    (void)cost;
    plan->on_failure = store->on_failure;
    plan->shadow = false;
}

void plan_key(struct plan *plan, const ration_store *store, const void *key, size_t key_len,
              const ration_rule *rule, int64_t cost)
{
    plan_start(plan, store, cost);
    plan->limits[0] = (struct limit){.key = key, .key_len = key_len, .rule = rule, .cost = cost};
}

static bool same_key(const struct limit *a, const struct limit *b)
{
    return a->key_len == b->key_len && (a->key == b->key || !memcmp(a->key, b->key, a->key_len));
}

/* An order among rules of one kind and period that does not depend on how they were listed. */
static bool ranks_before(const struct limit *a, const struct limit *b)
{
    if (a->rule->algorithm != b->rule->algorithm)
        return a->rule->algorithm < b->rule->algorithm;
    if (a->rule->limit != b->rule->limit)
        return a->rule->limit < b->rule->limit;
    if (rule_capacity(a->rule) != rule_capacity(b->rule))
        return rule_capacity(a->rule) < rule_capacity(b->rule);
    return a < b;
}

static void assign_lanes(struct limit *limits, size_t count, bool in_policy)
{
    for (struct limit *own = limits; own < limits + count; own++) {
        bool alone = !in_policy;
        uint64_t rank = 0;
        for (const struct limit *other = limits; other < limits + count; other++) {
            if (other == own || !same_key(own, other))
                continue;
            alone = false;
            rank += rule_kind(other->rule) == rule_kind(own->rule) &&
                    other->rule->period_us == own->rule->period_us && ranks_before(other, own);
        }
        own->lane = alone ? 0 : (uint64_t)own->rule->period_us * 8 + rank;
    }
}

/* A booking holds up whoever comes next to any of its limits. On one key they would have waited
 * anyway; on a limit that many keys share they would not. */
static bool can_book(const struct call *call)
{
    for (size_t i = 0; i < call->count; i++)
        if (rule_kind(call->limits[i].rule) == KIND_WINDOW ||
            !same_key(&call->limits[i], &call->limits[0]))
            return false;
    return true;
}

static ration_status read_policy(struct plan *plan, const ration_request *request,
                                 ration_error *error)
{
    const ration_policy *policy = request->policy;
    if (request->limits != NULL || request->limit_count != 0)
        return fail(error, RATION_INVALID, "a request has limits or a policy, not both");
    TRY(key_check(request->key, request->key_len, error));
    for (size_t i = 0; i < policy->rule_count; i++)
        plan->limits[i] = (struct limit){.key = request->key,
                                         .key_len = request->key_len,
                                         .rule = &policy->rules[i],
                                         .cost = request->cost};
    plan->call.scope = &policy->scope;
    plan->call.key = request->key;
    plan->call.key_len = request->key_len;
    plan->call.count = policy->rule_count;
    plan->shadow = policy->shadow;
    if (policy->on_failure != RATION_ON_FAILURE_UNSET)
        plan->on_failure = policy->on_failure;
    return RATION_OK;
}

HOT ration_status read_limits(struct plan *plan, const ration_request *request, ration_error *error)
{
    if (request->limits == NULL || request->limit_count == 0)
        return fail(error, RATION_INVALID, "the request has neither limits nor a policy");
    if (request->limit_count > RATION_MAX_LIMITS)
        return fail(error, RATION_INVALID, "%zu limits at once are too many; the most is %d",
                    request->limit_count, RATION_MAX_LIMITS);
    if (request->key != NULL)
        return fail(error, RATION_INVALID,
                    "a request's key is for a policy; limits have their own");
    for (size_t i = 0; i < request->limit_count; i++) {
        const ration_limit *given = &request->limits[i];
        TRY(key_check(given->key, given->key_len, error));
        TRY(rule_check(&given->rule, error));
        TRY(reserved_check("ration_limit", given->reserved[0] | given->reserved[1], error));
        plan->limits[i] = (struct limit){.key = given->key,
                                         .key_len = given->key_len,
                                         .rule = &given->rule,
                                         .cost = request->cost};
    }
    plan->call.count = request->limit_count;
    return RATION_OK;
}

static ration_status read_take(struct plan *plan, const ration_request *request,
                               ration_error *error)
{
    TRY(count_check("cost", request->cost, error));
    for (size_t i = 0; i < plan->call.count; i++)
        TRY(fit_check(plan->limits[i].rule, request->cost, error));
    if (plan->call.peek)
        return RATION_OK;
    if (request->wait_us < 0 || request->wait_us > RATION_MAX_DURATION)
        return fail(error, RATION_INVALID, "the wait must be 0 to 2147483647 s");
    if (request->wait_us != 0 && can_book(&plan->call))
        plan->call.horizon_us = request->wait_us;
    if (request->receipt == NULL)
        return RATION_OK;
    plan->call.receipt = &plan->receipt;
    return receipt_draw(&plan->receipt, error);
}

static ration_status read_give_back(struct plan *plan, const ration_request *request,
                                    ration_error *error)
{
    if (request->receipt == NULL)
        return count_check("cost", request->cost, error);
    plan->call.receipt = &plan->receipt;
    return receipt_read(request->receipt, &plan->receipt, error);
}

ration_status plan_request(struct plan *plan, const ration_store *store,
                           const ration_request *request, enum purpose purpose, ration_error *error)
{
    TRY(store_check(store, error));
    if (request == NULL)
        return fail(error, RATION_INVALID, "the request is NULL");
    const uint64_t *reserved = request->reserved;
    TRY(reserved_check("ration_request", reserved[0] | reserved[1] | reserved[2] | reserved[3],
                       error));
    plan_start(plan, store, request->cost);
    plan->call.peek = purpose == TO_PEEK;
    bool in_policy = request->policy != NULL;
    TRY(in_policy ? read_policy(plan, request, error) : read_limits(plan, request, error));
    if (in_policy || plan->call.count > 1)
        assign_lanes(plan->limits, plan->call.count, in_policy);
    if (purpose == TO_CLEAR)
        return RATION_OK;
    return purpose == TO_GIVE_BACK ? read_give_back(plan, request, error)
                                   : read_take(plan, request, error);
}
