/* The public functions of groups. */
#include "api/action.h"
#include "api/direct.h"
#include "api/engine.h"
#include "api/hold.h"
#include "api/line.h"
#include "api/make.h"
#include "api/receipt.h"
#include "api/result.h"

/* A tier that the caller names holds, unless it only repeats the tiers file. */
static void find_tier(struct member *member)
{
    const struct call *call = &member->call;
    bool has_plain_key = call->former_key != NULL;
    const ration_policy *tier =
        tier_of_key(member->view.policy->base, has_plain_key ? call->former_key : call->key,
                    has_plain_key ? call->former_key_len : call->key_len,
                    member->has_client ? &member->client : NULL);
    member->may_be_overridden =
        member->view.tier_source == RATION_TIER_NONE || tier == member->view.policy;
    if (tier != NULL && member->may_be_overridden) {
        member_set_policy(member, tier);
        member->view.tier_source = RATION_TIER_FILE;
    }
}

ration_status ration_group_new(ration_store *store, const ration_request *requests, size_t count,
                               ration_group **group, ration_error *error)
{
    if (group == NULL)
        return fail(error, RATION_INVALID, "the place for the group is NULL");
    *group = NULL;
    struct group *made;
    TRY(group_make(store, requests, count, NULL, &made, error));
    for_each_member (member, made)
        if (member->view.policy != NULL)
            find_tier(member);
    group_note_leases(made);
    *group = &made->view;
    return RATION_OK;
}

ration_status ration_group_match(ration_store *store, const ration_config *config,
                                 const ration_policy *policy, const ration_http_request *request,
                                 ration_group **group, ration_error *error)
{
    if (group != NULL)
        *group = NULL;
    if (config == NULL || request == NULL || group == NULL)
        return fail(error, RATION_INVALID,
                    "the policy file, the request or the place for the group is NULL");
    struct matched matched;
    struct group *made;
    TRY(http_match(config, policy, request, &matched, error));
    ration_status status = group_make_matched(store, &matched, &made, error);
    matched_free(&matched);
    if (status == RATION_OK)
        *group = &made->view;
    return status;
}

void ration_group_free(ration_group *view)
{
    struct group *group = (struct group *)view;
    if (group == NULL)
        return;
    line_leave(group);
    hold_stop(group);
    group_release(group);
}

ration_status ration_group_run(ration_group *view, const ration_action *action)
{
    if (view == NULL)
        return RATION_INVALID;
    if (direct_take_ready((struct group *)view, action))
        return RATION_OK;
    action_begin((struct group *)view, action);
    return action_run((struct group *)view, action);
}

void ration_group_run_batch(ration_group *const *views, const ration_action *actions, size_t count)
{
    struct group *groups[STORE_BATCH];
    for (size_t first = 0, some; first < count; first += some) {
        for (some = 0; some < STORE_BATCH && first + some < count; some++) {
            ration_action action = actions[first + some];
            action.operation = action.operation == RATION_TAKE ? RATION_BOOK : action.operation;
            groups[some] = (struct group *)views[first + some];
            if (groups[some]->store != groups[0]->store)
                break;
            action_begin(groups[some], &action);
        }
        engine_run(groups, some);
        for (size_t i = 0; i < some; i++)
            (void)action_run(groups[i], &actions[first + i]);
    }
}

const char *ration_group_receipt(ration_group *view)
{
    struct group *group = (struct group *)view;
    if (!group->has_receipt)
        return NULL;
    char *end = group->receipt_text;
    *end = '\0';
    for_each_member (member, group) {
        char one[RATION_TEXT_SIZE];
        ration_receipt sealed = receipt_seal(member->receipt);
        end = stpcpy(stpcpy(end, member != group->members ? "," : ""),
                     ration_receipt_format(&sealed, one));
    }
    return group->receipt_text;
}

bool ration_group_lost(const ration_group *view)
{
    const struct group *group = (const struct group *)view;
    return group->is_lost || (group->hold != NULL && hold_is_lost(group->hold));
}

void ration_group_headers(const ration_group *const *groups, size_t count, ration_headers style,
                          ration_header_adder *add, void *context)
{
    enum { MOST = 4 * RATION_MAX_REQUESTS };
    if (count == 1) {
        const ration_result *result = &groups[0]->result;
        http_fields(style, groups[0]->members, groups[0]->count, result->binding_request, result,
                    add, context);
        return;
    }
    const ration_group *binding = NULL;
    for (size_t i = 0; i < count; i++) {
        const ration_group *own = groups[i];
        if (own->count != 0 &&
            (binding == NULL ||
             member_binds_tighter(
                 (const struct member *)own->members[own->result.binding_request],
                 (const struct member *)binding->members[binding->result.binding_request])))
            binding = own;
    }
    if (binding == NULL)
        return;
    /* The others are listed as far as they fit, which is further than the fields do. */
    const ration_member *members[MOST];
    size_t listed = 0;
    size_t first_binding = 0;
    for (size_t i = 0; i < count; i++) {
        if (groups[i] == binding)
            first_binding = listed;
        else if (listed + groups[i]->count > MOST - RATION_MAX_REQUESTS)
            continue;
        for (size_t j = 0; j < groups[i]->count && listed < MOST; j++)
            members[listed++] = groups[i]->members[j];
    }
    http_fields(style, members, listed, first_binding + binding->result.binding_request,
                &binding->result, add, context);
}
