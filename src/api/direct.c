#include "api/direct.h"

#include "api/result.h"

/* It needs no cost, receipt or wait, and its verdict is the store's. */
static bool is_plain(const struct group *group, const struct member *member)
{
    const ration_policy *policy = member->view.policy;
    if (member->wait_us != 0 || member->held_off_us != 0)
        return false;
    if (policy != NULL)
        return !policy->shadow && !policy->denies &&
               (policy->info.needs & (RATION_NEEDS_COSTS | RATION_NEEDS_END)) == 0 &&
               !(member->sees_response && (policy->refunds || group->store->crowded_until_us != 0));
    for (size_t i = 0; i < member->view.rule_count; i++)
        if (rule_has_unit(member->view.rules[i]))
            return false;
    return member->view.rule_count != 0;
}

static void set_terms(struct member *member)
{
    const ration_policy *policy = member->view.policy;
    struct call *call = &member->call;
    call->peek = member->sees_response && policy->counts;
    call->penalty = policy != NULL && policy->penalty.step_count > 0 ? &policy->penalty : NULL;
    call->patience_us = call->horizon_us = 0;
    for (size_t i = 0; i < call->count; i++)
        member->limits[i].cost = 1;
    member->wanted = all_limits(member);
    member->route = ROUTE_OWN;
    member->cause = RATION_OK;
    member->receipt = (struct receipt){0};
    member->wants_receipt = member->is_freed = false;
}

bool direct_take(struct group *group)
{
    ration_store *store = group->store;
    if (group->operation > RATION_BOOK || group->has_terms || group->count == 0 ||
        group->cost_count != 0 ||
        (group->flags & (RATION_FORCE | RATION_RECEIPT | RATION_HOLD)) != 0 ||
        !store_is_local(store) || store->longest_us != 0 || group->view.lease_us != 0)
        return false;
    for (size_t i = 0; i < group->count; i++) {
        struct member *member = &group->members[i];
        if (!is_plain(group, member))
            return false;
        set_terms(member);
        group->calls[i] = member->call;
        group->calls[i].at_once = true;
        memset(&group->answers[i], 0, offsetof(struct answer, verdicts));
    }
    struct job job = {.verb = VERB_TAKE,
                      .calls = group->calls,
                      .count = group->count,
                      .answers = group->answers,
                      .error = &group->job_error};
    store->methods->run(store, &job, 1);
    for (size_t i = 0; i < group->count; i++) {
        const struct answer *answer = &group->answers[i];
        struct member *member = &group->members[i];
        if (answer->status != RATION_OK || answer->degraded)
            return false; /* and nobody was charged */
        memcpy(&member->answer, answer, offsetof(struct answer, verdicts));
        for (size_t j = 0; j < member->call.count; j++)
            member->answer.verdicts[j] = answer->verdicts[j];
    }
    result_build(group);
    group->last = NULL;
    return true;
}
