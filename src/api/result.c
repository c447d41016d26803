#include "api/result.h"

/* A denied key has no true retry-after, and one of 0 would invite a loop. */
#define DENIED_US RATION_DAY

static void describe(struct member *member, struct answer *answer, limit_set limits)
{
    const struct call *call = &member->call;
    ration_result *result = &member->view.result;
    answer->blocked_us = most(answer->blocked_us, member->held_off_us);
    bool accepted = answer_accepts(call, answer);
    static const ration_result unlimited = {.accepted = true};
    const ration_result *binding = &unlimited;
    ration_result unwanted[RATION_MAX_LIMITS];
    ration_result *each = member->each != NULL ? member->each : unwanted;
    for (size_t i = 0; i < call->count; i++) {
        const struct limit *limit = &call->limits[i];
        ration_result *own = &each[i];
        if (!(limits >> i & 1))
            continue;
        result_of_limit(&answer->verdicts[i], limit->rule, limit->cost, accepted, own);
        own->binding = (uint8_t)i;
        own->degraded = member->cause != RATION_OK;
        own->cause = member->cause;
        result_add_block(answer, own);
        binding = binding == &unlimited || result_binds_tighter(own, binding) ? own : binding;
    }
    *result = *binding;
    result->degraded = member->cause != RATION_OK;
    result->cause = member->cause;
    result_add_block(answer, result);
    if (accepted)
        result->delay_us = answer_wait_us(call, answer);
    if (is_denied(member))
        *result =
            (ration_result){.denied = true, .retry_after_us = DENIED_US, .reset_in_us = DENIED_US};
}

/* Voters come before shadows, a denial before any wait, and limits before a tier without any. */
bool member_binds_tighter(const struct member *a, const struct member *b)
{
    const ration_result *first = &a->view.result;
    const ration_result *second = &b->view.result;
    if (is_shadow(a) != is_shadow(b))
        return is_shadow(b);
    if (first->denied != second->denied)
        return first->denied;
    if (first->accepted && second->accepted && (first->limit == 0 || second->limit == 0))
        return first->limit != 0;
    return result_binds_tighter(first, second);
}

static void sum_up(struct group *group)
{
    ration_result *result = &group->view.result;
    const struct member *binding = group->members;
    for_each_member (member, group) {
        ration_result *own = &member->view.result;
        if (is_shadow(member)) {
            own->shadow_refused = !own->accepted;
            own->accepted = true;
            own->retry_after_us = 0;
            own->delay_us = 0;
        }
        binding = member != binding && member_binds_tighter(member, binding) ? member : binding;
    }
    *result = group->count > 0 ? binding->view.result : (ration_result){.accepted = true};
    result->binding_request = (uint8_t)(binding - group->members);
    for_each_member (member, group) {
        result->shadow_refused |= member->view.result.shadow_refused;
        if (member->cause != RATION_OK) {
            result->degraded = true;
            result->cause = error_mark(&group->view.error, member->cause);
        }
    }
}

void result_build(struct group *group, struct answer *answers)
{
    for_each_member (member, group)
        describe(member, answers != NULL ? answers++ : &member->answer, all_limits(member));
    sum_up(group);
    if (group->operation == RATION_PEEK)
        return;
    bool accepted = group->view.result.accepted;
    group->has_taken = true;
    group->has_receipt = false;
    group->view.needs_finish = false;
    for_each_member (member, group) {
        bool has_passed = accepted && !member->view.result.shadow_refused;
        if (!has_passed || member->call.peek)
            member->receipt = (struct receipt){0};
        member->has_counted = false;
        member->knows_route = true;
        member->receipt_route = member->route;
        forget_payment(member);
        for (size_t i = 0; has_passed && i < member->call.count; i++)
            member->paid[i] = member->limits[i].cost;
        group->has_receipt |= accepted && member->wants_receipt;
        group->view.needs_finish |= accepted && (member->wants_receipt || member->sees_response);
    }
}

/* A charge is never refused. Its result is, if it left a limit overdrawn. */
void result_build_charge(struct group *group)
{
    for_each_member (member, group) {
        if (member->wanted == 0)
            continue;
        for (size_t i = 0; i < member->call.count; i++) {
            struct verdict *verdict = &member->answer.verdicts[i];
            if (verdict->used > rule_capacity(member->limits[i].rule))
                verdict->wait_us = most(verdict->reset_in_us, 1);
        }
        describe(member, &member->answer, member->wanted);
    }
    sum_up(group);
}

void result_void(struct group *group)
{
    group->view.result = (ration_result){0};
    bool is_take = group->operation <= RATION_BOOK;
    group->has_taken |= is_take;
    group->has_receipt &= !is_take;
    group->view.needs_finish &= !is_take;
    for_each_member (member, group) {
        member->view.result = (ration_result){0};
        if (is_take) {
            member->receipt = (struct receipt){0};
            forget_payment(member);
        }
        if (member->each != NULL)
            memset(member->each, 0, member->view.rule_count * sizeof *member->each);
    }
}
