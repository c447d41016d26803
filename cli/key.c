#include "key.h"

int key_read_client(struct session *session, ration_address *address)
{
    const char *text = session_option(session, OPTION_CLIENT);
    if (text != NULL &&
        ration_address_parse(text, strlen(text), address, &session->error) != RATION_OK)
        return report_bad_input("--client: %s", session->error.message);
    return EXIT_DONE;
}

bool key_comes_from_address(const ration_policy *policy)
{
    const char *recipe = ration_policy_key(policy);
    return strcmp(recipe, "ip") == 0 ||
           (strchr(recipe, ':') != NULL && strchr(recipe, '+') == NULL);
}

ration_status key_match(const struct session *session, ration_address address,
                        const ration_header *header, ration_match **match, ration_error *error)
{
    ration_http_request request = {
        .target = "/", .peer = address, .headers = header, .header_count = header != NULL};
    return ration_config_match(session->config, session->policy, &request, match, error);
}

void key_note_exempt(const ration_policy *policy)
{
    report_note("policy %s exempts this client, so its requests never reach this key",
                ration_policy_name(policy));
}

static int aim_at_client(struct session *session)
{
    ration_address address;
    STOP_UNLESS_DONE(key_read_client(session, &address));
    const ration_policy *policy = session->policy;
    if (policy != NULL && !key_comes_from_address(policy))
        return report_bad_input("policy %s has key = %s, which --client alone does not make; give "
                                "the key that ration explain shows",
                                ration_policy_name(policy), ration_policy_key(policy));
    if (policy != NULL) {
        STOP_UNLESS_DONE(session_status(
            session, key_match(session, address, NULL, &session->match, &session->error)));
        if (session->match->count == 0)
            key_note_exempt(policy);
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
