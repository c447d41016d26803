/* What an operation came to. */
#include "json.h"

static json_t *with_figures(json_t *object, const ration_result *result)
{
    object = json_with(object, "accepted", json_boolean(result->accepted));
    object = json_with(object, "limit", json_integer(result->limit));
    object = json_with(object, "used", json_integer(result->used));
    object = json_with(object, "remaining", json_integer(result->remaining));
    object = json_with(object, "reset_in", json_integer(ration_seconds(result->reset_in_us)));
    object = json_with(object, "retry_after", json_integer(ration_seconds(result->retry_after_us)));
    object =
        json_with(object, "reset_in_ms", json_integer(ration_milliseconds(result->reset_in_us)));
    return json_with(object, "retry_after_ms",
                     json_integer(ration_milliseconds(result->retry_after_us)));
}

static json_t *with_flag(json_t *object, const char *name, bool is_set)
{
    return is_set ? json_with(object, name, json_true()) : object;
}

static const ration_policy_info *policy_of(const ration_member *member)
{
    static const ration_policy_info none;
    return member->policy != NULL ? ration_policy_describe(member->policy) : &none;
}

static json_t *json_of_rule(const ration_rule *rule)
{
    char text[RATION_TEXT_SIZE];
    return json_string(ration_rule_format(rule, text));
}

static json_t *with_verdict(json_t *json, const ration_member *member, const ration_result *result)
{
    json = json_with(with_figures(json, result), "blocked", json_boolean(result->blocked));
    json = with_flag(json, "penalized", result->penalized);
    json = with_flag(json, "denied", result->denied);
    json = with_flag(json, "unlimited", member->rule_count == 0 && !policy_of(member)->denies);
    return json_with(json, "degraded", json_boolean(result->degraded));
}

static json_t *with_limits(json_t *json, const ration_member *member)
{
    if (member->rule_count < 2)
        return json;
    json_t *limits = json_array();
    for (size_t i = 0; i < member->rule_count; i++) {
        json_t *limit = json_with(json_object(), "rule", json_of_rule(member->rules[i]));
        limits = json_with_item(limits, with_figures(limit, &member->each[i]));
    }
    json = json_with(json, "binding", json_integer(member->result.binding));
    return json_with(json, "limits", limits);
}

json_t *json_of_member(const ration_member *member)
{
    json_t *json =
        json_pack("{s:s?, s:o, s:s?}", "policy", policy_of(member)->name, "key",
                  json_of_key(member->key, member->key_len), "tier", policy_of(member)->tier);
    json = with_verdict(json, member, &member->result);
    if (policy_of(member)->shadow)
        json = json_with(json, "shadow_refused", json_boolean(member->result.shadow_refused));
    return with_limits(json, member);
}

static json_t *with_members(json_t *json, const ration_group *group)
{
    json_t *all = json_array();
    for (size_t i = 0; i < group->count; i++)
        all = json_with_item(all, json_of_member(group->members[i]));
    json = json_with(json, "binding", json_integer(group->result.binding_request));
    return json_with(json, "all", all);
}

static json_t *json_of_result(ration_group *group, const ration_action *action)
{
    bool is_take = action->operation == RATION_TAKE || action->operation == RATION_BOOK;
    bool has_own_wait = (action->flags & RATION_OWN_WAIT) != 0;
    bool may_wait = has_own_wait && action->wait_us != 0;
    bool has_receipt = (action->flags & (RATION_RECEIPT | RATION_HOLD)) != 0 || group->lease_us > 0;
    bool has_shadow = false;
    for (size_t i = 0; i < group->count; i++) {
        may_wait |= !has_own_wait && group->members[i]->wait_us != 0;
        has_receipt |= (policy_of(group->members[i])->needs & RATION_NEEDS_END) != 0;
        has_shadow |= policy_of(group->members[i])->shadow;
    }

    const ration_result *result = &group->result;
    const ration_member *binding = group->members[result->binding_request];
    json_t *json = with_verdict(json_object(), binding, result);
    if (result->degraded) {
        json = json_with(json, "cause", json_string(ration_status_name(result->cause)));
        json = json_with(json, "error", json_of_message(group->error.message));
    }
    if (has_shadow)
        json = json_with(json, "shadow_refused", json_boolean(result->shadow_refused));
    if (is_take && may_wait)
        json = json_with(json, "waited_ms", json_integer(ration_milliseconds(result->waited_us)));
    if (is_take && has_receipt)
        json = json_with(json, "receipt",
                         json_pack("s?", result->accepted ? ration_group_receipt(group) : NULL));
    return group->count > 1 ? with_members(json, group) : with_limits(json, binding);
}

json_t *json_of_group(ration_group *group, const ration_action *action)
{
    static const char *const done[RATION_CANCEL + 1] = {[RATION_GIVE_BACK] = "refunded",
                                                        [RATION_SETTLE] = "settled",
                                                        [RATION_RELEASE] = "released",
                                                        [RATION_EXTEND] = "extended",
                                                        [RATION_UNBLOCK] = "unblocked"};
    if (done[action->operation] != NULL)
        return json_pack("{s:b}", done[action->operation], group->done);
    if (action->operation == RATION_CLEAR)
        return json_pack("{s:b, s:b}", "cleared", true, "found", group->done);
    if (action->operation == RATION_BLOCK)
        return json_of_block(group->ends_in_us);
    return json_of_result(group, action);
}

json_t *json_of_clear_policy(uint64_t keys)
{
    return json_pack("{s:b, s:b, s:I}", "cleared", true, "found", keys > 0, "keys",
                     (json_int_t)keys);
}

json_t *json_of_block(int64_t ends_in_us)
{
    return json_with_end(json_pack("{s:b}", "blocked", true), ends_in_us);
}

json_t *json_of_override(const char *tier, int64_t duration_us, bool existed)
{
    json_t *json = json_pack("{s:s?, s:b}", "tier", tier, "found", existed);
    return tier != NULL ? json_with_end(json, duration_us) : json;
}

static json_t *json_of_matched(const ration_member *member)
{
    const ration_policy_info *policy = policy_of(member);
    json_t *rules = json_array();
    for (size_t i = 0; i < member->rule_count; i++)
        rules = json_with_item(rules, json_of_rule(member->rules[i]));
    return json_pack("{s:s, s:s?, s:o, s:o, s:b, s:b, s:s*, s:s*}", "policy", policy->name, "tier",
                     policy->tier, "key", json_of_key(member->key, member->key_len), "rules", rules,
                     "denied", policy->denies, "shadow", policy->shadow, "refund", policy->refund,
                     "count", policy->count);
}

json_t *json_of_explanation(const ration_group *group)
{
    json_t *policies = json_array();
    for (size_t i = 0; i < group->count; i++)
        policies = json_with_item(policies, json_of_matched(group->members[i]));
    json_t *exempt = json_array();
    for (size_t i = 0; i < group->exempt_count; i++)
        exempt =
            json_with_item(exempt, json_string(ration_policy_describe(group->exempt[i])->name));
    return json_pack("{s:o, s:o, s:o}", "client", json_of_address(group->client), "policies",
                     policies, "exempt", exempt);
}
