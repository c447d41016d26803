#include "hint.h"

#include "request.h"

#include <stdlib.h>

/* Whether text that is no address has the form of the policy's keys: "global", "path:/a",
 * "192.0.2.7+path:/a". A policy by address is also the one that programs use for names, and under a
 * header or a cookie any value is a key. */
static bool has_form_of_keys(const ration_policy_info *policy, const char *key)
{
    if (policy->key_part_count > 1)
        return strchr(key, '+') != NULL || strncmp(key, "digest:", strlen("digest:")) == 0;
    ration_key_source source = policy->key_parts->source;
    size_t len = strcspn(policy->key, ":");
    return source == RATION_KEY_IP || source >= RATION_KEY_QUERY ||
           (strcspn(key, ":") == len && strncmp(key, policy->key, len) == 0);
}

/* Compares the key with that of a bare request from the address. */
static bool hint_at_client(const struct session *session, ration_address address, bool blocks)
{
    const ration_request *given = &session->request;
    const ration_policy_info *policy = ration_policy_describe(given->policy);
    ration_http_request request = {.target = "/", .peer = address, .flags = RATION_PEER_IS_CLIENT};
    ration_group *group;
    if (ration_group_match(NULL, session->config, given->policy, &request, &group, NULL) !=
        RATION_OK)
        return false;
    const ration_member *made = group->count > 0 ? *group->members : NULL;
    bool differs =
        made != NULL && !(blocks && strchr(given->key, '/') != NULL) &&
        (made->key_len != given->key_len || memcmp(made->key, given->key, made->key_len) != 0) &&
        (!blocks || policy->key_parts->source == RATION_KEY_IP) && policy->key_part_count == 1;
    if (made == NULL)
        report_note("policy %s exempts this client, so its requests never reach this key",
                    policy->name);
    else if (differs)
        report_note("under policy %s, requests from that address have the key \"%s\"; give that, "
                    "or --client ADDRESS",
                    policy->name, ESCAPED_BYTES(made->key, made->key_len));
    ration_group_free(group);
    return made == NULL || differs;
}

bool hint_at_key(const struct session *session)
{
    const ration_request *given = &session->request;
    if (given->policy == NULL)
        return false;
    const ration_policy_info *policy = ration_policy_describe(given->policy);
    bool blocks = session->action.operation == RATION_BLOCK;
    ration_address address = session->client;
    bool is_address =
        given->client != NULL ||
        ration_address_parse(given->key, strcspn(given->key, "/"), &address, NULL) == RATION_OK;
    if (is_address && hint_at_client(session, address, blocks))
        return true;
    if ((is_address && blocks) || given->client != NULL || has_form_of_keys(policy, given->key))
        return false;
    report_note(
        "policy %s has key = %s, so no HTTP request has that key; ration explain shows a request's",
        policy->name, policy->key);
    return true;
}

void hint_at_block(const struct session *session)
{
    const ration_policy *policy = session->request.policy;
    if (session->config == NULL && session_option(session, OPTION_STORE) == NULL &&
        getenv("RATION_STORE") == NULL)
        report_note("this holds only for your own user's programs; for a site, add --config FILE");
    if (policy != NULL && !hint_at_key(session) && ration_policy_describe(policy)->shadow)
        report_note("policy %s is a shadow, so it reports the block and refuses nobody",
                    ration_policy_describe(policy)->name);
}

static bool hint_if_refused(const struct session *session, const ration_policy *policy)
{
    const ration_request *given = &session->request;
    ration_request request = ration_policy_request(policy, given->key, given->key_len);
    ration_address address;
    if (ration_address_parse(given->key, given->key_len, &address, NULL) == RATION_OK)
        request = (ration_request){.policy = policy, .client = &address, .cost = 1};
    ration_group *group;
    if (ration_group_new(session->store, &request, 1, &group, NULL) != RATION_OK)
        return false;
    const ration_result *result = &group->result;
    bool is_refused =
        ration_group_run(group, &(ration_action){.operation = RATION_PEEK}) == RATION_OK &&
        !result->accepted && !result->degraded && !result->denied;
    if (is_refused)
        report_note(
            "policy %s still refuses %s: %s", ration_policy_describe(policy)->name,
            ESCAPED_BYTES((*group->members)->key, (*group->members)->key_len),
            result->blocked
                ? "another block covers it, which ration blocks shows"
                : "its limit is used up; ration clear with that --policy forgets the count");
    ration_group_free(group);
    return is_refused;
}

void hint_at_refusal(const struct session *session)
{
    if (session->config == NULL)
        return;
    const ration_config_info *file = ration_config_describe(session->config);
    for (size_t i = 0; i < file->policy_count; i++)
        if ((session->policy == NULL || session->policy == file->policies[i]) &&
            hint_if_refused(session, file->policies[i]))
            return;
}
