#include "replay/site.h"

#include "replay/table.h"

struct site site;
static struct table keys; /* each is a policy's index as a uint32_t, and then one of its keys */

static struct site_policy *policy_of(const ration_policy *tier)
{
    return &site.policies[ration_policy_describe(tier)->index];
}

static void find_needs(struct site_policy *policy)
{
    const ration_policy_info *info = policy->info;
    policy->needs = info->needs & RATION_NEEDS_STATUS ? NEED_STATUS : 0;
    for (size_t i = 0; i < info->key_part_count; i++)
        policy->needs |= needs_add(info->key_parts[i]);
    for (size_t i = 0; i < info->match_header_count && session.policy == NULL; i++)
        policy->match_needs |=
            needs_add((ration_key_part){RATION_KEY_HEADER, info->match_headers[i]});
}

void site_open(const ration_config *config)
{
    const ration_config_info *file = ration_config_describe(config);
    if (!file->has_match && session.policy == NULL)
        reject("--config needs --policy NAME, since none of its policies has a match; "
               "ration check lists them");
    site.config = config;
    site.count = file->policy_count;
    site.policies = allocated(calloc(site.count, sizeof *site.policies));
    for (size_t i = 0; i < site.count; i++) {
        site.policies[i].info = ration_policy_describe(file->policies[i]);
        if (session.policy != NULL ? session.policy == file->policies[i]
                                   : site.policies[i].info->has_match)
            find_needs(&site.policies[i]);
    }
    gateway.keeps_requests = true;
}

/* ---- One request ----------------------------------------------------------------------------- */

static bool counts_more_than_requests(const ration_policy_info *policy)
{
    return (policy->needs & (RATION_NEEDS_END | RATION_NEEDS_COSTS)) != 0;
}

/* A policy that was asked for by name makes do with what there is. */
static bool can_apply(void *details, const ration_policy *tier)
{
    if (session.policy == NULL && counts_more_than_requests(ration_policy_describe(tier)))
        return false;
    struct site_policy *policy = policy_of(tier);
    uint64_t lacking = policy->needs & ((const struct details *)details)->lacking;
    if (lacking == 0)
        return true;
    policy->unknown++;
    policy->lacking = lacking;
    return session.policy != NULL;
}

/* Replaces the group by one with the gateway's prefix in the keys that are the client's address. */
static ration_group *regroup(ration_group *group)
{
    char key[RATION_TEXT_SIZE];
    size_t len = ration_address_key(group->client, gateway.ipv6_prefix, key);
    ration_request requests[RATION_MAX_REQUESTS];
    for (size_t i = 0; i < group->count; i++) {
        const ration_member *member = group->members[i];
        char own[RATION_TEXT_SIZE];
        size_t own_len = ration_address_key(
            group->client, ration_policy_describe(member->policy)->ipv6_prefix, own);
        if (own_len == member->key_len && memcmp(own, member->key, own_len) == 0)
            requests[i] = ration_policy_request(member->policy, key, len);
        else
            requests[i] = ration_policy_request(member->policy, member->key, member->key_len);
    }
    ration_group *other;
    must(ration_group_new(session.store, requests, group->count, &other, &last_error));
    ration_group_free(group);
    return other;
}

static bool would_refuse(const ration_result *result)
{
    return !result->accepted || result->shadow_refused;
}

static void count_key(const struct site_policy *policy, const ration_member *member,
                      const struct visit *visit)
{
    struct text key = {member->key, member->key_len};
    if (site.most_refused != NULL && visit_name(visit) != NULL)
        key = text_of(visit_name(visit));
    uint32_t index = (uint32_t)policy->info->index;
    char bytes[sizeof index + RATION_MAX_KEY_LEN];
    memcpy(mempcpy(bytes, &index, sizeof index), key.at, key.len);
    long long refusals = would_refuse(&member->result);
    table_add(&keys, (struct text){bytes, sizeof index + key.len}, &refusals,
              site.most_refused != NULL);
}

/* A policy has several members in a row if its key has several values. */
static void count_verdicts(const ration_group *group, const struct visit *visit,
                           const ration_http_request *request)
{
    for (size_t i = 0; i < group->count;) {
        struct site_policy *policy = policy_of(group->members[i]->policy);
        bool refuses = false;
        for (; i < group->count && policy_of(group->members[i]->policy) == policy; i++) {
            refuses |= would_refuse(&group->members[i]->result);
            policy->waits |= group->members[i]->wait_us != 0;
            count_key(policy, group->members[i], visit);
        }
        if (session.policy == NULL)
            gateway_check_assumptions(site.config, request, policy->requests);
        policy->requests++;
        policy->refused += refuses;
    }
}

