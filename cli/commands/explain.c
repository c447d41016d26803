#include "answer.h"
#include "command.h"
#include "key.h"
#include "json/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* 192.0.2.1, which is kept for examples, so that a file is unlikely to exempt or trust it. */
static const ration_address usual_client = {{[10] = 0xff, 0xff, 192, 0, 2, 1}};

static int read_header(const char *text, ration_header *header)
{
    size_t name_len = strcspn(text, ": \t");
    /* The value is not quoted, since it may be a secret. */
    if (name_len == 0 || text[name_len] != ':')
        return report_bad_input("--header needs a name, a colon and a value: 'X-Api-Key: abc'");
    const char *value = text + name_len + 1;
    value += strspn(value, " \t");
    *header = (ration_header){text, name_len, value, strlen(value)};
    return EXIT_DONE;
}

/* A URL as people type it may have a host but no scheme. */
static int match_url(struct session *session, ration_http_request *request, const char *url)
{
    const char *scheme_end = url + strcspn(url, ":/");
    bool complete = *url == '/' || strncmp(scheme_end, "://", 3) == 0;
    char *target;
    if (asprintf(&target, "%s%s", complete ? "" : "http://", url) < 0)
        return report_no_memory();
    request->target = target;
    ration_status status = ration_config_match(session->config, session->policy, request,
                                               &session->match, &session->error);
    free(target);
    return session_status(session, status);
}

static int match_request(struct session *session)
{
    const struct options *options = &session->options;
    ration_header headers[MAX_REPEATS];
    ration_http_request request = {.method = options->operands[0],
                                   .peer = usual_client,
                                   .headers = headers,
                                   .header_count = options->repeat_count};
    for (size_t i = 0; i < options->repeat_count; i++) {
        STOP_UNLESS_DONE(read_header(options->repeats[i], &headers[i]));
        if (strncasecmp(options->repeats[i], "Host:", strlen("Host:")) == 0)
            request.host = headers[i].value;
    }
    STOP_UNLESS_DONE(key_read_client(session, &request.peer));
    return match_url(session, &request, options->operands[1]);
}

static void print_matched(const ration_request *request)
{
    const ration_policy *policy = request->policy;
    printf("policy %s%s\n", ration_policy_name(policy),
           ration_policy_is_shadow(policy) ? " (a shadow, which only reports)" : "");
    printf("  key     %s\n", SHOWN_KEY(request->key, request->key_len));
    if (ration_policy_tier_name(policy) != NULL)
        printf("  tier    %s\n", ration_policy_tier_name(policy));
    fputs("  limits  ", stdout);
    size_t count = ration_request_rule_count(request);
    char rule[RATION_TEXT_SIZE];
    for (size_t i = 0; i < count; i++)
        printf("%s%s", i > 0 ? ", " : "",
               ration_rule_format(ration_request_rule(request, i), rule));
    puts(count > 0 ? "" : ration_policy_denies(policy) ? "deny" : "unlimited");
}

static void print_match(const ration_match *match)
{
    char client[RATION_TEXT_SIZE];
    ration_address_key(&match->client, 128, client);
    printf("client %s\n", client);
    for (size_t i = 0; i < match->count; i++)
        print_matched(&match->requests[i]);
    for (size_t i = 0; i < match->exempt_count; i++)
        printf("policy %s exempts this client\n", ration_policy_name(match->exempt[i]));
    if (match->count + match->exempt_count == 0)
        puts("no policy matches, so the request passes");
}

static int explain(struct session *session)
{
    char **operands = session->options.operands;
    if (session->options.operand_count != 2 || strchr(operands[0], '/') != NULL ||
        *operands[1] == '\0' || session_option(session, OPTION_CONFIG) == NULL)
        return report_bad_input("explain needs a policy file, a method and a URL: ration explain "
                                "--config FILE GET /path");
    STOP_UNLESS_DONE(session_option(session, OPTION_POLICY) != NULL ? session_load_policy(session)
                                                                    : session_load_config(session));
    STOP_UNLESS_DONE(match_request(session));
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json_of_match(session->match));
    print_match(session->match);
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
