#include "answer.h"
#include "command.h"
#include "request.h"
#include "json/json.h"

#include <stdio.h>
#include <stdlib.h>

/* A URL as people type it may have a host but no scheme. */
static int match_request(struct session *session, const char *method, const char *url)
{
    ration_http_request request;
    STOP_UNLESS_DONE(request_read_http(session, &request));
    const char *scheme_end = url + strcspn(url, ":/");
    bool complete = *url == '/' || strncmp(scheme_end, "://", 3) == 0;
    char *target;
    if (asprintf(&target, "%s%s", complete ? "" : "http://", url) < 0)
        return report_no_memory();
    request.method = method;
    request.target = target;
    ration_status status = ration_group_match(NULL, session->config, session->policy, &request,
                                              &session->group, &session->error);
    free(target);
    return session_status(session, status);
}

static void print_member(const ration_member *member)
{
    const ration_policy_info *policy = ration_policy_describe(member->policy);
    printf("policy %s%s\n", policy->name, policy->shadow ? " (a shadow, which only reports)" : "");
    printf("  key     %s\n", SHOWN_KEY(member->key, member->key_len));
    if (policy->tier != NULL)
        printf("  tier    %s\n", policy->tier);
    fputs("  limits  ", stdout);
    char rule[RATION_TEXT_SIZE];
    for (size_t i = 0; i < member->rule_count; i++)
        printf("%s%s", i > 0 ? ", " : "", ration_rule_format(member->rules[i], rule));
    puts(member->rule_count > 0 ? "" : policy->denies ? "deny" : "unlimited");
    if (policy->refund != NULL)
        printf("  refund  %s\n", policy->refund);
    if (policy->count != NULL)
        printf("  count   %s\n", policy->count);
}

static void print_group(const ration_group *group)
{
    char client[RATION_TEXT_SIZE];
    ration_address_key(group->client, 128, client);
    printf("client %s\n", client);
    for (size_t i = 0; i < group->count; i++)
        print_member(group->members[i]);
    for (size_t i = 0; i < group->exempt_count; i++)
        printf("policy %s exempts this client\n", ration_policy_describe(group->exempt[i])->name);
    if (group->count + group->exempt_count == 0)
        puts("no policy matches, so the request passes");
}

static int explain(struct session *session)
{
    char **operands = session->options.operands;
    if (session->options.operand_count != 2 || strchr(operands[0], '/') != NULL ||
        *operands[1] == '\0' || session_option(session, OPTION_CONFIG) == NULL)
        return report_bad_input("explain needs a policy file, a method and a URL: ration explain "
                                "--config FILE GET /path");
    STOP_UNLESS_DONE(session_load_any_policy(session));
    STOP_UNLESS_DONE(match_request(session, operands[0], operands[1]));
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json_of_explanation(session->group));
    print_group(session->group);
    return EXIT_DONE;
}

const struct command explain_command = {
    .name = "explain",
    .operands = "METHOD URL",
    .summary = "show which policies, keys and tiers a request meets",
    .help =
        "Needs --config. It answers for /auth or, with --policy, for /auth/POLICY. The client is\n"
        "192.0.2.1 unless --client names another. No store is reached.\n"
        "\n"
        "  ration explain --config shop.ini POST /login --client 2001:db8:9::5\n"
        "  ration explain --config shop.ini GET https://api.example.com/v1/orders \\\n"
        "      --header 'Authorization: Bearer abc'\n",
    .options = OPTION_BIT(OPTION_CONFIG) | OPTION_BIT(OPTION_POLICY) | OPTION_BIT(OPTION_CLIENT) |
               OPTION_BIT(OPTION_HEADER) | JSON_OPTION,
    .run = explain,
};