static void run(ration_group *group, ration_action action)
{
    must_run(group, action);
    /* Whatever on_failure says, a lack of memory must not become figures. */
    if (group->result.degraded)
        die_without_memory();
}

bool site_take(const struct visit *visit)
{
    ration_http_request request = visit_request(visit);
    request.applies = can_apply;
    request.context = visit->details;
    ration_group *group = gateway_match(session.store, site.config, session.policy, &request);
    if (group == NULL)
        return true;
    for (size_t i = 0; i < group->exempt_count; i++) {
        policy_of(group->exempt[i])->exempt++;
        policy_of(group->exempt[i])->requests++;
    }
    site.exempt += group->count == 0 && group->exempt_count > 0;
    bool accepted = true;
    if (group->count > 0) {
        group = site.regroups_ipv6 ? regroup(group) : group;
        run(group, (ration_action){.operation = RATION_TAKE, .flags = RATION_OWN_WAIT});
        count_verdicts(group, visit, &request);
        /* Among others a shadow only reports. By itself, its refusals are what was asked for. */
        accepted = session.policy != NULL ? !would_refuse(&group->result) : group->result.accepted;
        /* A log has one time for a request and its response. */
        if (group->needs_finish)
            run(group,
                (ration_action){.operation = RATION_FINISH, .http_status = visit->details->status});
    }
    ration_group_free(group);
    return accepted;
}

/* ---- Afterwards ------------------------------------------------------------------------------ */

void site_sum_up(void)
{
    for (const struct row *row; (row = table_next(&keys)) != NULL;) {
        uint32_t index;
        memcpy(&index, row_key(row).at, sizeof index);
        site.policies[index].keys++;
        if (site.most_refused != NULL && row->counts[0] > 0) {
            site.policies[index].refused_keys++;
            ranking_offer(&site.most_refused[index], text_after(row_key(row), sizeof index),
                          row->counts[0], 0, 0);
        }
    }
}

const char *site_left_out(const struct site_policy *policy)
{
    if (!policy->info->has_match)
        return "it has no match";
    if (counts_more_than_requests(policy->info))
        return "a log does not tell what a request cost, or when it ended";
    if (policy->keys == 0 && policy->unknown > 0)
        return needs_describe(policy->lacking);
    if (policy->keys == 0 && policy->match_needs != 0 &&
        (policy->match_needs & needs_ever_held) == 0)
        return needs_describe(policy->match_needs);
    return NULL;
}

static void review_among_others(const struct site_policy *policy)
{
    const char *name = policy->info->name;
    const char *cause = site_left_out(policy);
    if (cause != NULL)
        note("policy %s is left out: %s", name, cause);
    else if (policy->unknown > 0)
        note("policy %s is left out for %lld requests, of which %s", name, policy->unknown,
             needs_describe(policy->lacking));
    else if (policy->match_needs & needs_ever_lacked)
        note("policy %s may miss requests: for some or all of them %s", name,
             needs_describe(policy->match_needs & needs_ever_lacked));
}

/* Only the file's text shows that. */
static bool has_pattern_with_query(void)
{
    char *text = text_of_config(site.config);
    bool found = false;
    for (char *rest = text, *line; !found && (line = strsep(&rest, "\n")) != NULL;)
        found = text_starts_with(text_of(line), "match ") && strchr(line, '?') != NULL;
    free(text);
    return found;
}

void site_review(void)
{
    for (const struct site_policy *policy = site.policies; policy < site.policies + site.count;
         policy++) {
        if (session.policy == NULL && policy->info->has_match)
            review_among_others(policy);
        else if (policy->unknown > 0)
            note("%s, so %lld requests count as if they had none", needs_describe(policy->lacking),
                 policy->unknown);
        if (policy->waits)
            note("policy %s: its wait is left out, so a request that would wait counts as refused",
                 policy->info->name);
    }
    if (session.policy == NULL && (needs_ever_held & NEED_QUERY) == 0 && has_pattern_with_query())
        note("the log has no queries, so no request fits a pattern that has one");
}
