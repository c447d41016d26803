#include "config/complete.h"

#include "config/quotas.h"
#include "config/tiers_file.h"
#include "rule/lanes.h"

static ration_status complete_rules(ration_policy *policy, struct owned *owned, ration_error *error)
{
    const ration_rule *rules[RATION_MAX_LIMITS];
    size_t count = policy->info.rule_count = policy->rule_count;
    policy->info.rules = policy->rules;
    for (size_t i = 0; i < count; i++)
        rules[i] = &policy->rules[i];
    struct page quotas = PAGE_OF_SIZE(RATION_MAX_LIMITS * MAX_QUOTA_LEN);
    for (size_t i = 0; i < count; i++) {
        policy->lanes[i] = lane_of(rules, count, i);
        page_put_item(&quotas, i, "");
        quota_write(&quotas, policy->scope.name, rules[i], i, count);
    }
    const char *kept = owned_copy(owned, span_of(page_end(&quotas)));
    policy->quotas = span_of(kept);
    return kept != NULL ? RATION_OK : fail_no_memory(error);
}

static ration_status complete_tier(ration_policy *tier, const ration_policy *policy,
                                   struct owned *owned, ration_error *error)
{
    ration_policy own = *tier;
    *tier = *policy;
    tier->tier_name = tier->info.tier = own.tier_name;
    tier->denies = tier->info.denies = own.denies;
    tier->rule_count = own.rule_count;
    memcpy(tier->rules, own.rules, sizeof own.rules);
    return complete_rules(tier, owned, error);
}

static bool have_a_host(struct patterns patterns)
{
    for (size_t i = 0; i < patterns.count; i++)
        if (!span_is_empty(patterns.list[i].host))
            return true;
    return false;
}

/* Whether it tells requests apart by more than who sends them. */
static bool reads_route(const ration_policy *policy)
{
    for (size_t i = 0; i < policy->match.count; i++) {
        const struct pattern *pattern = &policy->match.list[i];
        if (!span_is(pattern->path, "/*") || !span_is_empty(pattern->method) ||
            !span_is_empty(pattern->host) || pattern->parameter_count > 0)
            return true;
    }
    return policy->skip.count + policy->match_header_count > 0 ||
           policy->key->sources & ROUTE_SOURCES;
}

static ration_status describe(ration_policy *policy, struct owned *owned, ration_error *error)
{
    const char **headers = owned_zeroes(owned, policy->match_header_count, sizeof *headers);
    if (headers == NULL)
        return fail_no_memory(error);
    for (size_t i = 0; i < policy->match_header_count; i++)
        headers[i] = policy->match_header[i].name.from;
    ration_policy_info *info = &policy->info;
    info->name = policy->scope.name;
    info->index = policy->index;
    info->tiers = (const ration_policy *const *)policy->tiers;
    info->tier_count = policy->tier_count;
    info->shadow = policy->shadow;
    info->has_match = policy->match.count > 0;
    info->needs |= policy->key->sources & SOURCE(VARIABLE) ? RATION_NEEDS_VARIABLES : 0;
    info->key = policy->key->text;
    info->key_parts = policy->key->parts;
    info->key_part_count = policy->key->part_count;
    info->match_headers = headers;
    info->match_header_count = policy->match_header_count;
    info->ipv4_prefix = policy->ipv4_prefix;
    info->ipv6_prefix = policy->ipv6_prefix;
    return RATION_OK;
}

static ration_status complete_policy(ration_policy *policy, ration_config *config,
                                     ration_error *error)
{
    policy->base = policy;
    policy->config = config;
    if (policy->on_failure == RATION_ON_FAILURE_UNSET)
        policy->on_failure = config->on_failure;
    if (policy->ipv4_prefix == 0)
        policy->ipv4_prefix = config->ipv4_prefix;
    if (policy->ipv6_prefix == 0)
        policy->ipv6_prefix = config->ipv6_prefix;
    policy->refunds = policy->info.refund != NULL;
    policy->counts = policy->info.count != NULL;
    policy->has_secret_key = (policy->key->sources & SECRET_SOURCES) != 0;
    policy->counts_by_address = policy->key->sources == SOURCE(IP);
    TRY(describe(policy, &config->owned, error));

    config->denies_values_by_host |= have_a_host(policy->match) && policy->denies_values;
    config->reads_host |= have_a_host(policy->match) || have_a_host(policy->skip) ||
                          policy->key->sources & SOURCE(HOST);
    config->reads_route |= reads_route(policy) || policy->index >= RATION_MAX_REQUESTS;
    config->has_match_header |= policy->match_header_count > 0;
    config->info.has_match |= policy->info.has_match;
    config->info.needs |= policy->info.has_match ? policy->info.needs : 0;

    /* Only a key with a value can be several. */
    if (policy->key->listed != NULL) {
        policy->denial = owned_zeroes(&config->owned, 1, sizeof *policy->denial);
        if (policy->denial == NULL)
            return fail_no_memory(error);
        *policy->denial = (ration_policy){.tier_name = "deny", .denies = true};
        TRY(complete_tier(policy->denial, policy, &config->owned, error));
    }
    for (size_t i = 0; i < policy->tier_count; i++)
        TRY(complete_tier(policy->tiers[i], policy, &config->owned, error));
    return complete_rules(policy, &config->owned, error);
}

ration_status config_complete(ration_config *config, ration_error *error)
{
    config->info = (ration_config_info){.policies = (const ration_policy *const *)config->policies,
                                        .policy_count = config->policy_count,
                                        .store_url = config->store_url,
                                        .server = config->server};
    TRY(tiers_files_load(config, error));
    for (size_t i = 0; i < config->policy_count; i++)
        TRY(complete_policy(config->policies[i], config, error));
    return pattern_index_build(&config->patterns, config->policies, config->policy_count,
                               &config->owned, error);
}
