#include "config/policy.h"

#include "base/siphash.h"

const char *const on_failure_words[] = {"error", "accept", "refuse", "local", NULL};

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

const char *ration_policy_name(const ration_policy *policy)
{
    return policy->scope.name;
}

const ration_rule *ration_policy_rules(const ration_policy *policy, size_t *count)
{
    if (count != NULL)
        *count = policy->rule_count;
    return policy->rules;
}

bool ration_policy_is_shadow(const ration_policy *policy)
{
    return policy->shadow;
}

const char *ration_policy_key_header(const ration_policy *policy)
{
    return policy->key_header;
}

int ration_policy_ipv6_prefix(const ration_policy *policy)
{
    return policy->ipv6_prefix;
}
