#include "session.h"

#include <stdio.h>
#include <stdlib.h>

struct session session;

void session_load(void)
{
    const char *name = option_value(OPTION_POLICY);
    const char *tier = option_value(OPTION_TIER);
    if (has_option(OPTION_CONFIG) && session.config == NULL)
        must(ration_config_load(option_value(OPTION_CONFIG), &session.config, &last_error));
    if (name != NULL && session.config == NULL)
        reject("--policy needs --config FILE, the file that defines it");
    if (name != NULL)
        must(ration_config_policy(session.config, name, &session.policy, &last_error));
    if (name != NULL && tier != NULL)
        must(ration_policy_tier(session.policy, tier, &session.policy, &last_error));
}

void session_allow_bare_policy(void)
{
    if (!has_option(OPTION_POLICY) || has_option(OPTION_CONFIG | OPTION_TIER))
        return;
    char section[ESCAPED_SIZE];
    snprintf(section, sizeof section, "policy %s", option_value(OPTION_POLICY));
    ration_setting any_limit = {.section = section, .name = "limits", .value = "1/s"};
    option_check(OPTION_POLICY, ration_config_make(&any_limit, 1, &session.config, &last_error));
}

void session_open_own_store(uint32_t flags)
{
    session_load();
    ration_options how = {.flags = flags, .config = session.config};
    must(ration_open(option_value(OPTION_STORE), &how, &session.store, &last_error));
}

void session_open_store(uint32_t flags)
{
    session_open_own_store(flags | RATION_OPEN_OPERATOR);
}

char *text_of_config(const ration_config *config)
{
    size_t size = ration_config_format(config, NULL, 0) + 1;
    char *text = allocated(malloc(size));
    ration_config_format(config, text, size);
    return text;
}

void session_end(void)
{
    ration_group_free(session.group);
    ration_close(session.store);
    ration_config_free(session.config);
    session = (struct session){0};
}
