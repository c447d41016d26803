#include "session.h"

#include <stdio.h>

int session_status(const struct session *session, ration_status status)
{
    return report_status(status, &session->error);
}

int session_load_config(struct session *session)
{
    const char *path = session_option(session, OPTION_CONFIG);
    if (path == NULL || session->config != NULL)
        return EXIT_DONE;
    return session_status(session, ration_config_load(path, &session->config, &session->error));
}

int session_load_policy(struct session *session)
{
    const char *name = session_option(session, OPTION_POLICY);
    const char *tier = session_option(session, OPTION_TIER);
    STOP_UNLESS_DONE(session_load_config(session));
    if (name == NULL && session->config != NULL)
        return report_bad_input("--config needs --policy NAME; ration check lists the policies");
    if (name == NULL && tier != NULL)
        return report_bad_input("--tier needs --config FILE --policy NAME, the policy that has it");
    if (name == NULL)
        return EXIT_DONE;
    if (session->config == NULL)
        return report_bad_input("--policy needs --config FILE, the file that defines it");
    const ration_policy **policy = &session->policy;
    ration_status status = ration_config_policy(session->config, name, policy, &session->error);
    if (status == RATION_OK && tier != NULL)
        status = ration_policy_tier(*policy, tier, policy, &session->error);
    return session_status(session, status);
}

int session_load_any_policy(struct session *session)
{
    return session_option(session, OPTION_POLICY) != NULL ? session_load_policy(session)
                                                          : session_load_config(session);
}

int session_name_policy(struct session *session)
{
    const char *name = session_option(session, OPTION_POLICY);
    if (name != NULL && session_option(session, OPTION_CONFIG) == NULL &&
        session_option(session, OPTION_TIER) == NULL) {
        char section[ESCAPED_SIZE];
        snprintf(section, sizeof section, "policy %s", name);
        ration_setting any_limit = {.section = section, .name = "limits", .value = "1/s"};
        if (ration_config_make(&any_limit, 1, &session->config, &session->error) != RATION_OK)
            return report_bad_input("--policy: %s", session->error.message);
    }
    return session_load_policy(session);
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
    if (session->policy != NULL)
        session->request = ration_policy_request(session->policy, key, key_len);
    else if (rules->count > 0)
        session->request =
            (ration_request){.limits = rules->limits, .limit_count = rules->count, .cost = 1};
    else
        session->request = (ration_request){.key = key, .key_len = key_len, .cost = 1};
}

static int open_store(struct session *session, uint32_t flags)
{
    STOP_UNLESS_DONE(session_load_config(session));
    const char *url = session_option(session, OPTION_STORE);
    ration_options options = {.flags = flags, .config = session->config};
    return session_status(session, ration_open(url, &options, &session->store, &session->error));
}

int session_open_store(struct session *session, enum if_missing if_missing)
{
    return open_store(session, if_missing | RATION_OPEN_OPERATOR);
}

int session_open_store_to_tidy(struct session *session)
{
    return open_store(session, TAKE_IT_FOR_EMPTY | RATION_OPEN_OPERATOR | RATION_OPEN_DIGEST_KEYS);
}

int session_open_own_store(struct session *session, enum if_missing if_missing)
{
    return open_store(session, if_missing);
}

void session_end(struct session *session)
{
    ration_group_free(session->group);
    ration_close(session->store);
    ration_config_free(session->config);
    *session = (struct session){.name = session->name, .options = session->options};
}
