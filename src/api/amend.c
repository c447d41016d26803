#include "api/amend.h"

#include "api/engine.h"
#include "api/line.h"
#include "api/result.h"
#include "api/routes.h"
#include "api/take.h"

/* ---- One amendment of each member ------------------------------------------------------------ */

static bool goes_by_receipt(const struct group *group)
{
    return group->has_receipt && !(group->operation == RATION_GIVE_BACK && group->cost_count != 0);
}

static void plan(const struct group *group, struct member *member, enum verb verb, limit_set limits)
{
    bool by_receipt = goes_by_receipt(group);
    member->verb = verb;
    member->wanted = limits;
    member->route = by_receipt && member->knows_route ? member->receipt_route : ROUTE_OWN;
    member->cause = RATION_OK;
    member->reply.done = false;
    member->is_open = limits != 0 && (!by_receipt || member->receipt.nonce != 0);
}

static step hear_members;

static void ask_members(struct group *group)
{
    for_each_member (member, group)
        if (member->is_open)
            engine_ask(group, member, member->verb, member->wanted, false)->receipt =
                goes_by_receipt(group) ? &member->receipt : NULL;
    group->next = group->job_count != 0 ? hear_members : group->then;
}

/* A receipt is good on one route at most, so one that is not found can be tried on the others. */
static bool try_another_route(const struct group *group, struct member *member)
{
    bool has_failed = is_store_failure(member->reply.status);
    bool is_stray = member->reply.status == RATION_OK && !member->reply.done &&
                    goes_by_receipt(group) && !member->knows_route;
    if (is_stray && route_to_network(group->store, member))
        return true;
    if (!(has_failed || is_stray) || member->on_failure != RATION_ON_FAILURE_LOCAL ||
        member->route == ROUTE_FALLBACK)
        return false;
    member->route = ROUTE_FALLBACK;
    return true;
}

static void hear_members(struct group *group)
{
    for_each_member (member, group) {
        if (!member->is_open)
            continue;
        bool is_second_try = member->route == ROUTE_FALLBACK && !member->knows_route;
        if (member->cause == RATION_OK && !is_second_try)
            member->cause = member->reply.status;
        member->is_open = try_another_route(group, member);
        /* The fallback would finish a take that it never saw. */
        if (member->reply.done && member->verb != VERB_FINISH)
            member->cause = RATION_OK;
    }
    group->next = ask_members;
}

static void conclude(struct group *group)
{
    bool needs_all = group->operation == RATION_EXTEND || group->operation == RATION_FINISH;
    ration_status status = RATION_OK;
    group->view.done = needs_all;
    for_each_member (member, group) {
        status = status != RATION_OK ? status : member->cause;
        if (!needs_all)
            group->view.done |= member->reply.done;
        else if (member->receipt.nonce != 0 && leases_of(member) != 0 &&
                 member->verb != VERB_GIVE_BACK)
            group->view.done &= member->reply.done;
        else if (group->operation == RATION_EXTEND && (!is_shadow(member) || group->count == 1))
            group->view.done &= leases_of(member) == 0 && !is_denied(member);
    }
    if (engine_fails(group, status))
        return;
    group->is_lost |= needs_all && !group->view.done;
    if (group->operation != RATION_EXTEND)
        line_nudge(group);
}

static void run(struct group *group, step *then)
{
    group->then = then;
    group->next = ask_members;
}

static bool lacks_receipt(struct group *group, const char *verb)
{
    return !group->has_receipt && engine_fails(group, fail(&group->view.error, RATION_INVALID,
                                                           "to %s a take, give its receipt", verb));
}

/* The limits that have a cost, but for leases. */
static limit_set costed(const struct member *member)
{
    limit_set limits = 0;
    for (size_t i = 0; i < member->call.count; i++)
        limits |= (limit_set)(member->limits[i].cost != RATION_UNCHANGED) << i;
    return limits & ~leases_of(member);
}

/* ---- Give back, release and extend ----------------------------------------------------------- */

/* Leases that were freed on purpose are not lost when the work ends. */
static void conclude_freeing(struct group *group)
{
    conclude(group);
    for_each_member (member, group) {
        member->is_freed |= member->cause == RATION_OK && goes_by_receipt(group);
        if (group->operation == RATION_GIVE_BACK && group->cost_count == 0 &&
            member->cause == RATION_OK && !only_looks(member))
            forget_payment(member);
    }
    group->is_holding &= group->view.status != RATION_OK || !goes_by_receipt(group);
}

/* With neither a receipt nor costs, a group that has taken gives back what that paid, if anything.
 */
void amend_give_back(struct group *group)
{
    for_each_member (member, group) {
        for (size_t i = 0; group->has_taken && group->cost_count == 0 && i < member->call.count;
             i++)
            member->limits[i].cost =
                member->paid[i] != 0 && !only_looks(member) ? member->paid[i] : RATION_UNCHANGED;
        plan(group, member, VERB_GIVE_BACK,
             goes_by_receipt(group) ? all_limits(member) : costed(member));
    }
    run(group, conclude_freeing);
}

