#include "api/action.h"

#include "api/amend.h"
#include "api/costs.h"
#include "api/direct.h"
#include "api/engine.h"
#include "api/hold.h"
#include "api/keys.h"
#include "api/line.h"
#include "api/lobby.h"
#include "api/make.h"
#include "api/orders.h"
#include "api/receipt.h"
#include "api/result.h"
#include "api/wait.h"

#define KNOWN_FLAGS                                                                                \
    (RATION_FORCE | RATION_AT_ONCE | RATION_RECEIPT | RATION_HOLD | RATION_OWN_WAIT |              \
     RATION_IN_STEPS | RATION_NO_WAIT)

static const struct operation {
    step *first;
    bool has_costs;
    bool frees_leases;
} operations[] = {
    [RATION_TAKE] = {.first = wait_begin, .has_costs = true, .frees_leases = true},
    [RATION_BOOK] = {.first = wait_begin, .has_costs = true, .frees_leases = true},
    [RATION_PEEK] = {.first = wait_begin, .has_costs = true},
    [RATION_GIVE_BACK] = {.first = amend_give_back, .has_costs = true, .frees_leases = true},
    [RATION_SETTLE] = {.first = amend_settle, .has_costs = true},
    [RATION_CHARGE] = {.first = amend_charge, .has_costs = true},
    [RATION_RELEASE] = {.first = amend_leases, .frees_leases = true},
    [RATION_EXTEND] = {.first = amend_leases},
    [RATION_FINISH] = {.first = amend_finish, .frees_leases = true},
    [RATION_CLEAR] = {.first = keys_change},
    [RATION_BLOCK] = {.first = keys_change},
    [RATION_UNBLOCK] = {.first = keys_change},
    [RATION_OBSERVE] = {.first = keys_change},
};

/* ---- The first step of every operation ------------------------------------------------------- */

static bool policy_has_lease(const ration_policy *policy)
{
    for (size_t i = 0; policy != NULL && i < policy->rule_count; i++)
        if (rule_kind(&policy->rules[i]) == KIND_LEASE)
            return true;
    return false;
}

/* A script that holds a policy's lease has to work in a tier that has none. */
static void want_receipts(struct group *group)
{
    bool for_all =
        (group->flags & (RATION_RECEIPT | RATION_HOLD)) != 0 || group->view.lease_us != 0;
    for_each_member (member, group)
        for_all |= member->view.policy != NULL && member->view.policy->tier_name != NULL &&
                   policy_has_lease(member->view.policy->base);
    for_each_member (member, group) {
        const ration_policy *policy = member->view.policy;
        member->wants_receipt =
            for_all || (policy != NULL && member->sees_response && policy->refunds);
    }
}

static ration_status member_lasts_check(const ration_store *store, const struct member *member,
                                        ration_error *error)
{
    for (size_t i = 0; i < member->view.rule_count; i++)
        TRY(duration_lasts_check(store, "a rule", member->limits[i].rule->period_us, error));
    for (size_t i = 0; member->call.penalty != NULL && i < member->call.penalty->step_count; i++)
        TRY(duration_lasts_check(store, "a penalty", member->call.penalty->steps_us[i], error));
    return RATION_OK;
}

static ration_status set_terms(struct group *group, ration_error *error)
{
    bool is_take = group->operation <= RATION_BOOK;
    bool waits = false;
    if (is_take && !group->has_terms)
        want_receipts(group);
    for_each_member (member, group) {
        member_set_stance(member, group->operation);
        member->wait_us = is_take && !member->call.force ? member->wait_us : 0;
        member->is_freed &= !is_take;
        waits |= member->wait_us != 0;
        if (is_take && !member->wants_receipt && group->view.lease_us != 0 &&
            leases_of(member) != 0)
            return fail(error, RATION_INVALID,
                        "a lease can only be released by its receipt; take it with one");
        if (is_take && group->store->longest_us != 0)
            TRY(member_lasts_check(group->store, member, error));
    }
    group->uses_line = waits && group->operation == RATION_TAKE &&
                       (group->flags & (RATION_IN_STEPS | RATION_NO_WAIT)) == 0 &&
                       !store_has_own_time(group->store);

    bool undoes_take = group->operation == RATION_GIVE_BACK && group->cost_count == 0 &&
                       (group->has_receipt || group->has_taken);
    if (!operations[group->operation].has_costs || undoes_take)
        return RATION_OK;
    if (!group->has_terms)
        TRY(costs_spread(group, error));
    return costs_check(group, error);
}

