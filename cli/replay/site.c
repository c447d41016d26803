#include "replay/site.h"

#include "replay/setting.h"

#include <inttypes.h>
#include <stdlib.h>

_Static_assert(sizeof(uint32_t) + RATION_MAX_KEY_LEN <= TABLE_MAX_KEY_LEN, "a site's keys fit");

static int add_policy(struct site *site, const ration_policy *policy, struct site_policy *own)
{
    struct needs *needs = &site->traffic->gateway.needs;
    const ration_policy_info *info = own->info = ration_policy_describe(policy);
    if (site->only != NULL ? ration_policy_describe(site->only)->index != info->index
                           : !info->has_match)
        return EXIT_DONE;
    own->needs = info->needs & RATION_NEEDS_STATUS ? NEED_STATUS : 0;
    for (size_t i = 0; i < info->key_part_count; i++)
        STOP_UNLESS_DONE(needs_add(needs, info->key_parts[i], &own->needs));
    for (size_t i = 0; i < info->match_header_count && site->only == NULL; i++)
        STOP_UNLESS_DONE(needs_add(needs,
                                   (ration_key_part){RATION_KEY_HEADER, info->match_headers[i]},
                                   &own->match_needs));
    return EXIT_DONE;
}

int site_open(struct site *site)
{
    const ration_config_info *config = ration_config_describe(site->config);
    if (!config->has_match && site->only == NULL)
        return report_bad_input("--config needs --policy NAME, since none of its policies has a "
                                "match; ration check lists them");
    site->policies = calloc(config->policy_count, sizeof *site->policies);
    if (site->policies == NULL)
        return report_no_memory();
    site->count = config->policy_count;
    for (size_t i = 0; i < site->count; i++)
        STOP_UNLESS_DONE(add_policy(site, config->policies[i], &site->policies[i]));
    site->keys.spills = true;
    site->traffic->gateway.keeps_requests = true;
    return traffic_open_store(site->traffic, &site->store);
}

void site_close(struct site *site)
{
    ration_close(site->store);
    table_free(&site->keys);
    free(site->policies);
}

/* ---- One request ----------------------------------------------------------------------------- */

static struct site_policy *policy_of(const struct site *site, const ration_policy *tier)
{
    return &site->policies[ration_policy_describe(tier)->index];
}

static bool counts_more_than_requests(const ration_policy_info *policy)
{
    return (policy->needs & (RATION_NEEDS_END | RATION_NEEDS_COSTS)) != 0;
}

/* A policy that was asked for by name makes do with what there is. */
static bool can_apply(void *context, const ration_policy *policy)
{
    const struct site *site = context;
    if (site->only == NULL && counts_more_than_requests(ration_policy_describe(policy)))
        return false;
    uint64_t lacking = site->lacking != 0 ? policy_of(site, policy)->needs & site->lacking : 0;
    if (lacking == 0)
        return true;
    policy_of(site, policy)->unknown++;
    policy_of(site, policy)->lacking = lacking;
    return site->only != NULL;
}

static bool is_keyed_by_address(const ration_member *member, const ration_address *client)
{
    char key[RATION_TEXT_SIZE];
    size_t len =
        ration_address_key(client, ration_policy_describe(member->policy)->ipv6_prefix, key);
    return len == member->key_len && memcmp(key, member->key, len) == 0;
}

/* The same group, with another prefix in the keys that are the client's address. */
static int regroup(const struct site *site, const ration_group *group, ration_group **other)
{
    char key[RATION_TEXT_SIZE];
    size_t len = ration_address_key(group->client, site->traffic->gateway.ipv6_prefix, key);
    ration_request requests[RATION_MAX_REQUESTS];
    for (size_t i = 0; i < group->count; i++) {
        const ration_member *member = group->members[i];
        bool by_address = is_keyed_by_address(member, group->client);
        requests[i] = ration_policy_request(member->policy, by_address ? key : member->key,
                                            by_address ? len : member->key_len);
    }
    ration_error error;
    return report_status(ration_group_new(site->store, requests, group->count, other, &error),
                         &error);
}

static int find_site_key(struct table *table, const struct site_policy *policy, struct text key,
                         void **value)
{
    char bytes[TABLE_MAX_KEY_LEN];
    uint32_t index = (uint32_t)policy->info->index;
    memcpy(mempcpy(bytes, &index, sizeof index), key.at, key.len);
    return table_find(table, (struct text){bytes, sizeof index + key.len}, value);
}

size_t site_key_policy(struct text *key)
{
    uint32_t index;
    memcpy(&index, key->at, sizeof index);
    *key = text_between(key->at + sizeof index, text_end(*key));
    return index;
}

static bool would_pass(const ration_result *result)
{
    return result->accepted && !result->shadow_refused;
}

static int count_key(struct site *site, struct site_policy *policy, const ration_member *member,
                     const struct visit *visit)
{
    struct text key = {member->key, member->key_len};
    void *value;
    policy->waits |= member->wait_us != 0;
    STOP_UNLESS_DONE(find_site_key(&site->keys, policy, key, &value));
    if (site->refusals == NULL || would_pass(&member->result))
        return EXIT_DONE;
    const char *name = visit->details->text;
    STOP_UNLESS_DONE(
        find_site_key(site->refusals, policy, *name != '\0' ? text_of(name) : key, &value));
    ++*(uint64_t *)value;
    return EXIT_DONE;
}

