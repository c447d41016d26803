/* The functions that take a key and a rule, or requests with terms of their own. Each makes a group
 * for the length of the call. */
#include "api/requests.h"

#include "api/action.h"
#include "api/costs.h"
#include "api/engine.h"
#include "api/make.h"
#include "api/receipt.h"
#include "api/wait.h"

_Static_assert(sizeof(struct progress) <= sizeof((ration_turn *)0)->opaque, "it fits a turn");

/* One call of those functions. What it has no use for is NULL. */
struct errand {
    ration_operation operation;
    const ration_request *requests;
    size_t count;
    ration_turn *turn;
    bool cancels;
    ration_result *result;
    ration_result *results;
    bool *done;
};

static ration_status give_costs(struct member *member, const ration_request *request,
                                ration_error *error)
{
    for (size_t i = 0; i < member->call.count; i++) {
        const ration_rule *rule = member->limits[i].rule;
        if (request->costs == NULL && rule != NULL && rule_has_unit(rule))
            return cost_is_missing(rule->unit, error);
        member->limits[i].cost = request->costs != NULL ? request->costs[i] : request->cost;
    }
    return RATION_OK;
}

static ration_status give_terms(struct group *group, struct member *member,
                                const ration_request *request, ration_error *error)
{
    ration_operation operation = group->operation;
    if ((request->flags & ~(RATION_FORCE | RATION_AT_ONCE)) != 0)
        return fail(error, RATION_INVALID, "a request has a flag that is not for requests");
    group->flags |= request->flags & RATION_AT_ONCE;
    group->at_once = (group->flags & RATION_AT_ONCE) != 0;
    member->each = operation <= RATION_PEEK ? request->each : NULL;
    member->call.force = operation <= RATION_BOOK && (request->flags & RATION_FORCE) != 0;
    member->wait_us = request->wait_us;
    member->wants_receipt = request->receipt != NULL;
    if (operation > RATION_PEEK && operation < RATION_CLEAR && request->receipt != NULL) {
        group->has_receipt = true;
        TRY(receipt_open(request->receipt, &member->receipt, error));
    }
    bool has_costs = operation <= RATION_PEEK || operation == RATION_SETTLE ||
                     (operation == RATION_GIVE_BACK && !group->has_receipt);
    return has_costs ? give_costs(member, request, error) : RATION_OK;
}

/* A turn holds no memory, so each step makes the group again from what the last one left. */
static ration_status take_up_turn(struct group *group, const struct errand *errand,
                                  ration_error *error)
{
    struct progress *progress = &group->progress;
    memcpy(progress, errand->turn->opaque, sizeof *progress);
    if (progress->is_booked && progress->booked >= group->count)
        return fail(error, RATION_INVALID, "a turn's steps must all have the same requests");
    if (!progress->has_begun && !errand->cancels)
        return RATION_OK;
    group->resumes = errand->cancels ? wait_cancel : wait_resume;
    group->view.result = *errand->result;
    for (size_t i = 0; i < group->count; i++) {
        struct member *member = &group->members[i];
        if (errand->results != NULL)
            member->view.result = errand->results[i];
        if (errand->requests[i].receipt != NULL && progress->is_booked)
            TRY(receipt_open(errand->requests[i].receipt, &member->receipt, error));
    }
    return RATION_OK;
}

static ration_status errand_begin(ration_store *store, const struct errand *errand,
                                  struct group_room *room, struct group **made, ration_error *error)
{
    *made = NULL;
    TRY(store_check(store, error));
    if (errand->operation <= RATION_PEEK && errand->result == NULL)
        return fail(error, RATION_INVALID, "the result is NULL");
    TRY(group_make(store, errand->requests, errand->count, room, made, error));
    struct group *group = *made;
    action_begin_with_terms(group, errand->operation, errand->turn != NULL ? RATION_IN_STEPS : 0);
    for (size_t i = 0; i < errand->count; i++)
        TRY(give_terms(group, &group->members[i], &errand->requests[i], error));
    group->at_once &= !errand->cancels;
    return errand->turn != NULL ? take_up_turn(group, errand, error) : RATION_OK;
}

static void void_results(const struct errand *errand)
{
    if (errand->result != NULL)
        *errand->result = (ration_result){0};
    for (size_t i = 0; errand->requests != NULL && i < errand->count; i++) {
        const ration_request *request = &errand->requests[i];
        size_t count = request->policy != NULL ? request->policy->rule_count : request->limit_count;
        if (errand->results != NULL)
            errand->results[i] = (ration_result){0};
        if (request->receipt != NULL && errand->operation <= RATION_BOOK)
            *request->receipt = (ration_receipt){0};
        if (request->each != NULL && count <= RATION_MAX_LIMITS)
            memset(request->each, 0, count * sizeof *request->each);
    }
}

