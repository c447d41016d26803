#include "config/policy.h"

#include "base/siphash.h"
#include "base/span.h"
#include "config/key_recipe.h"

struct scope scope_named(const char *name)
{
    struct digest salt = digest_of(name, strlen(name));
    return (struct scope){.name = name, .salt = {salt.word[0], salt.word[1]}};
}

ration_request ration_policy_request(const ration_policy *policy, const void *key, size_t key_len)
{
    return (ration_request){.policy = policy,
                            .key = key,
                            .key_len = key_len,
                            .cost = 1,
                            .wait_us = policy != NULL ? policy->wait_us : 0};
}

ration_policy *policy_find_tier(const ration_policy *policy, const char *name)
{
    ration_policy *tier = policy->tiers;
    while (tier != NULL && !span_is(span_of(name), tier->tier_name))
        tier = tier->next_tier;
    return tier;
}

ration_status ration_policy_tier(const ration_policy *policy, const char *name,
                                 const ration_policy **tier, ration_error *error)
{
    if (tier != NULL)
        *tier = NULL;
    if (policy == NULL || name == NULL || tier == NULL)
        return fail(error, RATION_INVALID, "the policy, the tier's name or its place is NULL");
    *tier = policy_find_tier(policy, name);
    if (*tier == NULL)
        return fail(error, RATION_INVALID, "the policy %s has no tier \"%s\"; %s",
                    policy->scope.name, SHOWN(name),
                    policy->tiers != NULL ? "ration check lists its tiers"
                                          : "a line such as tier.pro = 1000/min makes one");
    return RATION_OK;
}

const ration_rule *ration_policy_rules(const ration_policy *policy, size_t *count)
{
    if (count != NULL)
        *count = policy->rule_count;
    return policy->rules;
}
