#include "replay/site.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int site_open(struct site *site, const struct session *session, const struct gateway *gateway)
{
    bool any_matches = false;
    size_t count = 0;
    for (const ration_policy *each; (each = ration_config_policy_at(session->config, count));
         count++)
        any_matches |= ration_policy_has_match(each);
    if (count == 0 || (!any_matches && session->policy == NULL))
        return report_bad_input("--config needs --policy NAME, since none of its policies has a "
                                "match; ration check lists them");
    site->policies = calloc(count, sizeof *site->policies);
    if (site->policies == NULL)
        return report_no_memory();
    for (; site->count < count; site->count++)
        site->policies[site->count].policy = ration_config_policy_at(session->config, site->count);
    site->gateway = gateway;
    site->regroup_ipv6 = session_option(session, OPTION_IPV6_PREFIX) != NULL;
    return EXIT_DONE;
}

void site_close(struct site *site)
{
    for (size_t i = 0; i < site->count; i++)
        clients_free(&site->policies[i].keys);
    free(site->policies);
}

static struct site_policy *policy_of(const struct site *site, const ration_policy *tier)
{
    return &site->policies[ration_policy_index(tier)];
}

static bool log_holds(struct text part, const struct entry *entry, const struct http_request *http)
{
    if (text_skip(&part, "header:"))
        return text_is(part, "Host") ? http->request.host != NULL : entry_holds_header(entry, part);
    if (text_starts_with(part, "query:"))
        return http->holds_query;
    if (text_is(part, "host"))
        return http->request.host != NULL;
    return !text_is(part, "method") || http->request.method != NULL;
}

static bool check_key(const struct site *site, struct site_policy *policy,
                      const struct entry *entry)
{
    for (const char *rest = ration_policy_key(policy->policy); *rest != '\0';) {
        struct text part = {rest, strcspn(rest, "+")};
        rest += part.len + (rest[part.len] == '+');
        if (!log_holds(part, entry, &site->gateway->http)) {
            policy->without_key++;
            policy->missing = part;
            return false;
        }
    }
    return true;
}

static bool is_keyed_by_address(const ration_request *request, const ration_match *match)
{
    char key[RATION_TEXT_SIZE];
    size_t len =
        ration_address_key(&match->client, ration_policy_ipv6_prefix(request->policy), key);
    return len == request->key_len && memcmp(key, request->key, len) == 0;
}

int site_prepare(struct site *site, const struct entry *entry, const struct visit *visit)
{
    ration_match *match = visit->match;
    for (size_t i = 0; i < match->exempt_count; i++) {
        policy_of(site, match->exempt[i])->exempt++;
        policy_of(site, match->exempt[i])->tally.accepted++;
    }
    site->exempt += match->count == 0 && match->exempt_count > 0;

    size_t kept = 0;
    for (size_t i = 0; i < match->count; i++) {
        ration_request request = match->requests[i];
        struct site_policy *policy = policy_of(site, request.policy);
        /* A policy that was asked for by name makes do with what there is. */
        if (!check_key(site, policy, entry) && site->gateway->policy == NULL)
            continue;
        if (site->regroup_ipv6 && is_keyed_by_address(&request, match)) {
            request.key = visit->client->key;
            request.key_len = visit->client->key_len;
        }
        if (clients_find(&policy->keys, request.key, request.key_len) == NULL)
            return report_no_memory();
        request.wait_us = 0;
        request.on_failure = RATION_ON_FAILURE_ERROR; /* a lack of memory must not become figures */
        match->requests[kept++] = request;
    }
    match->count = kept;
    return EXIT_DONE;
}

static bool would_pass(const ration_result *result)
{
    return result->accepted && !result->shadow_refused;
}

/* A policy has several requests in a row if its key has several values. */
static void count_verdicts(struct site *site, const ration_match *match,
                           const ration_result *results)
{
    for (size_t i = 0; i < match->count;) {
        struct site_policy *policy = policy_of(site, match->requests[i].policy);
        bool passed = true;
        for (; i < match->count && policy_of(site, match->requests[i].policy) == policy; i++)
            passed &= would_pass(&results[i]);
        tally_add(&policy->tally, tally_of(passed));
    }
}

int site_take(struct site *site, struct session *session, const struct visit *visit, bool *accepted)
{
    const ration_match *match = visit->match;
    *accepted = true;
    if (match == NULL)
        return EXIT_DONE;
    ration_result result;
    ration_result results[RATION_MAX_REQUESTS];
    ration_status status = ration_take_all(session->store, match->requests, match->count, &result,
                                           results, &session->error);
    STOP_UNLESS_DONE(session_status(session, status));
    count_verdicts(site, match, results);
    /* Among others a shadow only reports. By itself, its refusals are what was asked for. */
    *accepted = site->gateway->policy != NULL ? would_pass(&result) : result.accepted;
    return EXIT_DONE;
}

/* As in "the log has no X-Key header". */
static char *describe_missing(const struct site_policy *policy, char text[SITE_CAUSE_SIZE])
{
    struct text name = policy->missing;
    const char *kind = text_skip(&name, "header:")  ? " header"
                       : text_skip(&name, "query:") ? " parameter"
                       : text_is(name, "host")      ? " (give --host NAME)"
                                                    : "";
    snprintf(text, SITE_CAUSE_SIZE, "the log has no %.*s%s", (int)name.len, name.at, kind);
    return text;
}

bool site_left_out(const struct site_policy *policy, char cause[SITE_CAUSE_SIZE])
{
    if (!ration_policy_has_match(policy->policy))
        snprintf(cause, SITE_CAUSE_SIZE, "it has no match");
    else if (policy->without_key > 0 && policy->keys.count == 0)
        describe_missing(policy, cause);
    else
        return false;
    return true;
}

static void review_among_others(const struct site_policy *policy)
{
    const char *name = ration_policy_name(policy->policy);
    char cause[SITE_CAUSE_SIZE];
    if (!ration_policy_has_match(policy->policy))
        return;
    if (site_left_out(policy, cause))
        report_note("policy %s is left out: %s", name, cause);
    else if (policy->without_key > 0)
        report_note("policy %s is left out for %" PRIu64 " requests, of which %s", name,
                    policy->without_key, describe_missing(policy, cause));
}

void site_review(const struct site *site)
{
    for (size_t i = 0; i < site->count; i++) {
        const struct site_policy *policy = &site->policies[i];
        char cause[SITE_CAUSE_SIZE];
        if (site->gateway->policy == NULL)
            review_among_others(policy);
        else if (policy->without_key > 0)
            report_note("%s, so %" PRIu64 " requests count as if they had none",
                        describe_missing(policy, cause), policy->without_key);
        if (policy->keys.count > 0 && ration_policy_request(policy->policy, NULL, 0).wait_us != 0)
            report_note("policy %s: its wait is left out, so a request that would wait counts as "
                        "refused",
                        ration_policy_name(policy->policy));
    }
}
