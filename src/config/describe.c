/* What front ends learn of a policy file, and the names that middleware gives to its policies. */
#include "config/describe.h"

#include "base/sha256.h"
#include "config/key_recipe.h"
#include "config/values.h"
#include "rule/algorithms.h"

#define RULE_HASH_DIGITS 8
#define PLACE_HASH_DIGITS 16

static uint32_t needs_of_rules(const ration_policy *policy)
{
    uint32_t needs = 0;
    for (size_t i = 0; i < policy->rule_count; i++) {
        needs |= rule_has_unit(&policy->rules[i]) ? RATION_NEEDS_COSTS : 0;
        needs |= rule_kind(&policy->rules[i]) == KIND_LEASE ? RATION_NEEDS_END : 0;
    }
    return needs;
}

uint32_t policy_needs(const ration_policy *policy)
{
    uint32_t needs = needs_of_rules(policy);
    for (const ration_policy *tier = policy->tiers; tier != NULL; tier = tier->next_tier)
        needs |= needs_of_rules(tier);
    needs |= policy->refunds || policy->counts ? RATION_NEEDS_STATUS : 0;
    return needs | (policy->key->sources & SOURCE(VARIABLE) ? RATION_NEEDS_VARIABLES : 0);
}

static const char *statuses_text(const ration_policy *policy, struct owned *owned)
{
    struct page page = {0};
    statuses_write(&page, &policy->statuses);
    page = (struct page){.text = owned_zeroes(owned, page.len + 1, 1), .size = page.len + 1};
    if (page.text != NULL)
        statuses_write(&page, &policy->statuses);
    return page.text;
}

ration_status policy_describe(ration_policy *policy, struct owned *owned, ration_error *error)
{
    size_t tier_count = 0;
    for (const ration_policy *tier = policy->tiers; tier != NULL; tier = tier->next_tier)
        tier_count++;
    const ration_policy **tiers = owned_zeroes(owned, tier_count + 1, sizeof(ration_policy *));
    const char **headers = owned_zeroes(owned, policy->match_header_count + 1, sizeof *headers);
    const char *statuses = policy->refunds || policy->counts ? statuses_text(policy, owned) : "";
    if (tiers == NULL || headers == NULL || statuses == NULL)
        return fail_no_memory(error);
    tier_count = 0;
    for (const ration_policy *tier = policy->tiers; tier != NULL; tier = tier->next_tier)
        tiers[tier_count++] = tier;
    for (size_t i = 0; i < policy->match_header_count; i++)
        headers[i] = policy->match_header[i].name.from;
    policy->info = (ration_policy_info){
        .name = policy->scope.name,
        .index = policy->index,
        .tiers = tiers,
        .tier_count = tier_count,
        .shadow = policy->shadow,
        .has_match = policy->match_count > 0,
        .needs = policy_needs(policy),
        .key = policy->key->text,
        .refund = policy->refunds ? statuses : NULL,
        .count = policy->counts ? statuses : NULL,
        .key_parts = policy->key->parts,
        .key_part_count = policy->key->part_count,
        .match_headers = headers,
        .match_header_count = policy->match_header_count,
        .ipv4_prefix = policy->ipv4_prefix,
        .ipv6_prefix = policy->ipv6_prefix,
    };
    return RATION_OK;
}

void config_describe(ration_config *config)
{
    ration_config_info *info = &config->info;
    *info = (ration_config_info){.policies = (const ration_policy *const *)config->policies,
                                 .policy_count = config->policy_count,
                                 .store_url = config->store_url,
                                 .server = config->server};
    for (size_t i = 0; i < config->policy_count; i++) {
        const ration_policy_info *policy = &config->policies[i]->info;
        info->has_match |= policy->has_match;
        info->needs |= policy->has_match ? policy->needs : 0;
    }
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
        if (config->policies[i]->match_count > 0)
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
