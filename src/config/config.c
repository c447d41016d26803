/* What callers ask of a policy file and its policies, and the names that middleware gives those. */
#include "config/config.h"

#include "base/sha256.h"

#define RULE_HASH_DIGITS 8
#define PLACE_HASH_DIGITS 16

ration_status ration_config_policy(const ration_config *config, const char *name,
                                   const ration_policy **policy, ration_error *error)
{
    if (policy != NULL)
        *policy = NULL;
    if (config == NULL || name == NULL || policy == NULL)
        return fail(error, RATION_INVALID, "the policy file, the name or its place is NULL");
    char lower[POLICY_MAX_NAME_LEN + 1];
    struct span key = span_lower(span_at(name, strnlen(name, sizeof lower)), lower);
    const struct lookup_entry *entry = lookup_find(&config->policies_by_name, 0, key);
    /* It names no other policy: a server passes this message on to its clients. */
    if (entry == NULL)
        return fail(error, RATION_INVALID, "there is no policy \"%s\"; %s", SHOWN(name),
                    config->policy_count == 0 ? "the file has no [policy NAME] section"
                                              : "ration check lists those of the file");
    *policy = config->policies[entry->value];
    return RATION_OK;
}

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
    for (size_t i = 0; i < policy->tier_count; i++)
        if (span_is(span_of(name), policy->tiers[i]->tier_name))
            return policy->tiers[i];
    return NULL;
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
                    policy->tier_count > 0 ? "ration check lists its tiers"
                                           : "a line such as tier.pro = 1000/min makes one");
    return RATION_OK;
}

const ration_rule *ration_policy_rules(const ration_policy *policy, size_t *count)
{
    if (count != NULL)
        *count = policy->rule_count;
    return policy->rules;
}

const ration_policy_info *ration_policy_describe(const ration_policy *policy)
{
    return &policy->info;
}

bool ration_policy_refunds(const ration_policy *policy, int http_status)
{
    return policy_refunds(policy, http_status);
}

const ration_config_info *ration_config_describe(const ration_config *config)
{
    return &config->info;
}

/* ---- Needs ----------------------------------------------------------------------------------- */

ration_status policy_check_needs(const ration_policy *policy, uint32_t met, ration_error *error)
{
    /* In the order of their bits. */
    static const char *const lacks[] = {
        "has a refund or a count, and responses are not seen here; set access_log in [server], or "
        "use middleware or the nginx module",
        "has a lease, and nothing here can release a lease when the response ends; use middleware "
        "or the nginx module, or count requests, as in 5/min",
        "counts a unit, and nothing here can give a cost for it; use middleware with a cost, or "
        "count requests, as in 5/min",
        "counts by a variable, which only the nginx module has; count by a header or a cookie"};
    uint32_t unmet = policy->info.needs & ~met;
    if (unmet == 0)
        return RATION_OK;
    return fail(error, RATION_INVALID, "%s:%d: [policy %s] %s", SHOWN(policy->config->name),
                policy->line, policy->scope.name, lacks[__builtin_ctz(unmet)]);
}

ration_status ration_config_check_needs(const ration_config *config, const ration_policy *policy,
                                        uint32_t met, ration_error *error)
{
    if (policy != NULL)
        return policy_check_needs(policy, met, error);
    if (config == NULL)
        return fail(error, RATION_INVALID, "the policy file is NULL");
    for (size_t i = 0; i < config->policy_count; i++)
        if (config->policies[i]->match.count > 0)
            TRY(policy_check_needs(config->policies[i], met, error));
    return RATION_OK;
}

/* ---- Names ----------------------------------------------------------------------------------- */

/* Letters, digits and dots, with a dash for each run of anything else between them. */
static void put_slug(struct page *page, const char *text)
{
    struct span rest = span_of(text);
    while (!span_is_empty(rest) && !is_letter(*rest.from) && !is_digit(*rest.from))
        rest.from++;
    while (!span_is_empty(rest) && !is_letter(rest.to[-1]) && !is_digit(rest.to[-1]))
        rest.to--;
    bool is_in_gap = false;
    for (const char *c = rest.from; c < rest.to; c++) {
        bool is_kept = is_letter(*c) || is_digit(*c) || *c == '.';
        if (is_kept || !is_in_gap)
            page_put_char(page, (char)(is_kept ? ascii_lower(*c) : '-'));
        is_in_gap = !is_kept;
    }
}

/* A hash stands for what a name cannot hold, such as the sign of tz=+05:30. It also stands for the
 * place, since visitors see the name in header fields. */
char *ration_name_policy(const char *rules, const char *place, char name[RATION_TEXT_SIZE])
{
    struct page page = {.text = name, .size = RATION_TEXT_SIZE};
    put_slug(&page, rules);
    bool is_whole = page.len > 0 && page.len <= POLICY_MAX_NAME_LEN && strchr(rules, '+') == NULL;
    bool has_place = place != NULL && *place != '\0';
    char hashes[RATION_TEXT_SIZE] = "-";
    char *end = is_whole && !has_place ? hashes : hashes + 1;
    if (!is_whole || (has_place && page.len + 1 + PLACE_HASH_DIGITS > POLICY_MAX_NAME_LEN))
        end = sha256_hex(span_of(rules), RULE_HASH_DIGITS, end);
    if (has_place)
        end = sha256_hex(span_of(place), PLACE_HASH_DIGITS, end);
    size_t room = POLICY_MAX_NAME_LEN - (size_t)(end - hashes);
    page.len = page.len < room ? page.len : room;
    page_put(&page, page.len == 0 ? "rule" : "");
    page_put_span(&page, (struct span){hashes, end});
    return page_end(&page);
}