static void prepare(struct group *group)
{
    if (!group->is_answered &&
        (!orders_consult(group, group->resumes == NULL) ||
         engine_fails(group, set_terms(group, &group->view.error)) || direct_take(group)))
        return;
    group->next = group->resumes != NULL ? group->resumes : operations[group->operation].first;
}

/* ---- Beginning ------------------------------------------------------------------------------- */

static void end(struct group *group)
{
    group->is_answered = false;
    line_leave(group);
    bool keeps_result = group->view.cancelled || (group->is_busy && group->progress.has_begun);
    if (group->view.status != RATION_OK && group->operation <= RATION_PEEK && !keeps_result)
        result_void(group);
    if (group->operation <= RATION_BOOK && (group->flags & RATION_HOLD) != 0 &&
        group->view.status == RATION_OK && group->view.result.accepted) {
        group->is_holding = group->view.lease_us != 0;
        group->is_lost = hold_start(group, &(ration_error){0}) != RATION_OK;
    }
}

static void reset(struct group *group, uint32_t flags)
{
    group->view.status = RATION_OK;
    group->view.sleep_us = 0;
    group->at_once = (flags & RATION_AT_ONCE) != 0;
    group->is_busy = group->has_changed = false;
    group->cancel_at_us = 0;
    group->given_up = RATION_OK;
    group->job_count = 0;
}

static ration_status begin(struct group *group, ration_operation operation, uint32_t flags,
                           ration_error *error)
{
    reset(group, flags);
    group->is_ready = false;
    group->view.done = group->view.cancelled = group->view.overloaded = false;
    group->view.ends_in_us = 0;
    group->next = group->resumes = group->last = NULL;
    if ((unsigned)operation >= sizeof operations / sizeof *operations ||
        (flags & ~KNOWN_FLAGS) != 0)
        return fail(error, RATION_INVALID, "there is no such operation or flag");
    if (operation <= RATION_BOOK && group->is_holding)
        return fail(error, RATION_INVALID,
                    "the group still holds a lease; finish it before another take");
    line_leave(group);
    group->last = end;
    group->operation = operation;
    group->flags = flags;
    group->progress = (struct progress){0};
    group->wake = wait_wake_thread;
    group->next = prepare;
    return store_check(group->store, error);
}

void action_begin_with_terms(struct group *group, ration_operation operation, uint32_t flags)
{
    group->has_terms = true;
    engine_fails(group, begin(group, operation, flags, &group->view.error));
}

/* The receipts of several members make one text, with commas between them. */
static ration_status read_receipts(struct group *group, const char *text, ration_error *error)
{
    size_t count = 1;
    for (const char *comma = text; (comma = strchr(comma, ',')) != NULL; comma++)
        count++;
    if (count != group->count && group->count != 0)
        return fail(error, RATION_INVALID, "the receipt is for %zu joined limits, and not %zu",
                    count, group->count);
    for_each_member (member, group) {
        char one[RATION_TEXT_SIZE] = {0};
        size_t len = strcspn(text, ",");
        memcpy(one, text, len < sizeof one ? len : sizeof one - 1);
        text += len + 1;
        ration_receipt sealed;
        struct receipt receipt;
        TRY(ration_receipt_parse(one, &sealed, error));
        TRY(receipt_open(&sealed, &receipt, error));
        member->knows_route &= receipt.nonce == member->receipt.nonce;
        member->receipt = receipt;
    }
    group->has_receipt = group->view.needs_finish = true;
    return RATION_OK;
}

static ration_status read_duration(struct group *group, const ration_action *action,
                                   ration_error *error)
{
    group->duration_us = action->duration_us;
    if (action->operation == RATION_OBSERVE) {
        if (action->headers == NULL && action->header_count > 0)
            return fail(error, RATION_INVALID, "the response's headers are NULL");
        struct clock_source *clock = &group->store->clock;
        group->duration_us = http_pause_us(
            action->http_status, action->headers, action->header_count,
            clock->now_us != NULL ? clock_now_us(clock) : system_time_us(CLOCK_REALTIME));
        group->next = group->duration_us != 0 ? group->next : NULL;
    }
    return action->operation == RATION_BLOCK
               ? order_duration_check(group->store, "a block", group->duration_us, error)
               : RATION_OK;
}