/* A policy has several members in a row if its key has several values. */
static int count_verdicts(struct site *site, const ration_group *group, const struct visit *visit,
                          const ration_http_request *request)
{
    for (size_t i = 0; i < group->count;) {
        struct site_policy *policy = policy_of(site, group->members[i]->policy);
        bool passed = true;
        for (; i < group->count && policy_of(site, group->members[i]->policy) == policy; i++) {
            passed &= would_pass(&group->members[i]->result);
            STOP_UNLESS_DONE(count_key(site, policy, group->members[i], visit));
        }
        if (site->only == NULL)
            gateway_check_assumptions(&site->traffic->gateway, site->config, *request,
                                      tally_requests(policy->tally));
        tally_add(&policy->tally, tally_of(passed));
    }
    return EXIT_DONE;
}

static int run(ration_group *group, ration_action action)
{
    STOP_UNLESS_DONE(report_status(ration_group_run(group, &action), &group->error));
    /* Whatever on_failure says, a lack of memory must not become figures. */
    return group->result.degraded ? report_no_memory() : EXIT_DONE;
}

/* A log has one time for a request and its response. */
static int take(struct site *site, ration_group *group, const struct visit *visit,
                const ration_http_request *request, bool *accepted)
{
    STOP_UNLESS_DONE(
        run(group, (ration_action){.operation = RATION_TAKE, .flags = RATION_OWN_WAIT}));
    STOP_UNLESS_DONE(count_verdicts(site, group, visit, request));
    /* Among others a shadow only reports. By itself, its refusals are what was asked for. */
    *accepted = site->only != NULL ? would_pass(&group->result) : group->result.accepted;
    if (!group->needs_finish)
        return EXIT_DONE;
    return run(group,
               (ration_action){.operation = RATION_FINISH, .http_status = visit->details->status});
}

int site_take(struct site *site, const struct visit *visit, bool *accepted)
{
    ration_header headers[ENTRY_MAX_HEADERS + 1];
    ration_http_request request = visit_request(visit, headers);
    request.applies = can_apply;
    request.context = site;
    site->lacking = visit->details->lacking;
    *accepted = true;
    ration_group *group;
    STOP_UNLESS_DONE(gateway_match(&site->traffic->gateway, site->store, site->config, site->only,
                                   &request, &group));
    if (group == NULL)
        return EXIT_DONE;
    for (size_t i = 0; i < group->exempt_count; i++) {
        policy_of(site, group->exempt[i])->exempt++;
        policy_of(site, group->exempt[i])->tally.accepted++;
    }
    site->exempt += group->count == 0 && group->exempt_count > 0;

    ration_group *other = NULL;
    int status = site->regroups_ipv6 && group->count > 0 ? regroup(site, group, &other) : EXIT_DONE;
    if (status == EXIT_DONE && group->count > 0)
        status = take(site, other != NULL ? other : group, visit, &request, accepted);
    ration_group_free(other);
    ration_group_free(group);
    return status;
}

/* ---- Afterwards ------------------------------------------------------------------------------ */

static int sum_up_key(void *context, struct text key, const void *value)
{
    (void)value;
    ((struct site *)context)->policies[site_key_policy(&key)].keys++;
    return EXIT_DONE;
}

int site_sum_up(struct site *site)
{
    return table_visit(&site->keys, sum_up_key, site);
}

bool site_left_out(const struct site *site, const struct site_policy *policy,
                   char cause[NEED_TEXT_SIZE])
{
    const struct needs *needs = &site->traffic->gateway.needs;
    if (!policy->info->has_match)
        snprintf(cause, NEED_TEXT_SIZE, "it has no match");
    else if (counts_more_than_requests(policy->info))
        snprintf(cause, NEED_TEXT_SIZE,
                 "a log does not tell what a request cost, or when it ended");
    else if (policy->keys == 0 && policy->unknown > 0)
        needs_describe(needs, policy->lacking, cause);
    else if (policy->keys == 0 && policy->match_needs != 0 &&
             (policy->match_needs & needs->ever_held) == 0)
        needs_describe(needs, policy->match_needs, cause);
    else
        return false;
    return true;
}

static void review_among_others(const struct site *site, const struct site_policy *policy)
{
    const struct needs *needs = &site->traffic->gateway.needs;
    const char *name = policy->info->name;
    char cause[NEED_TEXT_SIZE];
    if (!policy->info->has_match)
        return;
    if (site_left_out(site, policy, cause))
        report_note("policy %s is left out: %s", name, cause);
    else if (policy->unknown > 0)
        report_note("policy %s is left out for %" PRIu64 " requests, of which %s", name,
                    policy->unknown, needs_describe(needs, policy->lacking, cause));
    else if (policy->match_needs & needs->ever_lacked)
        report_note("policy %s may miss requests: for some or all of them %s", name,
                    needs_describe(needs, policy->match_needs & needs->ever_lacked, cause));
}

void site_review(const struct site *site)
{
    const struct needs *needs = &site->traffic->gateway.needs;
    for (size_t i = 0; i < site->count; i++) {
        const struct site_policy *policy = &site->policies[i];
        char cause[NEED_TEXT_SIZE];
        if (site->only == NULL)
            review_among_others(site, policy);
        else if (policy->unknown > 0)
            report_note("%s, so %" PRIu64 " requests count as if they had none",
                        needs_describe(needs, policy->lacking, cause), policy->unknown);
        if (policy->waits)
            report_note("policy %s: its wait is left out, so a request that would wait counts as "
                        "refused",
                        policy->info->name);
    }
    if (site->count > 0 && site->only == NULL && (needs->ever_held & NEED_QUERY) == 0 &&
        setting_has_query(site->config))
        report_note("the log has no queries, so no request fits a pattern that has one");
}
