#include "api/together.h"

#include "api/amend.h"
#include "api/result.h"

/* One request of the attempt. */
struct member {
    struct plan plan;
    struct answer answer;
    ration_result result;
    ration_status failure; /* how the store is known to fail for it, if it is */
    bool lacks_room;       /* or did so, when all were tried at once */
};

struct group {
    ration_store *store;
    struct attempt *attempt;
    struct member members[RATION_MAX_REQUESTS];
    struct member *voters[RATION_MAX_REQUESTS]; /* those that are not shadows */
    size_t voter_count;
    ration_error failure; /* explains the members' */
};

/* ---- Planning -------------------------------------------------------------------------------- */

static bool share_a_key(const struct call *a, const struct call *b)
{
    if (memcmp(a->scope->salt, b->scope->salt, sizeof a->scope->salt) != 0)
        return false;
    for (size_t i = 0; i < a->count; i++)
        for (size_t j = 0; j < b->count; j++)
            if (same_key(&a->limits[i], &b->limits[j]))
                return true;
    return false;
}

static ration_status plan_all(struct group *group, ration_error *error)
{
    const struct attempt *attempt = group->attempt;
    if (attempt->count > RATION_MAX_REQUESTS)
        return fail(error, RATION_INVALID, "%zu requests at once are too many; the most is %d",
                    attempt->count, RATION_MAX_REQUESTS);
    group->voter_count = 0;
    if (attempt->failure != NULL)
        group->failure = *attempt->failure;
    for (size_t i = 0; i < attempt->count; i++) {
        struct member *member = &group->members[i];
        TRY(plan_take(&member->plan, group->store, &attempt->requests[i], attempt->waited_us,
                      error));
        for (size_t earlier = 0; earlier < i; earlier++)
            if (share_a_key(&group->members[earlier].plan.call, &member->plan.call))
                return fail(error, RATION_INVALID,
                            "two requests have the same key and policy; make them one");
        member->failure = attempt->failure != NULL ? attempt->failure->status : RATION_OK;
        member->lacks_room = false;
        member->plan.call.at_once |= attempt->failure != NULL;
        member->result = (ration_result){.accepted = true};
        if (!member->plan.shadow)
            group->voters[group->voter_count++] = member;
    }
    return RATION_OK;
}

/* ---- One member ------------------------------------------------------------------------------ */

static ration_status ask(struct group *group, struct member *member, ration_error *error)
{
    if (member->failure == RATION_OK)
        return result_fetch(group->store, &member->plan, &member->answer, &member->result, error);
    *error = group->failure;
    return result_build(group->store, &member->plan, error_mark(error, member->failure),
                        &member->answer, &member->result, error);
}

/* Most takes pass at once, and need no receipt. So one is asked for only once there is a wait. */
static ration_status take_alone(struct group *group, struct member *member, ration_error *error)
{
    struct call *call = &member->plan.call;
    int64_t horizon_us = member->failure == RATION_OK ? call->horizon_us : 0;
    bool may_be_blocked = call->key != NULL; /* while it waits, which cancels its booking */
    bool may_cancel = group->attempt->may_cancel || may_be_blocked;
    if (may_cancel && horizon_us != 0 && call->receipt == NULL) {
        call->horizon_us = 0;
        TRY(ask(group, member, error));
        if (member->result.accepted || member->result.blocked ||
            result_ask_again_us(&member->plan, &member->answer) == 0)
            return RATION_OK;
        TRY(plan_receipt(&member->plan, error));
    }
    call->horizon_us = horizon_us;
    return ask(group, member, error);
}

/* A member that was accepted has not been charged, or has been refunded. */
static void void_receipt(const struct member *member)
{
    if (member->plan.request->receipt != NULL)
        *member->plan.request->receipt = (ration_receipt){0};
}

/* ---- In turn --------------------------------------------------------------------------------- */

/* Gives every voter the result of a peek, and notes the ones that the store fails for. */
static ration_status look_ahead(struct group *group, ration_error *error)
{
    struct call calls[RATION_MAX_REQUESTS];
    struct answer answers[RATION_MAX_REQUESTS];
    for (size_t i = 0; i < group->voter_count; i++) {
        calls[i] = group->voters[i]->plan.call;
        calls[i].peek = true;
        calls[i].penalty = NULL;
        calls[i].receipt = NULL;
        answers[i].status = group->voters[i]->failure;
    }
    if (group->voters[0]->failure == RATION_OK)
        group->store->methods->take_batch(group->store, calls, group->voter_count, answers,
                                          &group->failure);
    for (size_t i = 0; i < group->voter_count; i++) {
        struct member *member = group->voters[i];
        struct call take = member->plan.call;
        member->plan.call = calls[i];
        member->answer = answers[i];
        member->failure = answers[i].status;
        ration_status status = member->failure != RATION_OK
                                   ? ask(group, member, error)
                                   : result_build(group->store, &member->plan, RATION_OK,
                                                  &member->answer, &member->result, error);
        member->plan.call = take;
        if (status != RATION_OK && !is_store_failure(status))
            return status;
        /* A failure must not hide another's refusal, so it comes up again in its own turn. */
        member->result.accepted |= status != RATION_OK;
    }
    return RATION_OK;
}

