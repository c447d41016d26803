/* What a policy file means: for one client, for one request, and as a whole. */
#include "answer.h"
#include "commands.h"
#include "request.h"

#include <stdlib.h>

static void say_standing(const json_t *row)
{
    const char *key = field_text(row, "key");
    const char *source = field_text(row, "tier_source");
    if (key == NULL) {
        say("policy %s exempts this client\n", field_text(row, "policy"));
        return;
    }
    say("policy %s%s\n  key     %s\n", field_text(row, "policy"),
        json_object_get(row, "shadow_refused") != NULL ? " (a shadow, which refuses nobody)" : "",
        SHOWN_KEY(key, strlen(key)));
    if (field_text(row, "tier") != NULL)
        say("  tier    %s (%s)\n", field_text(row, "tier"),
            source != NULL && strcmp(source, "override") == 0 ? "by ration tier"
                                                              : "from the tiers file");
    if (field_is_true(row, "denied") || field_is_true(row, "unlimited"))
        say("  limits  %s\n", field_is_true(row, "denied") ? "deny" : "unlimited");
    else
        say("  used    %lld of %lld, %lld left\n", field_integer(row, "used"),
            field_integer(row, "limit"), field_integer(row, "remaining"));
    int64_t retry_after_us = field_integer(row, "retry_after_ms") * RATION_MILLISECOND;
    if (field_is_true(row, "blocked") || retry_after_us != 0)
        say("  %s for %s\n", field_is_true(row, "blocked") ? "blocked" : "refused",
            IN_WORDS(retry_after_us));
    /* Any other failure has ended the command. */
    if (field_is_true(row, "degraded"))
        note("degraded: the store has no room to count this key exactly");
}

int command_status(void)
{
    if (!has_option(OPTION_CONFIG) || !has_option(OPTION_CLIENT | OPTION_HEADER))
        reject("status needs a policy file and a client: ration status --config FILE "
               "--client ADDRESS");
    ration_http_request request = request_read_http();
    session_open_store(TAKE_IT_FOR_EMPTY);
    json_t *json;
    must(json_ask_status(session.store, session.config, session.policy, &request, &json,
                         &last_error));
    const json_t *rows = json_object_get(json, "policies");
    for (size_t i = 0; i < json_array_size(rows); i++)
        say_standing(json_array_get(rows, i));
    return answer(json);
}

static void say_member(const ration_member *member)
{
    const ration_policy_info *policy = ration_policy_describe(member->policy);
    say("policy %s%s\n", policy->name, policy->shadow ? " (a shadow, which only reports)" : "");
    say("  key     %s\n", SHOWN_KEY(member->key, member->key_len));
    if (policy->tier != NULL)
        say("  tier    %s\n", policy->tier);
    say("  limits  ");
    char rule[RATION_TEXT_SIZE];
    for (size_t i = 0; i < member->rule_count; i++)
        say("%s%s", i > 0 ? ", " : "", ration_rule_format(member->rules[i], rule));
    say("%s\n", member->rule_count > 0 ? "" : policy->denies ? "deny" : "unlimited");
    if (policy->refund != NULL)
        say("  refund  %s\n", policy->refund);
    if (policy->count != NULL)
        say("  count   %s\n", policy->count);
}

/* A URL as people type it may have a host but no scheme. */
static void match_request(const char *method, const char *url)
{
    ration_http_request request = request_read_http();
    bool is_complete = *url == '/' || strncmp(url + strcspn(url, ":/"), "://", 3) == 0;
    char *target = allocated(malloc(sizeof "http://" + strlen(url)));
    sprintf(target, "%s%s", is_complete ? "" : "http://", url);
    request.method = method;
    request.target = target;
    must(ration_group_match(NULL, session.config, session.policy, &request, &session.group,
                            &last_error));
    free(target);
}

int command_explain(void)
{
    char **operands = options.operands;
    if (options.operand_count != 2 || strchr(operands[0], '/') != NULL || *operands[1] == '\0' ||
        !has_option(OPTION_CONFIG))
        reject("explain needs a policy file, a method and a URL: ration explain "
               "--config FILE GET /path");
    session_load();
    match_request(operands[0], operands[1]);
    const ration_group *group = session.group;
    char client[RATION_TEXT_SIZE];
    ration_address_key(group->client, 128, client);
    say("client %s\n", client);
    for (size_t i = 0; i < group->count; i++)
        say_member(group->members[i]);
    for (size_t i = 0; i < group->exempt_count; i++)
        say("policy %s exempts this client\n", ration_policy_describe(group->exempt[i])->name);
    if (group->count + group->exempt_count == 0)
        say("no policy matches, so the request passes\n");
    return answer(json_of_explanation(group));
}

static void note_warning(void *unused, const char *message)
{
    (void)unused;
    note("warning: %s", message);
}

int command_check(void)
{
    if (options.operand_count + has_option(OPTION_CONFIG) != 1)
        reject("check needs one policy file: ration check FILE");
    const char *path = has_option(OPTION_CONFIG) ? option_value(OPTION_CONFIG) : *options.operands;
    reject_url(path);
    must(ration_config_load(path, &session.config, &last_error));
    must(ration_config_check(session.config, note_warning, NULL, &last_error));

    json_t *names = json_array();
    const ration_config_info *info = ration_config_describe(session.config);
    for (size_t i = 0; i < info->policy_count; i++)
        names = json_with_item(names, json_string(ration_policy_describe(info->policies[i])->name));
    char *text = text_of_config(session.config);
    say("%s", text);
    answer(json_pack("{s:o, s:s}", "policies", names, "understood", text));
    free(text);
    return EXIT_DONE;
}
