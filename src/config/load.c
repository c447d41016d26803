/* Making a ration_config, from a file, from text or from settings, and freeing it. */
#include "config/describe.h"
#include "config/key_recipe.h"
#include "config/quotas.h"
#include "config/sections.h"
#include "config/tiers_file.h"
#include "rule/lanes.h"

#include <libgen.h>
#include <stdlib.h>

#define MAX_FILE_MIB 4

static ration_status start(const char *name, ration_config **config, ration_error *error)
{
    *config = calloc(1, sizeof **config);
    if (*config != NULL)
        (*config)->name = owned_copy(&(*config)->owned, name);
    if (*config != NULL && (*config)->name != NULL)
        return RATION_OK;
    ration_config_free(*config);
    *config = NULL;
    return fail_no_memory(error);
}

static ration_status complete_rules(ration_policy *policy, struct owned *owned, ration_error *error)
{
    lanes_of_policy(policy->rules, policy->rule_count, policy->lanes);
    policy->info.rules = policy->rules;
    policy->info.rule_count = policy->rule_count;
    char text[RATION_MAX_LIMITS * MAX_QUOTA_LEN];
    struct page page = {.text = text, .size = sizeof text};
    for (size_t i = 0; i < policy->rule_count; i++) {
        page_put(&page, i > 0 ? ", " : "");
        quota_write(&page, policy->scope.name, &policy->rules[i], i, policy->rule_count);
    }
    const char *quotas = owned_copy(owned, page_end(&page));
    policy->quotas = span_of(quotas);
    return quotas != NULL ? RATION_OK : fail_no_memory(error);
}

static ration_status complete_tier(ration_policy *tier, const ration_policy *policy,
                                   struct owned *owned, ration_error *error)
{
    ration_policy own = *tier;
    *tier = *policy;
    tier->tier_name = own.tier_name;
    tier->next_tier = own.next_tier;
    tier->has_rule_in_comment = own.has_rule_in_comment;
    tier->denies = own.denies;
    tier->rule_count = own.rule_count;
    memcpy(tier->rules, own.rules, sizeof own.rules);
    tier->info.tier = tier->tier_name;
    tier->info.denies = tier->denies;
    return complete_rules(tier, owned, error);
}

static bool have_a_host(const struct pattern *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!span_is_empty(patterns[i].host))
            return true;
    return false;
}

static bool have_a_path(const struct pattern *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!span_is(patterns[i].path, "/*"))
            return true;
    return false;
}

/* Last, since [store] and [server] may come after the policies. */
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
    policy->has_secret_key = (policy->key->sources & SECRET_SOURCES) != 0;
    policy->counts_by_address = policy->key->sources == SOURCE(IP);
    bool matches_a_host = have_a_host(policy->match, policy->match_count);
    config->denies_values_by_host |= matches_a_host && policy->denies_values;
    config->reads_host |= matches_a_host || have_a_host(policy->skip, policy->skip_count) ||
                          policy->key->sources & SOURCE(HOST);
    config->reads_path |= have_a_path(policy->match, policy->match_count) ||
                          policy->skip_count > 0 || policy->key->sources & SOURCE(PATH);
    config->has_match_header |= policy->match_header_count > 0;
    TRY(policy_describe(policy, &config->owned, error));

    /* Only a key with a value can be several. */
    if (policy->key->listed != NULL) {
        policy->denial = owned_zeroes(&config->owned, 1, sizeof *policy->denial);
        if (policy->denial == NULL)
            return fail_no_memory(error);
        *policy->denial = (ration_policy){.tier_name = "deny", .denies = true};
        TRY(complete_tier(policy->denial, policy, &config->owned, error));
    }
    for (ration_policy *tier = policy->tiers; tier != NULL; tier = tier->next_tier)
        TRY(complete_tier(tier, policy, &config->owned, error));
    return complete_rules(policy, &config->owned, error);
}

static ration_status complete(ration_config *config, ration_error *error)
{
    TRY(tiers_files_load(config, error));
    for (size_t i = 0; i < config->policy_count; i++)
        TRY(complete_policy(config->policies[i], config, error));
    config_describe(config);
    return pattern_index_build(&config->patterns, config->policies, config->policy_count,
                               &config->owned, error);
}

/* Completes what was read, or frees it. */
static ration_status finish(ration_status status, ration_config **config, ration_error *error)
{
    if (status == RATION_OK)
        status = complete(*config, error);
    if (status != RATION_OK) {
        ration_config_free(*config);
        *config = NULL;
    }
    return status;
}

/* `line` is 0 for a fault in the file as a whole. */
static ration_status blame(const ration_config *config, int line, ration_status status,
                           ration_error *error)
{
    if (status != RATION_OK && line > 0)
        error_prepend(error, "%s:%d: ", SHOWN(config->name), line);
    else if (status != RATION_OK)
        error_prepend(error, "%s: ", SHOWN(config->name));
    return status;
}

/* Takes over `text`, which is NULL if there was no memory for it. */
static ration_status read_text(ration_config *config, char *text, int *line, ration_error *error)
{
    if (owned_adopt(&config->owned, text) == NULL)
        return fail_no_memory(error);
    return sections_read_text(config, text, line, error);
}

ration_status ration_config_parse(const char *text, size_t len, const char *name,
                                  ration_config **config, ration_error *error)
{
    if (config != NULL)
        *config = NULL;
    if (text == NULL || config == NULL)
        return fail(error, RATION_INVALID, "the text or the place for the policy file is NULL");
    TRY(start(name != NULL ? name : "policy file", config, error));
    int line = 0;
    ration_status status = text_check(text, len, MAX_FILE_MIB, error);
    if (status == RATION_OK)
        status = read_text(*config, strndup(text, len), &line, error);
    return finish(blame(*config, line, status, error), config, error);
}

ration_status ration_config_load(const char *path, ration_config **config, ration_error *error)
{
    if (config != NULL)
        *config = NULL;
    if (path == NULL || config == NULL)
        return fail(error, RATION_INVALID, "the path or the place for the policy file is NULL");
    TRY(start(path, config, error));
    ration_config *made = *config;
    /* With links followed, so that every way to the file leads to one store. A pipe has none. */
    char *real = owned_adopt(&made->owned, realpath(path, NULL));
    made->path = real != NULL ? owned_copy(&made->owned, real) : NULL;
    made->directory = real != NULL ? dirname(real) : NULL;
    int line = 0;
    char *text;
    ration_status status =
        file_read("policy file", made->name, MAX_FILE_MIB, &made->files, &text, error);
    if (status == RATION_OK)
        status = read_text(made, text, &line, error);
    return finish(blame(made, line, status, error), config, error);
}

ration_status ration_config_make(const ration_setting *settings, size_t count,
                                 ration_config **config, ration_error *error)
{
    if (config != NULL)
        *config = NULL;
    if (settings == NULL || count == 0 || config == NULL)
        return fail(error, RATION_INVALID, "there are no settings, or no place for the result");
    TRY(start("settings", config, error));
    return finish(sections_read_settings(*config, settings, count, error), config, error);
}

void ration_config_free(ration_config *config)
{
    if (config == NULL)
        return;
    tiers_files_free(config);
    lookup_free(&config->policies_by_name);
    free(config->policies);
    free(config->files.stamps);
    owned_free(&config->owned);
    free(config);
}
