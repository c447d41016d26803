#include "key.h"

int key_read_client(struct session *session, ration_address *address)
{
    const char *text = session_option(session, OPTION_CLIENT);
    if (text != NULL &&
        ration_address_parse(text, strlen(text), address, &session->error) != RATION_OK)
        return report_bad_input("--client: %s", session->error.message);
    return EXIT_DONE;
}

/* A request without the header or parameter that a policy asks for counts under its address. */
static bool address_makes_key(const ration_policy *policy)
{
    const char *recipe = ration_policy_key(policy);
    return strcmp(recipe, "ip") == 0 ||
           (strchr(recipe, ':') != NULL && strchr(recipe, '+') == NULL);
}

/* What the server would do under the policy with a request that has at most this one header. */
static ration_status match_client(const struct session *session, ration_address address,
                                  const ration_header *header, ration_match **match,
                                  ration_error *error)
{
    ration_http_request request = {
        .target = "/", .peer = address, .headers = header, .header_count = header != NULL};
    return ration_config_match(session->config, session->policy, &request, match, error);
}

static int aim_at_client(struct session *session)
{
    ration_address address;
    STOP_UNLESS_DONE(key_read_client(session, &address));
    const ration_policy *policy = session->policy;
    if (policy != NULL && !address_makes_key(policy))
        return report_bad_input("policy %s has key = %s, which --client alone does not make; give "
                                "the key that ration explain shows",
                                ration_policy_name(policy), ration_policy_key(policy));
    if (policy != NULL) {
        STOP_UNLESS_DONE(session_status(
            session, match_client(session, address, NULL, &session->match, &session->error)));
        if (session->match->count == 0)
            report_note("policy %s exempts this client, so its requests never reach this key",
                        ration_policy_name(policy));
        else if (session_option(session, OPTION_TIER) == NULL)
            session->policy = session->match->requests->policy;
    }
    int prefix = policy != NULL ? ration_policy_ipv6_prefix(policy) : 64;
    session_aim(session, session->client_key,
                ration_address_key(&address, prefix, session->client_key));
    return EXIT_DONE;
}

int key_read(struct session *session)
{
    if (key_operand_count(session) == 0)
        return aim_at_client(session);
    const char *key = session->options.operands[0];
    session_aim(session, key, strlen(key));
    return EXIT_DONE;
}

void key_hint(const struct session *session)
{
    const ration_request *given = &session->request;
    if (given->policy == NULL || key_operand_count(session) == 0)
        return;
    ration_address address = {0};
    bool is_address = ration_address_parse(given->key, given->key_len, &address, NULL) == RATION_OK;
    const char *name = ration_policy_key_header(given->policy);
    /* The key of a header starts with "header:", and that of an IPv6 client has "::/". */
    bool is_value = !is_address && name != NULL && strstr(given->key, "::/") == NULL &&
                    strncmp(given->key, "header:", strlen("header:")) != 0;
    if (!address_makes_key(given->policy) || !(is_address || is_value))
        return;
    ration_header header = {name, is_value ? strlen(name) : 0, given->key, given->key_len};
    ration_match *match;
    if (match_client(session, address, is_value ? &header : NULL, &match, NULL) != RATION_OK)
        return;
    const ration_request *made = match->requests;
    if (match->count > 0 &&
        (made->key_len != given->key_len || memcmp(made->key, given->key, made->key_len) != 0))
        report_note("under policy %s, requests %s have the key \"%s\"%s",
                    ration_policy_name(given->policy),
                    is_address ? "from that address" : "with that header value",
                    ESCAPED_BYTES(made->key, made->key_len),
                    is_address ? "; give that, or --client ADDRESS" : "");
    ration_match_free(match);
}
