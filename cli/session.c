#include "session.h"

int session_status(const struct session *session, ration_status status)
{
    return report_status(status, &session->error);
}

static int load_config(struct session *session)
{
    const char *path = session_option(session, OPTION_CONFIG);
    if (path == NULL || session->config != NULL)
        return EXIT_DONE;
    return session_status(session, ration_config_load(path, &session->config, &session->error));
}

int session_load_policy(struct session *session)
{
    const char *name = session_option(session, OPTION_POLICY);
    STOP_UNLESS_DONE(load_config(session));
    if (name == NULL && session->config != NULL)
        return report_bad_input("--config needs --policy NAME; ration check lists the policies");
    if (name == NULL)
        return EXIT_DONE;
    if (session->config == NULL)
        return report_bad_input("--policy needs --config FILE, the file that defines it");
    return session_status(
        session, ration_config_policy(session->config, name, &session->policy, &session->error));
}

int session_check_rules(const struct session *session, bool required)
{
    if (session->policy != NULL && session->rules.count > 0)
        return report_bad_input("give rules or --policy, not both");
    if (session->policy == NULL && session->rules.count == 0 && required)
        return report_bad_input("%s needs a rule such as 100/min, or --config FILE --policy NAME",
                                session->name);
    return EXIT_DONE;
}

void session_aim(struct session *session, const char *key, size_t key_len)
{
    struct rules *rules = &session->rules;
    for (size_t i = 0; i < rules->count; i++) {
        rules->limits[i].key = key;
        rules->limits[i].key_len = key_len;
    }
    session->request =
        session->policy != NULL
            ? ration_policy_request(session->policy, key, key_len)
            : (ration_request){.limits = rules->limits, .limit_count = rules->count, .cost = 1};
}

int session_read_request(struct session *session, size_t operand_count, bool rules_required)
{
    char **operands = session->options.operands;
    if (operand_count == 0)
        return report_bad_input("%s needs a key; see ration %s --help", session->name,
                                session->name);
    STOP_UNLESS_DONE(session_load_policy(session));
    STOP_UNLESS_DONE(rules_read(operands + 1, operand_count - 1, &session->rules));
    STOP_UNLESS_DONE(session_check_rules(session, rules_required));
    session_aim(session, operands[0], strlen(operands[0]));

    ration_request *request = &session->request;
    request->each = session->each;
    STOP_UNLESS_DONE(
        options_number(&session->options, OPTION_COST, RATION_MAX_COUNT, &request->cost));
    const char *wait = session_option(session, OPTION_WAIT);
    if (wait != NULL &&
        ration_duration_parse(wait, &request->wait_us, &session->error) != RATION_OK)
        return report_bad_input("--wait: %s", session->error.message);
    return EXIT_DONE;
}

static int open_store(struct session *session, uint32_t flags)
{
    STOP_UNLESS_DONE(load_config(session));
    const char *url = session_option(session, OPTION_STORE);
    if (url == NULL && session->config != NULL)
        url = ration_config_store_url(session->config);
    ration_options options = {.flags = flags};
    return session_status(session, ration_open(url, &options, &session->store, &session->error));
}

int session_open_store(struct session *session)
{
    return open_store(session, 0);
}

int session_open_existing_store(struct session *session)
{
    return open_store(session, RATION_OPEN_EXISTING);
}

void session_end(struct session *session)
{
    ration_close(session->store);
    ration_config_free(session->config);
    *session = (struct session){.name = session->name, .options = session->options};
}
