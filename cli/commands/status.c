#include "answer.h"
#include "command.h"
#include "request.h"
#include "json/json.h"

#include <stdio.h>

static const char *text_of(const json_t *row, const char *name)
{
    return json_string_value(json_object_get(row, name));
}

static json_int_t figure(const json_t *row, const char *name)
{
    return json_integer_value(json_object_get(row, name));
}

static bool is(const json_t *row, const char *name)
{
    return json_is_true(json_object_get(row, name));
}

static void print_row(const json_t *row)
{
    printf("policy %s%s\n", text_of(row, "policy"),
           is(row, "exempt")                                ? " exempts this client"
           : json_object_get(row, "shadow_refused") != NULL ? " (a shadow, which refuses nobody)"
                                                            : "");
    if (text_of(row, "key") == NULL)
        return;
    printf("  key     %s\n", SHOWN_KEY(text_of(row, "key"), strlen(text_of(row, "key"))));
    const char *source = text_of(row, "tier_source");
    if (text_of(row, "tier") != NULL)
        printf("  tier    %s (%s)\n", text_of(row, "tier"),
               source != NULL && strcmp(source, "override") == 0 ? "by ration tier"
                                                                 : "from the tiers file");
    char text[RATION_TEXT_SIZE];
    if (is(row, "denied") || is(row, "unlimited"))
        printf("  limits  %s\n", is(row, "denied") ? "deny" : "unlimited");
    else
        printf("  used    %lld of %lld, %lld left\n", figure(row, "used"), figure(row, "limit"),
               figure(row, "remaining"));
    if (is(row, "blocked") || figure(row, "retry_after_ms") != 0)
        printf("  %s for %s\n", is(row, "blocked") ? "blocked" : "refused",
               duration_in_words(figure(row, "retry_after_ms") * RATION_MILLISECOND, text));
    if (is(row, "degraded"))
        report_note("degraded: %s",
                    text_of(row, "error") != NULL ? text_of(row, "error") : text_of(row, "cause"));
}

static int status(struct session *session)
{
    if (session_option(session, OPTION_CONFIG) == NULL ||
        (session_option(session, OPTION_CLIENT) == NULL &&
         session_option(session, OPTION_HEADER) == NULL))
        return report_bad_input("status needs a policy file and a client: ration status --config "
                                "FILE --client ADDRESS");
    ration_http_request request;
    STOP_UNLESS_DONE(session_load_any_policy(session));
    STOP_UNLESS_DONE(request_read_http(session, &request));
    STOP_UNLESS_DONE(session_open_store(session, TAKE_IT_FOR_EMPTY));
    json_t *json;
    STOP_UNLESS_DONE(
        session_status(session, json_ask_status(session->store, session->config, session->policy,
                                                &request, &json, &session->error)));
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json);
    const json_t *rows = json_object_get(json, "policies");
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(json_array_get(rows, i));
    json_decref(json);
    return EXIT_DONE;
}

const struct command status_command = {
    .name = "status",
    .summary = "show where a client stands under every policy",
    .help = "For each policy: the client's key, its tier and why, what is used and left, and any\n"
            "block. It counts nothing.\n"
            "\n"
            "  ration status --config shop.ini --client 192.0.2.7\n"
            "  ration status --config shop.ini --client 192.0.2.7 --header 'Authorization: Bearer "
            "abc'\n",
    .options = POLICY_OPTIONS | OPTION_BIT(OPTION_CLIENT) | OPTION_BIT(OPTION_HEADER) | JSON_OPTION,
    .run = status,
};
