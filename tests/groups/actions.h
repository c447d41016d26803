/* Groups and their operations, in few words. Each fails the test unless its call succeeds. */
#ifndef TESTS_ACTIONS_H
#define TESTS_ACTIONS_H

#include "support/check.h"

#include <string.h>

#define ACTION(...) (&(ration_action){.operation = __VA_ARGS__})
#define COST(unit, cost) .costs = &(ration_cost){unit, cost}, .cost_count = 1

static inline ration_group *run(ration_group *group, const ration_action *action)
{
    ration_status status = ration_group_run(group, action);
    test_error = group->error;
    assert_ok(status);
    return group;
}

static inline ration_group *group_for(ration_store *store, const char *key, const char *text)
{
    ration_rule rules[RATION_MAX_LIMITS];
    ration_limit limits[RATION_MAX_LIMITS];
    ration_request request = {.limits = limits};
    assert_ok(ration_rules_parse(text, rules, &request.limit_count, &test_error));
    for (size_t i = 0; i < request.limit_count; i++)
        limits[i] = (ration_limit){key, strlen(key), rules[i]};
    ration_group *group;
    assert_ok(ration_group_new(store, &request, 1, &group, &test_error));
    return group;
}

static inline ration_config *config_of(const char *text)
{
    ration_config *config;
    assert_ok(ration_config_parse(text, strlen(text), "test", &config, &test_error));
    return config;
}

static inline const ration_policy *policy_in(const ration_config *config, const char *name)
{
    const ration_policy *policy;
    assert_ok(ration_config_policy(config, name, &policy, &test_error));
    return policy;
}

/* `token`, for the Authorization header, may be NULL. */
static inline ration_group *group_of_visit(ration_store *store, const ration_config *config,
                                           const char *client, const char *path, const char *token)
{
    ration_header header = {"Authorization", 13, token, token != NULL ? strlen(token) : 0};
    ration_http_request request = {
        .method = "GET", .target = path, .headers = &header, .header_count = token != NULL};
    assert_ok(ration_address_parse(client, strlen(client), &request.peer, &test_error));
    ration_group *group;
    assert_ok(ration_group_match(store, config, NULL, &request, &group, &test_error));
    return group;
}

/* A whole request, whose response has that status if it is accepted. */
static inline ration_result visit(ration_store *store, const ration_config *config,
                                  const char *client, const char *path, const char *token,
                                  int status)
{
    ration_group *group =
        run(group_of_visit(store, config, client, path, token), ACTION(RATION_TAKE));
    ration_result result = group->result;
    ration_group_free(run(group, ACTION(RATION_FINISH, .http_status = status)));
    return result;
}

#endif
