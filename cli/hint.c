#include "hint.h"

#include "key.h"

#include <stdlib.h>

/* What a key that was typed looks like. */
enum look { LIKE_TEXT, LIKE_A_CLIENT, LIKE_MANY_CLIENTS };

/* Reads ADDRESS or ADDRESS/BITS. An IPv6 network of the policy's prefix is one client. */
static enum look look_of(const ration_request *given, ration_address *address)
{
    const char *text = given->key;
    size_t len = strcspn(text, "/");
    if (ration_address_parse(text, len, address, NULL) != RATION_OK)
        return LIKE_TEXT;
    if (text[len] == '\0')
        return LIKE_A_CLIENT;
    char *end;
    long bits = strtol(text + len + 1, &end, 10);
    if (end == text + len + 1 || *end != '\0')
        return LIKE_TEXT;
    int client_bits = ration_policy_ipv6_prefix(given->policy);
    char key[RATION_TEXT_SIZE];
    ration_address_key(address, client_bits, key);
    if (strchr(key, ':') == NULL)
        client_bits = strchr(text, ':') == NULL ? 32 : 128;
    return bits < client_bits ? LIKE_MANY_CLIENTS : LIKE_A_CLIENT;
}

/* Whether text that is no address has the form of the policy's keys: "header:abc", "global",
 * "192.0.2.7+path:/a". A policy by address is also the one that programs use for names. */
static bool has_form_of_keys(const ration_request *given)
{
    const char *recipe = ration_policy_key(given->policy);
    if (strcmp(recipe, "ip") == 0 || strncmp(given->key, "digest:", strlen("digest:")) == 0)
        return true;
    if (strchr(recipe, '+') != NULL)
        return strchr(given->key, '+') != NULL;
    size_t len = strcspn(recipe, ":");
    return strcspn(given->key, ":") == len && strncmp(given->key, recipe, len) == 0;
}

/* Names the key of a request from `address` with `header`, if that is not the given key. */
static bool hint_at_spelling(const struct session *session, ration_address address,
                             const ration_header *header)
{
    const ration_request *given = &session->request;
    ration_match *match;
    if (key_match(session, address, header, &match, NULL) != RATION_OK)
        return false;
    const ration_request *made = match->requests;
    bool exempt = match->count == 0 && header == NULL;
    bool differs = match->count > 0 && (made->key_len != given->key_len ||
                                        memcmp(made->key, given->key, made->key_len) != 0);
    if (exempt)
        key_note_exempt(given->policy);
    if (differs)
        report_note("under policy %s, requests %s have the key \"%s\"%s",
                    ration_policy_name(given->policy),
                    header == NULL ? "from that address" : "with that header value",
                    ESCAPED_BYTES(made->key, made->key_len),
                    header == NULL ? "; give that, or --client ADDRESS" : "");
    ration_match_free(match);
    return exempt || differs;
}

bool hint_at_key(const struct session *session)
{
    const ration_request *given = &session->request;
    const ration_policy *policy = given->policy;
    if (policy == NULL || key_operand_count(session) == 0)
        return false;
    ration_address address;
    enum look look = look_of(given, &address);
    if (look == LIKE_MANY_CLIENTS) {
        report_note("under policy %s, no request has a whole network like that as its key; to "
                    "refuse one, list it in the policy's tiers file with a tier that is deny",
                    ration_policy_name(policy));
        return true;
    }
    if (look == LIKE_A_CLIENT && key_comes_from_address(policy))
        return hint_at_spelling(session, address, NULL);
    if (look == LIKE_TEXT && has_form_of_keys(given))
        return false;
    const char *name = ration_policy_key_header(policy);
    if (name != NULL && key_comes_from_address(policy)) {
        ration_header header = {name, strlen(name), given->key, given->key_len};
        return hint_at_spelling(session, (ration_address){0}, &header);
    }
    report_note(
        "policy %s has key = %s, so no HTTP request has that key; ration explain shows a request's",
        ration_policy_name(policy), ration_policy_key(policy));
    return true;
}

void hint_at_block(const struct session *session)
{
    const ration_policy *policy = session->request.policy;
    const char *recipe = ration_policy_key(policy);
    if (hint_at_key(session))
        return;
    if (ration_policy_is_shadow(policy))
        report_note("policy %s is a shadow, so it reports the block and refuses nobody",
                    ration_policy_name(policy));
    else if (strcmp(recipe, "ip") != 0 &&
             look_of(&session->request, &(ration_address){0}) == LIKE_A_CLIENT)
        report_note("policy %s has key = %s, so this client's requests that carry one still pass; "
                    "block it under a policy with key = ip, or give it a tier that is deny",
                    ration_policy_name(policy), recipe);
}
