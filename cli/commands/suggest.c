#include "command.h"
#include "replay/suggestion.h"

static int count_visit(void *peaks, const struct visit *visit)
{
    return peaks_add(peaks, visit->client, visit->time_us) ? EXIT_DONE : report_no_memory();
}

static int run_suggest(struct session *session, struct traffic *traffic, struct peaks *peaks)
{
    /* Of a policy file only its way of telling clients is used, which any policy brings along. */
    STOP_UNLESS_DONE(session_load_config(session));
    if (session->config != NULL &&
        (session->policy = ration_config_policy_at(session->config, 0)) == NULL)
        return report_bad_input("the policy file has no policy; give --trusted-proxies instead");
    STOP_UNLESS_DONE(gateway_open(&traffic->gateway, session, POLICY_IPV6_PREFIX));
    STOP_UNLESS_DONE(traffic_read(traffic, session, session->options.operands,
                                  (struct visitor){.visit = count_visit, .context = peaks}));

    struct suggestion suggestion = {.traffic = traffic,
                                    .pattern = session_option(session, OPTION_MATCH)};
    if (!peaks_percentiles(&traffic->gateway.clients, suggestion.limits))
        return report_no_memory();
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json_of_suggestion(&suggestion));
    suggestion_print(&suggestion);
    return EXIT_DONE;
}

static int suggest_limits(struct session *session)
{
    struct traffic traffic = {0};
    struct peaks peaks = peaks_create();
    int status = run_suggest(session, &traffic, &peaks);
    peaks_free(&peaks);
    gateway_close(&traffic.gateway);
    return status;
}

const struct command suggest_command = {
    .name = "suggest",
    .operands = "[LOG...]",
    .summary = "find limits that real traffic would have passed",
    .help = "Reads logs as replay does. For a second, a minute, an hour and a day it gives the\n"
            "smallest sliding limit that would have refused nothing for 99%, 99.9% and all of the\n"
            "clients, and then a policy to start from.\n"
            "\n"
            "  ration suggest /var/log/nginx/access.log*\n"
            "  ration suggest --match 'POST /login' access.log --json\n",
    .options = TRAFFIC_OPTIONS | JSON_OPTION,
    .run = suggest_limits,
};