/* A tier may do without its policy's lease. It has none to free or to lose then. */
void amend_leases(struct group *group)
{
    bool releases = group->operation == RATION_RELEASE;
    const char *verb = releases ? "release" : "extend";
    if (lacks_receipt(group, verb))
        return;
    bool may_have_lease = group->count == 0;
    for_each_member (member, group) {
        plan(group, member, releases ? VERB_RELEASE : VERB_EXTEND, leases_of(member));
        may_have_lease |= member->wanted != 0 ||
                          (member->view.policy != NULL && member->view.policy->tier_name != NULL);
    }
    run(group, releases ? conclude_freeing : conclude);
    if (!may_have_lease)
        engine_fails(group, fail(&group->view.error, RATION_INVALID,
                                 "there is no lease to %s; name the take's rule, such as "
                                 "3 concurrent",
                                 verb));
}

/* ---- Settle and charge ----------------------------------------------------------------------- */

/* What charges have counted beyond the take's estimate. */
static int64_t excess(const struct member *member, size_t index, int64_t spent)
{
    return most(spent - member->paid[index], 0);
}

static void conclude_settling(struct group *group)
{
    conclude(group);
    for_each_member (member, group) {
        for (size_t i = 0; i < member->call.count; i++) {
            if (member->wanted >> i & 1 && member->cause == RATION_OK) {
                member->paid[i] = 0;
                member->spent[i] = RATION_UNCHANGED;
            }
        }
    }
}

void amend_settle(struct group *group)
{
    if (lacks_receipt(group, "settle"))
        return;
    for_each_member (member, group) {
        plan(group, member, VERB_SETTLE, costed(member));
        for (size_t i = 0; i < member->call.count; i++)
            if (member->wanted >> i & 1)
                member->limits[i].cost =
                    most(member->limits[i].cost - excess(member, i, member->spent[i]), 0);
    }
    run(group, conclude_settling);
}

static bool any_has_failed(struct group *group)
{
    for_each_member (member, group)
        if (member->has_failed && !is_shadow(member))
            return engine_fails(group, member->cause);
    return false;
}

static void conclude_charging(struct group *group)
{
    if (any_has_failed(group))
        return;
    for_each_member (member, group)
        memcpy(member->spent, member->to_be_spent, member->call.count * sizeof *member->spent);
    result_build_charge(group);
    group->view.done = true;
}

void amend_charge(struct group *group)
{
    for_each_member (member, group) {
        limit_set named = costed(member);
        member->wanted = 0;
        for (size_t i = 0; i < member->call.count; i++) {
            struct limit *limit = &member->limits[i];
            int64_t spent = member->spent[i];
            member->to_be_spent[i] = spent;
            if (!(named >> i & 1))
                continue;
            member->to_be_spent[i] = least(most(spent, 0) + limit->cost, INT64_MAX / 2);
            limit->cost = excess(member, i, member->to_be_spent[i]) - excess(member, i, spent);
            member->wanted |= (limit_set)(limit->cost != 0) << i;
        }
        member->is_open = member->wanted != 0;
        if (!member->is_open && !member->knows_route)
            member->view.result = (ration_result){.accepted = true};
    }
    group->then = conclude_charging;
    group->next = take_by_force;
}

/* ---- Finish ---------------------------------------------------------------------------------- */

/* After a failure it can be finished again, and no response counts twice. */
static void conclude_finishing(struct group *group)
{
    any_has_failed(group);
    for_each_member (member, group) {
        member->has_counted |= member->wanted != 0 && !member->has_failed;
        if (group->view.status == RATION_OK)
            forget_payment(member);
    }
    group->view.needs_finish = group->view.status != RATION_OK;
}

/* A shadow that would have refused the request would have seen no response. */
static void count_response(struct group *group)
{
    for_each_member (member, group)
        member->reply.done |= member->is_freed;
    conclude(group);
    group->view.done &= !group->is_lost;
    group->is_holding &= group->view.status != RATION_OK;
    for_each_member (member, group) {
        member->is_freed |= member->cause == RATION_OK;
        member->is_open = member->sees_response && !member->view.result.shadow_refused &&
                          member->call.count != 0 && !member->has_counted &&
                          policy_counts(member->view.policy, group->http_status);
        member->wanted = member->is_open ? all_limits(member) : 0;
        for (size_t i = 0; i < member->call.count; i++)
            member->limits[i].cost = member->paid[i];
    }
    group->then = conclude_finishing;
    group->next = take_by_force;
}

static void drop_receipts(struct group *group)
{
    for_each_member (member, group) {
        bool refunds =
            member->sees_response && policy_refunds(member->view.policy, group->http_status);
        plan(group, member, refunds ? VERB_GIVE_BACK : VERB_FINISH,
             group->has_receipt ? all_limits(member) : 0);
    }
    run(group, count_response);
}

/* If this fails the estimates stay, and the failure shows when the receipts are dropped. */
static void refund_unspent(struct group *group)
{
    for_each_member (member, group) {
        limit_set unspent = 0;
        for (size_t i = 0; i < member->call.count; i++) {
            member->limits[i].cost = member->spent[i];
            unspent |= (limit_set)(member->spent[i] >= 0 && member->spent[i] < member->paid[i])
                       << i;
        }
        plan(group, member, VERB_SETTLE, group->has_receipt ? unspent : 0);
    }
    run(group, drop_receipts);
}

void amend_finish(struct group *group)
{
    group->view.done = !group->is_lost;
    group->next = group->view.needs_finish ? refund_unspent : NULL;
}