/* The likelier a take is to end the attempt, the sooner it comes. Then there is nothing to refund,
 * which would leave a new key's empty state behind. Any new key may find no room. */
static int place_in_line(const struct member *member)
{
    if (!member->result.accepted)
        return 0;
    return member->lacks_room ? 1 : member->result.used == 0 ? 2 : 3;
}

static void line_up(struct group *group)
{
    for (size_t i = 1; i < group->voter_count; i++) {
        struct member *own = group->voters[i];
        size_t at = i;
        for (; at > 0 && place_in_line(group->voters[at - 1]) > place_in_line(own); at--)
            group->voters[at] = group->voters[at - 1];
        group->voters[at] = own;
    }
}

/* For voters that the store cannot take at once, or that each need their own failure policy. */
static ration_status take_in_turn(struct group *group, ration_error *error)
{
    TRY(look_ahead(group, error));
    line_up(group);
    ration_status status = RATION_OK;
    bool refused = false;
    size_t asked = 0;
    while (asked < group->voter_count && status == RATION_OK) {
        struct member *member = group->voters[asked];
        /* After a refusal, only those that refuse too are asked, since each may have a penalty. */
        if (refused && member->result.accepted)
            break;
        if (member->plan.call.receipt == NULL && (refused || asked + 1 < group->voter_count))
            status = plan_receipt(&member->plan, error);
        if (status == RATION_OK)
            status = ask(group, member, error);
        asked += status == RATION_OK;
        refused |= status == RATION_OK && !member->result.accepted;
    }
    for (size_t i = 0; i < asked && (refused || status != RATION_OK); i++) {
        const struct plan *plan = &group->voters[i]->plan;
        ration_error unused; /* If a refund fails, the key has less than its limit, never more. */
        if (plan->call.receipt != NULL)
            (void)amend_undo(group->store, plan->request, plan->receipt, &unused);
    }
    return refused ? RATION_OK : status;
}

/* ---- At once --------------------------------------------------------------------------------- */

static ration_status take_several(struct group *group, ration_error *error)
{
    ration_store *store = group->store;
    struct call calls[RATION_MAX_REQUESTS];
    struct answer answers[RATION_MAX_REQUESTS];
    for (size_t i = 0; i < group->voter_count; i++) {
        group->voters[i]->plan.call.horizon_us = 0;
        calls[i] = group->voters[i]->plan.call;
        answers[i].status = RATION_OK;
    }
    if (group->attempt->failure != NULL ||
        (store->methods->are_together != NULL &&
         !store->methods->are_together(store, calls, group->voter_count)))
        return take_in_turn(group, error);

    ration_status status = store->methods->take(store, calls, group->voter_count, answers, error);
    for (size_t i = 0; i < group->voter_count && status == RATION_OK; i++) {
        struct member *member = group->voters[i];
        member->answer = answers[i];
        TRY(result_build(store, &member->plan, status, &member->answer, &member->result, error));
    }
    if (!is_store_failure(status))
        return status;
    /* These may concern one key alone, and the other policies have to go on counting. */
    bool of_one_key = status == RATION_FULL || status == RATION_DAMAGED || must_refuse(status);
    group->failure = *error;
    for (size_t i = 0; i < group->voter_count; i++) {
        group->voters[i]->failure = of_one_key ? RATION_OK : status;
        group->voters[i]->lacks_room = answers[i].status == RATION_FULL;
    }
    TRY(take_in_turn(group, error));
    /* Under a flood, these receipts would pile up on the keys that all requests share. */
    for (size_t i = 0; i < group->voter_count && of_one_key; i++) {
        const struct plan *plan = &group->voters[i]->plan;
        if (plan->call.receipt != NULL && plan->request->receipt == NULL)
            amend_confirm(store, plan);
    }
    return RATION_OK;
}

static ration_status take_voters(struct group *group, ration_error *error)
{
    for (size_t i = 0; i < group->voter_count; i++)
        if (group->voters[i]->plan.denied)
            return ask(group, group->voters[i], error);
    if (group->voter_count == 1)
        return take_alone(group, group->voters[0], error);
    return group->voter_count > 1 ? take_several(group, error) : RATION_OK;
}

