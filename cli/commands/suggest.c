#include "command.h"
#include "replay/proposal.h"
#include "replay/suggestion.h"

static int count_visit(void *peaks, const struct visit *visit, struct text client, bool *accepted)
{
    *accepted = true;
    return peaks_add(peaks, client, visit->time_us);
}

static int print_limits(struct session *session, struct traffic *traffic,
                        struct suggestion *suggestion)
{
    STOP_UNLESS_DONE(
        traffic_read(traffic, session, session->options.operands, count_visit, &suggestion->peaks));
    STOP_UNLESS_DONE(peaks_sum_up(&suggestion->peaks));
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json_of_suggestion(suggestion));
    suggestion_print(suggestion);
    return EXIT_DONE;
}

static int run_suggest(struct session *session, struct traffic *traffic,
                       struct suggestion *suggestion)
{
    bool whole_file = session_option(session, OPTION_POLICY_FILE) != NULL;
    if (whole_file && (suggestion->pattern != NULL || session_option(session, OPTION_JSON) != NULL))
        return report_bad_input(
            "--policy-file prints a file for the whole site; leave out --match and --json");
    /* Of a policy file only its way of telling clients is used. */
    STOP_UNLESS_DONE(session_load_config(session));
    STOP_UNLESS_DONE(gateway_open(&traffic->gateway, session, POLICY_IPV6_PREFIX));
    return whole_file ? proposal_print(traffic, session)
                      : print_limits(session, traffic, suggestion);
}

static int suggest_limits(struct session *session)
{
    struct traffic traffic = {.clients = clients_create(true)};
    struct suggestion suggestion = {&traffic, session_option(session, OPTION_MATCH),
                                    peaks_create()};
    int status = run_suggest(session, &traffic, &suggestion);
    peaks_free(&suggestion.peaks);
    traffic_close(&traffic);
    return status;
}

const struct command suggest_command = {
    .name = "suggest",
    .operands = "[LOG...]",
    .summary = "find limits that real traffic would have passed",
    .help = "Reads logs as replay does. For a second, a minute, an hour and a day it gives the\n"
            "smallest sliding limit that would have refused nothing for 99%, 99.9% and all of the\n"
            "clients, and names the heaviest clients and networks. With --policy-file it prints a\n"
            "whole file instead, of shadow policies that say whom they would have refused.\n"
            "\n"
            "  ration suggest /var/log/nginx/access.log*\n"
            "  ration suggest --policy-file access.log > ration.ini\n"
            "  ration suggest --match 'POST /login' access.log --json\n",
    .options = TRAFFIC_OPTIONS | OPTION_BIT(OPTION_POLICY_FILE) | JSON_OPTION,
    .run = suggest_limits,
};