/* A group that has taken nothing stands for an HTTP request that passed earlier. */
static void stand_in_for_request(struct group *group)
{
    for_each_member (member, group) {
        const ration_policy *policy = member->view.policy;
        if (member->knows_route || policy == NULL || !(policy->refunds || policy->counts))
            continue;
        member->sees_response = group->view.needs_finish = true;
        for (size_t i = 0; i < RATION_MAX_LIMITS; i++)
            member->paid[i] = 1;
    }
}

static ration_status read_action(struct group *group, const ration_action *action,
                                 ration_error *error)
{
    TRY(begin(group, action->operation, action->flags, error));
    const struct operation *operation = &operations[action->operation];
    bool is_take = action->operation <= RATION_BOOK;
    TRY(wait_check(action->wait_us, error));
    TRY(costs_keep(group, action->costs, action->cost_members,
                   operation->has_costs ? action->cost_count : 0, error));
    TRY(read_duration(group, action, error));
    if (action->receipt != NULL && action->operation == RATION_GIVE_BACK && group->cost_count != 0)
        return fail(error, RATION_INVALID, "a receipt refunds what it paid; leave the cost out");
    if (action->receipt != NULL && action->operation == RATION_CHARGE)
        return fail(error, RATION_INVALID,
                    "a charge goes by the group's own take; settle a receipt");
    if (action->receipt != NULL && action->operation > RATION_PEEK)
        TRY(read_receipts(group, action->receipt, error));
    group->http_status = action->http_status;
    if (action->operation == RATION_FINISH && action->http_status != 0 && !group->is_http)
        stand_in_for_request(group);
    for_each_member (member, group) {
        member->call.force = is_take && (action->flags & RATION_FORCE) != 0;
        member->wait_us = action->flags & RATION_OWN_WAIT ? action->wait_us : member->view.wait_us;
    }
    if (operation->frees_leases && (is_take || group->cost_count == 0))
        hold_stop(group);
    group->is_lost &= !is_take;
    return RATION_OK;
}

void action_begin(struct group *group, const ration_action *action)
{
    ration_error *error = &group->view.error;
    if (action == NULL) {
        engine_fails(group, fail(error, RATION_INVALID, "the action is NULL"));
    } else if (action->operation != RATION_RESUME && action->operation != RATION_CANCEL) {
        if (engine_fails(group, read_action(group, action, error)) &&
            action->operation <= RATION_PEEK)
            group->view.result = (ration_result){0};
    } else {
        bool is_waiting = group->view.sleep_us != 0 ||
                          (group->view.status == RATION_BUSY && group->progress.has_begun);
        reset(group, action->flags);
        group->resumes = action->operation == RATION_RESUME ? wait_resume : wait_cancel;
        group->last = is_waiting ? end : NULL;
        group->next = is_waiting ? group->resumes : NULL;
    }
}

/* ---- Running --------------------------------------------------------------------------------- */

ration_status action_run(struct group *group, const ration_action *action)
{
    for (;;) {
        engine_run(&group, 1);
        /* What has begun cannot be repeated from the start. Nor can a wait, unless it is in steps.
         */
        bool is_in_steps = (group->flags & RATION_IN_STEPS) != 0;
        if (group->is_busy && (group->has_changed || (group->progress.has_begun && !is_in_steps))) {
            group->is_busy = group->at_once = false;
        } else if (group->view.sleep_us != 0 && !is_in_steps) {
            bool has_slept = wait_sleep(group, action->interrupted, action->context);
            group->view.sleep_us = 0;
            group->next = has_slept ? wait_resume : wait_cancel;
        } else if (group->is_busy) {
            engine_fails(group, fail(&group->view.error, RATION_BUSY,
                                     "the answer would have to wait for a lock or a server"));
            end(group);
            return RATION_BUSY;
        } else {
            return group->view.status;
        }
    }
}
