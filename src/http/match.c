/* From an HTTP request to the takes that it has to pass. visit.c reads the request, routes.c finds
 * its policies, and keys.c makes its key under each. */
#include "config/key_recipe.h"
#include "http/keys.h"

static ration_status check_tier(const ration_config *config, const ration_policy *only,
                                const char *name, ration_error *error)
{
    const ration_policy *tier;
    if (only != NULL)
        return ration_policy_tier(only, name, &tier, error);
    for (size_t i = 0; i < config->policy_count; i++)
        if (policy_find_tier(config->policies[i], name) != NULL)
            return RATION_OK;
    return fail(error, RATION_INVALID,
                "no policy has a tier \"%s\"; a line such as tier.pro = 1000/min makes one",
                SHOWN(name));
}

static ration_status check_request(const ration_config *config, const ration_policy *only,
                                   const ration_http_request *request, ration_error *error)
{
    if (config == NULL || request == NULL)
        return fail(error, RATION_INVALID, "the policy file or the request is NULL");
    if ((request->headers == NULL && request->header_count > 0) ||
        (request->key == NULL && request->key_len > 0))
        return fail(error, RATION_INVALID, "the request's headers or key are NULL");
    if (request->tier != NULL && *request->tier != '\0')
        TRY(check_tier(config, only, request->tier, error));
    if ((request->flags & ~(RATION_FORWARDED | RATION_PEER_IS_CLIENT)) != 0)
        return fail(error, RATION_INVALID, "the request has a flag that this release lacks");
    return RATION_OK;
}

static bool is_wanted(const ration_http_request *request, const ration_policy *policy)
{
    return request->applies == NULL || request->applies(request->context, policy);
}

static ration_status add_policies(const struct policy_set *set, struct visit *visit,
                                  struct matched *out, ration_error *error)
{
    for (size_t i = 0; i < set->count; i++) {
        const ration_policy *policy = set->found[i].policy;
        if (!is_wanted(visit->request, policy))
            continue;
        if (visit->trail.is_broken)
            return visit_fail_for_client(visit, policy->config, error);
        size_t room = RATION_MAX_REQUESTS - out->count - (set->count - i - 1);
        if (policy->exempt.count + policy->config->exempt.count > 0 &&
            policy_exempts(policy, &visit->client))
            out->exempt[out->exempt_count++] = policy;
        else
            TRY(keys_add(out, set->found[i], visit, room, false, error));
    }
    return RATION_OK;
}

static bool has_policy(const struct policy_set *set, const ration_policy *policy)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->found[i].policy == policy)
            return true;
    return false;
}

/* Many sites answer to any Host, so a credential that is denied is denied under any. */
static ration_status add_denials(const ration_config *config, const struct policy_set *applied,
                                 struct visit *visit, struct matched *out, ration_error *error)
{
    struct policy_set set;
    TRY(routes_find(config, visit, true, &set, error));
    size_t count = out->count;
    for (size_t i = 0; i < set.count && out->count == count && count < RATION_MAX_REQUESTS; i++) {
        const ration_policy *policy = set.found[i].policy;
        if (!has_policy(applied, policy) && !policy_exempts(policy, &visit->client) &&
            is_wanted(visit->request, policy))
            TRY(keys_add(out, set.found[i], visit, 1, true, error));
    }
    return RATION_OK;
}

static ration_status match(const ration_config *config, const ration_policy *only,
                           struct visit *visit, struct matched *out, ration_error *error)
{
    struct policy_set set;
    if (only != NULL) {
        unsigned sources = only->key->sources;
        if (sources & ROUTE_SOURCES)
            TRY(visit_read_route(visit, config, sources & PATH_SOURCES, error));
        set.found[0] = (struct found_policy){only, 0};
        set.count = 1;
        return add_policies(&set, visit, out, error);
    }
    const ration_http_request *request = visit->request;
    if (!config->reads_route && !(request->flags & RATION_FORWARDED) && request->target != NULL &&
        *request->target == '/') {
        set.count = 0;
        for (size_t i = 0; i < config->policy_count; i++)
            if (config->policies[i]->info.has_match)
                set.found[set.count++] = (struct found_policy){config->policies[i], 0};
        return add_policies(&set, visit, out, error);
    }
    TRY(visit_read_route(visit, config, true, error));
    TRY(routes_find(config, visit, false, &set, error));
    TRY(add_policies(&set, visit, out, error));
    if (config->denies_values_by_host && !set.names_the_host)
        return add_denials(config, &set, visit, out, error);
    return RATION_OK;
}

ration_status http_match(const ration_config *config, const ration_policy *only,
                         const ration_http_request *request, struct matched *out,
                         ration_error *error)
{
    TRY(check_request(config, only, request, error));
    struct visit visit;
    visit_begin(&visit, config, request);
    out->client = visit.client;
    out->count = out->exempt_count = 0;
    buffer_init(&out->text);
    ration_status status = match(config, only, &visit, out, error);
    visit_end(&visit);
    if (status != RATION_OK)
        matched_free(out);
    return status;
}

/* ---- As requests ----------------------------------------------------------------------------- */

/* The match, then its requests, the exempting policies, and the keys. */
static ration_status pack(const struct matched *matched, ration_match **packed, ration_error *error)
{
    size_t text_len = 0;
    for (size_t i = 0; i < matched->count; i++) {
        text_len += matched->keys[i].key_len;
        if (matched->keys[i].policy->counts)
            return fail(error, RATION_INVALID,
                        "policy %s counts responses, which ration_config_match() cannot see; use "
                        "ration_group_match(), and RATION_FINISH with the status",
                        matched->keys[i].policy->scope.name);
    }
    ration_match *match = malloc(sizeof *match + matched->count * sizeof(ration_request) +
                                 matched->exempt_count * sizeof(ration_policy *) + text_len);
    if (match == NULL)
        return fail_no_memory(error);
    ration_request *requests = (ration_request *)(match + 1);
    const ration_policy **exempt = (const ration_policy **)(requests + matched->count);
    char *text = (char *)(exempt + matched->exempt_count);
    *match =
        (ration_match){matched->client, requests, matched->count, exempt, matched->exempt_count};
    for (size_t i = 0; i < matched->count; i++) {
        const struct matched_key *key = &matched->keys[i];
        requests[i] = ration_policy_request(key->policy, text, key->key_len);
        requests[i].client = &match->client;
        if (key->policy->shadow)
            requests[i].on_failure = RATION_ON_FAILURE_ACCEPT;
        text = mempcpy(text, key->key, key->key_len);
    }
    for (size_t i = 0; i < matched->exempt_count; i++)
        exempt[i] = matched->exempt[i];
    *packed = match;
    return RATION_OK;
}

ration_status ration_config_match(const ration_config *config, const ration_policy *policy,
                                  const ration_http_request *request, ration_match **match,
                                  ration_error *error)
{
    if (match == NULL)
        return fail(error, RATION_INVALID, "the place for the match is NULL");
    *match = NULL;
    struct matched matched;
    TRY(http_match(config, policy, request, &matched, error));
    ration_status status = pack(&matched, match, error);
    matched_free(&matched);
    return status;
}

void ration_match_free(ration_match *match)
{
    free(match);
}
