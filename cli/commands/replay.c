#include "command.h"
#include "replay/summary.h"

struct replay {
    struct session *session;
    struct summary summary;
};

static int take_under_rules(struct session *session, struct text key, bool *accepted)
{
    ration_result result;
    ration_status status;
    if (session->rules.count == 1) { /* the library's fastest call */
        status = ration_take(session->store, key.at, key.len, &session->rules.limits[0].rule, 1,
                             &result, &session->error);
    } else {
        for (size_t i = 0; i < session->rules.count; i++) {
            session->rules.limits[i].key = key.at;
            session->rules.limits[i].key_len = key.len;
        }
        ration_request request = {
            .limits = session->rules.limits, .limit_count = session->rules.count, .cost = 1};
        status = ration_request_take(session->store, &request, &result, &session->error);
    }
    *accepted = result.accepted;
    return report_status(status, &session->error);
}

static int replay_visit(void *context, const struct visit *visit, struct text client,
                        bool *accepted)
{
    struct session *session = ((struct replay *)context)->session;
    struct summary *summary = &((struct replay *)context)->summary;
    STOP_UNLESS_DONE(session->config != NULL ? site_take(&summary->site, visit, accepted)
                                             : take_under_rules(session, client, accepted));
    tally_add(&summary->total, tally_of(*accepted));
    timeline_add(&summary->timeline, visit->time_us / RATION_SECOND, tally_of(*accepted));
    return EXIT_DONE;
}

static int refuse_units_and_leases(const struct session *session)
{
    const ration_policy_info *policy =
        session->policy != NULL ? ration_policy_describe(session->policy) : NULL;
    for (size_t i = 0; i < (policy != NULL ? policy->rule_count : session->rules.count); i++) {
        const ration_rule *rule =
            policy != NULL ? &policy->rules[i] : &session->rules.limits[i].rule;
        char text[RATION_TEXT_SIZE];
        if (rule->algorithm == RATION_CONCURRENT || rule->unit[0] != '\0')
            return report_bad_input("rule \"%s\" cannot be replayed, since a log does not tell %s; "
                                    "try rules that count requests",
                                    ration_rule_format(rule, text),
                                    rule->unit[0] != '\0' ? "what a request cost in that unit"
                                                          : "when a lease was released");
    }
    return EXIT_DONE;
}

static int choose_limits(struct session *session, size_t *rule_words)
{
    const struct options *options = &session->options;
    bool whole_site = session_option(session, OPTION_CONFIG) != NULL &&
                      session_option(session, OPTION_POLICY) == NULL;
    STOP_UNLESS_DONE(whole_site ? session_load_config(session) : session_load_policy(session));
    STOP_UNLESS_DONE(
        rules_read_leading(options->operands, options->operand_count, &session->rules, rule_words));
    if (whole_site && session->rules.count > 0)
        return report_bad_input("give rules or --config, not both");
    STOP_UNLESS_DONE(session_check_rules(session, !whole_site));
    return refuse_units_and_leases(session);
}

static int run_replay(struct replay *replay)
{
    struct session *session = replay->session;
    struct summary *summary = &replay->summary;
    size_t rule_words;
    STOP_UNLESS_DONE(choose_limits(session, &rule_words));
    STOP_UNLESS_DONE(gateway_open(&summary->traffic.gateway, session, 128));
    summary->site =
        (struct site){.traffic = &summary->traffic,
                      .config = session->config,
                      .only = session->policy,
                      .regroups_ipv6 = session_option(session, OPTION_IPV6_PREFIX) != NULL};
    STOP_UNLESS_DONE(session->config != NULL
                         ? site_open(&summary->site)
                         : traffic_open_store(&summary->traffic, &session->store));
    STOP_UNLESS_DONE(traffic_read(&summary->traffic, session,
                                  session->options.operands + rule_words, replay_visit, replay));
    STOP_UNLESS_DONE(site_sum_up(&summary->site));
    site_review(&summary->site);
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json_of_summary(summary));
    summary_print(summary);
    return EXIT_DONE;
}

static int replay_logs(struct session *session)
{
    struct replay replay = {.session = session, .summary.traffic.clients = clients_create(false)};
    int status = run_replay(&replay);
    site_close(&replay.summary.site);
    traffic_close(&replay.summary.traffic);
    session_end(session);
    return status;
}

const struct command replay_command = {
    .name = "replay",
    .operands = "RULE... [LOG...]",
    .summary = "show what a limit would have done to real traffic",
    .help =
        "Reads access logs, gzip or not and in any order, from files or standard input. It\n"
        "knows those of nginx, Apache, Caddy, Traefik, HAProxy, Envoy, IIS and AWS, also as\n"
        "Docker, Kubernetes and syslog wrap them; others need --format. The client is the key,\n"
        "and the log's time is the clock. With --config and no --policy, every policy applies\n"
        "by its match. No store is touched.\n"
        "\n"
        "  ration replay 10/min /var/log/nginx/access.log*\n"
        "  ration replay 5/15m --match 'POST /login' --trusted-proxies 10.0.0.0/8 access.log\n"
        "  ration replay 1000/h --format '$hostname $msec|$remote_addr|$request' edge.log\n"
        "  ration replay --config shop.ini access.log --json\n",
    .options = TRAFFIC_OPTIONS | OPTION_BIT(OPTION_POLICY) | JSON_OPTION,
    .run = replay_logs,
};