static void write_results(const struct errand *errand, const struct group *group)
{
    *errand->result = group->view.result;
    for (size_t i = 0; i < group->count; i++) {
        const struct member *member = &group->members[i];
        if (errand->results != NULL)
            errand->results[i] = member->view.result;
        if (errand->requests[i].receipt != NULL && errand->operation <= RATION_BOOK)
            *errand->requests[i].receipt = receipt_seal(member->receipt);
    }
}

/* `status` is that of errand_begin(), which may have left no group. */
static ration_status errand_end(const struct errand *errand, struct group *group,
                                ration_status status, ration_error *error)
{
    bool has_run = status == RATION_OK;
    if (has_run)
        status = action_run(group, &(ration_action){0});
    if (has_run && error != NULL &&
        (status != RATION_OK || group->view.result.cause != RATION_OK) &&
        group->view.error.message[0] != '\0')
        *error = group->view.error;
    bool keeps_result = has_run && errand->turn != NULL && group->progress.has_begun &&
                        (status == RATION_BUSY || errand->cancels);
    if (errand->operation <= RATION_PEEK && (status == RATION_OK || keeps_result))
        write_results(errand, group);
    else if (errand->operation <= RATION_PEEK)
        void_results(errand);
    if (errand->done != NULL)
        *errand->done = has_run && group->view.done;
    if (has_run && errand->turn != NULL) {
        *errand->turn = (ration_turn){.sleep_us = group->view.sleep_us};
        if (errand->turn->sleep_us != 0 || status == RATION_BUSY)
            memcpy(errand->turn->opaque, &group->progress, sizeof group->progress);
    }
    if (group != NULL)
        group_release(group);
    return status;
}

static ration_status run(ration_store *store, struct errand errand, ration_error *error)
{
    struct group_room room;
    struct group *group;
    ration_status status = errand_begin(store, &errand, &room, &group, error);
    return errand_end(&errand, group, status, error);
}

/* ---- Requests -------------------------------------------------------------------------------- */

ration_status take_generally(ration_store *store, const ration_request *request,
                             ration_result *result, ration_error *error)
{
    return run(store, (struct errand){RATION_BOOK, request, 1, .result = result}, error);
}

ration_status ration_take_all(ration_store *store, const ration_request *requests, size_t count,
                              ration_result *result, ration_result *results, ration_error *error)
{
    return run(store,
               (struct errand){RATION_TAKE, requests, count, .result = result, .results = results},
               error);
}

ration_status ration_request_peek(ration_store *store, const ration_request *request,
                                  ration_result *result, ration_error *error)
{
    return run(store, (struct errand){RATION_PEEK, request, 1, .result = result}, error);
}

ration_status ration_request_give_back(ration_store *store, const ration_request *request,
                                       bool *refunded, ration_error *error)
{
    return run(store, (struct errand){RATION_GIVE_BACK, request, 1, .done = refunded}, error);
}

ration_status ration_request_release(ration_store *store, const ration_request *request,
                                     bool *released, ration_error *error)
{
    return run(store, (struct errand){RATION_RELEASE, request, 1, .done = released}, error);
}

ration_status ration_request_extend(ration_store *store, const ration_request *request, bool *held,
                                    ration_error *error)
{
    return run(store, (struct errand){RATION_EXTEND, request, 1, .done = held}, error);
}

ration_status ration_request_settle(ration_store *store, const ration_request *request,
                                    bool *settled, ration_error *error)
{
    return run(store, (struct errand){RATION_SETTLE, request, 1, .done = settled}, error);
}

ration_status ration_request_clear(ration_store *store, const ration_request *request,
                                   ration_error *error)
{
    return run(store, (struct errand){RATION_CLEAR, request, 1, .done = NULL}, error);
}

static ration_status step_turn(ration_store *store, struct errand errand, ration_error *error)
{
    if (errand.turn == NULL)
        return fail(error, RATION_INVALID, "the turn is NULL");
    return run(store, errand, error);
}

ration_status ration_turn_step(ration_store *store, const ration_request *requests, size_t count,
                               ration_turn *turn, ration_result *result, ration_result *results,
                               ration_error *error)
{
    return step_turn(
        store, (struct errand){RATION_TAKE, requests, count, turn, false, result, results, NULL},
        error);
}

ration_status ration_turn_cancel(ration_store *store, const ration_request *requests, size_t count,
                                 ration_turn *turn, ration_result *result, ration_error *error)
{
    return step_turn(store,
                     (struct errand){RATION_TAKE, requests, count, turn, true, result, NULL, NULL},
                     error);
}

