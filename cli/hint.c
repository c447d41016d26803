/* A key is used as it is typed, which may not be as HTTP requests have it. */
#include "request.h"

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
static bool hint_at_client(const ration_policy_info *policy, ration_address address, bool blocks)
{
    const ration_request *given = &session.request;
    ration_http_request request = {.target = "/", .peer = address, .flags = RATION_PEER_IS_CLIENT};
    ration_group *group;
    if (ration_group_match(NULL, session.config, given->policy, &request, &group, NULL) !=
        RATION_OK)
        return false;
    const ration_member *made = group->count > 0 ? *group->members : NULL;
    bool differs =
        made != NULL && !(blocks && strchr(given->key, '/') != NULL) &&
        (made->key_len != given->key_len || memcmp(made->key, given->key, made->key_len) != 0) &&
        (!blocks || policy->key_parts->source == RATION_KEY_IP) && policy->key_part_count == 1;
    if (made == NULL)
        note("policy %s exempts this client, so its requests never reach this key", policy->name);
    else if (differs)
        note("under policy %s, requests from that address have the key \"%s\"; give that, or "
             "--client ADDRESS",
             policy->name, ESCAPED_BYTES(made->key, made->key_len));
    ration_group_free(group);
    return made == NULL || differs;
}

bool hint_at_key(void)
{
    const ration_request *given = &session.request;
    if (given->policy == NULL)
        return false;
    const ration_policy_info *policy = ration_policy_describe(given->policy);
    bool blocks = session.action.operation == RATION_BLOCK;
    ration_address address = given->client != NULL ? *given->client : (ration_address){0};
    bool is_address =
        given->client != NULL ||
        ration_address_parse(given->key, strcspn(given->key, "/"), &address, NULL) == RATION_OK;
    if (is_address && hint_at_client(policy, address, blocks))
        return true;
    if ((is_address && blocks) || given->client != NULL || has_form_of_keys(policy, given->key))
        return false;
    note(
        "policy %s has key = %s, so no HTTP request has that key; ration explain shows a request's",
        policy->name, policy->key);
    return true;
}
