#include "api/direct.h"

#include "api/orders.h"
#include "api/receipt.h"
#include "api/result.h"

/* It does not wait, and the store's verdict on its own key is the last word. */
static bool is_plain(const struct group *group, const struct member *member)
{
    return member->wait_us == 0 && member->held_off_us == 0 && !is_shadow(member) &&
           !is_denied(member) && !(member->sees_response && group->store->crowded_until_us != 0);
}

bool direct_take(struct group *group)
{
    ration_store *store = group->store;
    if (group->operation > RATION_PEEK || group->resumes != NULL || group->count == 0 ||
        store->methods->take_fast == NULL || orders_fault(store, NULL) != RATION_OK)
        return false;
    for (size_t i = 0; i < group->count; i++) {
        struct member *member = &group->members[i];
        member->route = ROUTE_OWN;
        member->cause = RATION_OK;
        member->call.patience_us = member->call.horizon_us = 0;
        struct call *call = &group->calls[i];
        *call = member->call;
        call->at_once = true;
        memset(&group->answers[i], 0, offsetof(struct answer, verdicts));
        if (!is_plain(group, member) ||
            (!call->peek &&
             receipt_renew(&member->receipt, member->wants_receipt, call, NULL) != RATION_OK))
            return false;
    }
    struct job job = {VERB_TAKE, group->calls, group->count, 0, group->answers, &group->job_error};
    store->methods->run(store, &job, 1);
    for (size_t i = 0; i < group->count; i++) {
        if (group->answers[i].status != RATION_OK || group->answers[i].degraded) {
            group->is_answered = group->answers[i].status != RATION_BUSY;
            return false; /* and nobody was charged */
        }
    }
    result_build(group, group->answers);
    return true;
}

bool direct_take_ready(struct group *group, const ration_action *action)
{
    if (!group->is_ready || action == NULL || action->operation != RATION_TAKE ||
        (action->flags | action->cost_count) != 0 || action->wait_us != 0 || group->store == NULL ||
        group->store->longest_us != 0 || !orders_are_none(group->store))
        return false;
    group->is_ready = false;
    return direct_take(group);
}