ration_status ration_request_set_costs(ration_request *request, const ration_cost *named,
                                       size_t named_count, int64_t costs[RATION_MAX_LIMITS],
                                       ration_error *error)
{
    if (request == NULL || costs == NULL)
        return fail(error, RATION_INVALID, "the request or the costs are NULL");
    struct group_room room;
    struct group *group;
    /* The caller may have yet to give it a key. */
    ration_request keyed = ration_policy_request(request->policy, "-", 1);
    TRY(group_make(NULL, request->policy != NULL ? &keyed : request, 1, &room, &group, error));
    if (request->cost == RATION_UNCHANGED && named_count > 0)
        group->operation = RATION_SETTLE;
    ration_status status = costs_keep(group, named, NULL, named_count, error);
    if (status == RATION_OK)
        status = costs_spread(group, error);
    for (size_t i = 0; status == RATION_OK && i < group->members->view.rule_count; i++) {
        const struct limit *limit = &group->members->limits[i];
        costs[i] = rule_has_unit(limit->rule) ? limit->cost : request->cost;
    }
    if (status == RATION_OK)
        request->costs = costs;
    group_release(group);
    return status;
}

/* ---- Batches --------------------------------------------------------------------------------- */

ration_status take_batch_generally(ration_store *store, const ration_request *requests,
                                   size_t count, ration_result *results, ration_status *statuses,
                                   ration_status failure, ration_error *error)
{
    struct group *groups[STORE_BATCH];
    struct group *valid[STORE_BATCH] = {NULL};
    ration_status begun[STORE_BATCH];
    size_t valid_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct errand errand = {RATION_BOOK, &requests[i], 1, .result = &results[i]};
        begun[i] = errand_begin(store, &errand, NULL, &groups[i], NULL);
        if (begun[i] == RATION_OK)
            valid[valid_count++] = groups[i];
    }
    engine_run(valid, valid_count);
    for (size_t i = 0; i < count; i++) {
        struct errand errand = {RATION_BOOK, &requests[i], 1, .result = &results[i]};
        ration_error own = {.status = RATION_OK};
        ration_status status = errand_end(&errand, groups[i], begun[i], &own);
        /* A mistake reaches no store, so repeating it only fetches its message. */
        if (begun[i] == RATION_INVALID && failure == RATION_OK)
            status = run(store, errand, &own);
        else if (begun[i] != RATION_OK)
            (void)fail(&own, status, "%s", ration_status_name(status));
        if (statuses != NULL)
            statuses[i] = status;
        if (failure == RATION_OK && (status != RATION_OK || error->status == RATION_OK))
            *error = own;
        failure = failure != RATION_OK ? failure : status;
    }
    return failure;
}

/* ---- One key under one rule ------------------------------------------------------------------ */

static ration_status run_key(ration_store *store, const void *key, size_t key_len,
                             const ration_rule *rule, int64_t cost, int64_t wait_us,
                             struct errand errand, ration_error *error)
{
    ration_limit limit = {key, key_len, rule != NULL ? *rule : (ration_rule){0}};
    ration_request request = {.cost = cost, .costs = &cost, .wait_us = wait_us};
    if (rule != NULL) {
        request.limits = &limit;
        request.limit_count = 1;
    } else if (errand.operation > RATION_PEEK) {
        request.key = key != NULL ? key : "";
        request.key_len = key != NULL ? key_len : 0;
    } else {
        void_results(&errand);
        return fail(error, RATION_INVALID, "the rule is NULL");
    }
    errand.requests = &request;
    errand.count = 1;
    return run(store, errand, error);
}

ration_status take_key_generally(ration_store *store, const void *key, size_t key_len,
                                 const ration_rule *rule, int64_t cost, ration_result *result,
                                 ration_error *error)
{
    return run_key(store, key, key_len, rule, cost, 0,
                   (struct errand){RATION_BOOK, .result = result}, error);
}

ration_status ration_wait(ration_store *store, const void *key, size_t key_len,
                          const ration_rule *rule, int64_t cost, int64_t wait_us,
                          ration_result *result, ration_error *error)
{
    return run_key(store, key, key_len, rule, cost, wait_us,
                   (struct errand){RATION_TAKE, .result = result}, error);
}

ration_status ration_peek(ration_store *store, const void *key, size_t key_len,
                          const ration_rule *rule, int64_t cost, ration_result *result,
                          ration_error *error)
{
    return run_key(store, key, key_len, rule, cost, 0,
                   (struct errand){RATION_PEEK, .result = result}, error);
}

ration_status ration_give_back(ration_store *store, const void *key, size_t key_len,
                               const ration_rule *rule, int64_t cost, bool *refunded,
                               ration_error *error)
{
    return run_key(store, key, key_len, rule, cost, 0,
                   (struct errand){RATION_GIVE_BACK, .done = refunded}, error);
}

ration_status ration_clear(ration_store *store, const void *key, size_t key_len,
                           ration_error *error)
{
    return run_key(store, key, key_len, NULL, 0, 0, (struct errand){RATION_CLEAR, .done = NULL},
                   error);
}