/* ---- The whole ------------------------------------------------------------------------------- */

/* A shadow is charged when it would have been if it were enforced. Beside other requests it has no
 * way to fail the take, which may have been charged already. */
static ration_status take_shadow(struct group *group, struct member *member, bool others_accept,
                                 ration_error *error)
{
    if (!others_accept) {
        member->plan.call.peek = true;
        member->plan.call.receipt = NULL;
    }
    if (group->attempt->count == 1)
        return ask(group, member, error);
    ration_error cause;
    ration_status status = ask(group, member, &cause);
    if (status == RATION_BUSY && group->voter_count == 0 && member == group->members)
        return fail(error, status, "%s", cause.message);
    if (status != RATION_OK)
        member->result = (ration_result){.accepted = true, .degraded = true, .cause = status};
    if (member->result.degraded)
        *error = cause;
    return RATION_OK;
}

/* Voters come before shadows, a denial before any wait, and limits before a tier without any. */
static bool binds_tighter(const struct member *a, const struct member *b)
{
    if (a->plan.shadow != b->plan.shadow)
        return b->plan.shadow;
    if (a->result.accepted && b->result.accepted && (a->result.limit == 0 || b->result.limit == 0))
        return a->result.limit != 0;
    return result_binds_tighter(&a->result, &b->result);
}

static void sum_up(const struct group *group, ration_result *result)
{
    struct attempt *attempt = group->attempt;
    const struct member *members = group->members;
    size_t binding = 0;
    for (size_t i = 1; i < attempt->count; i++)
        binding = binds_tighter(&members[i], &members[binding]) ? i : binding;
    *result = attempt->count > 0 ? members[binding].result : (ration_result){.accepted = true};
    result->binding_request = (uint8_t)binding;

    bool in_time = true;
    attempt->ask_again_us = 0;
    for (const struct member *member = members; member < members + attempt->count; member++) {
        result->shadow_refused |= member->result.shadow_refused;
        if (member->result.degraded) {
            result->degraded = true;
            result->cause = member->result.cause;
        }
        if (!result->accepted)
            void_receipt(member);
        if (!member->result.accepted) {
            int64_t sleep_us = result_ask_again_us(&member->plan, &member->answer);
            in_time &= sleep_us != 0;
            attempt->ask_again_us = in_time ? most(attempt->ask_again_us, sleep_us) : 0;
        }
    }
    if (attempt->count > 0 && result->delay_us != 0) {
        const struct call *call = &members[binding].plan.call;
        attempt->booked = binding;
        attempt->booking = call->receipt != NULL ? *call->receipt : (struct receipt){0};
    }
}

static ration_status take_group(struct group *group, ration_result *result, ration_error *error)
{
    TRY(store_check(group->store, error));
    if (result == NULL || (group->attempt->requests == NULL && group->attempt->count > 0))
        return fail(error, RATION_INVALID, "the requests or the result are NULL");
    TRY(plan_all(group, error));
    TRY(take_voters(group, error));
    bool accepted = true;
    for (size_t i = 0; i < group->voter_count; i++)
        accepted &= group->voters[i]->result.accepted;
    for (size_t i = 0; i < group->attempt->count; i++)
        if (group->members[i].plan.shadow)
            TRY(take_shadow(group, &group->members[i], accepted, error));
    sum_up(group, result);
    return RATION_OK;
}

ration_status together_take(ration_store *store, struct attempt *attempt, ration_result *result,
                            ration_result *results, ration_error *error)
{
    struct group group;
    group.store = store;
    group.attempt = attempt;
    ration_status status = take_group(&group, result, error);
    if (status != RATION_OK)
        result_void(NULL, false, result);
    for (size_t i = 0; attempt->requests != NULL && i < attempt->count; i++) {
        if (status != RATION_OK)
            result_void(&attempt->requests[i], false, results != NULL ? &results[i] : NULL);
        else if (results != NULL)
            results[i] = group.members[i].result;
    }
    return status;
}

ration_status ration_take_failed(ration_store *store, const ration_request *requests, size_t count,
                                 ration_result *result, ration_result *results, ration_error *error)
{
    ration_error failure = {RATION_UNAVAILABLE, "the caller did not ask it"};
    if (error != NULL && is_store_failure(error->status))
        failure = *error;
    ERROR_OR_SCRATCH(error);
    struct attempt attempt = {.requests = requests, .count = count, .failure = &failure};
    ration_status status = together_take(store, &attempt, result, results, error);
    /* The fallback would have had to wait. */
    if (status == RATION_BUSY)
        *error = failure;
    return status == RATION_BUSY ? failure.status : status;
}
