#include "command.h"
#include "replay/summary.h"

struct replay {
    struct session *session;
    struct summary summary;
};

static int64_t log_time_us(void *context)
{
    return ((const struct traffic *)context)->now_us;
}

static int take_under_rules(struct session *session, const struct client *client, bool *accepted)
{
    ration_result result;
    ration_status status;
    if (session->rules.count == 1) { /* the library's fastest call */
        status = ration_take(session->store, client->key, client->key_len,
                             &session->rules.limits[0].rule, 1, &result, &session->error);
    } else {
        session_aim(session, client->key, client->key_len);
        status = ration_request_take(session->store, &session->request, &result, &session->error);
    }
    *accepted = result.accepted;
    return session_status(session, status);
}

static int prepare_visit(void *context, const struct entry *entry, const struct visit *visit)
{
    return site_prepare(&((struct replay *)context)->summary.site, entry, visit);
}

static int replay_visit(void *context, const struct visit *visit)
{
    struct session *session = ((struct replay *)context)->session;
    struct summary *summary = &((struct replay *)context)->summary;
    bool accepted;
    STOP_UNLESS_DONE(session->config != NULL ? site_take(&summary->site, session, visit, &accepted)
                                             : take_under_rules(session, visit->client, &accepted));
    tally_add(&summary->total, tally_of(accepted));
    tally_add(&visit->client->tally, tally_of(accepted));
    timeline_add(&summary->timeline, visit->time_us / RATION_SECOND, tally_of(accepted));
    return EXIT_DONE;
}

/* A policy that has a `match` has neither. */
static int refuse_units_and_leases(struct session *session)
{
    session_aim(session, NULL, 0);
    const ration_rule *rule;
    for (size_t i = 0; (rule = ration_request_rule(&session->request, i)) != NULL; i++) {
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
    if (session->config != NULL)
        STOP_UNLESS_DONE(site_open(&summary->site, session, &summary->traffic.gateway));
    /* With a fallback of its own, on_failure = local cannot reach the user's default store. */
    ration_options clock = {.now_us = log_time_us, .context = &summary->traffic};
    STOP_UNLESS_DONE(session_status(session, ration_open("memory:?fallback=memory:", &clock,
                                                         &session->store, &session->error)));

    STOP_UNLESS_DONE(traffic_read(&summary->traffic, session,
                                  session->options.operands + rule_words,
                                  (struct visitor){prepare_visit, replay_visit, replay}));
    site_review(&summary->site);
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json_of_summary(summary));
    summary_print(summary);
    return EXIT_DONE;
}

static int replay_logs(struct session *session)
{
    struct replay replay = {.session = session};
    int status = run_replay(&replay);
    site_close(&replay.summary.site);
    gateway_close(&replay.summary.traffic.gateway);
    session_end(session);
    return status;
}

const struct command replay_command = {
    .name = "replay",
    .operands = "RULE... [LOG...]",
    .summary = "show what a limit would have done to real traffic",
    .help = "Reads access logs, gzip or not and in any order, from files or standard input. It\n"
            "knows Common, Combined, JSON lines, W3C, HAProxy and AWS; others need --format. The\n"
            "client is the key, and the log's time is the clock. With --config and no --policy,\n"
            "every policy applies by its match. No store is touched.\n"
            "\n"
            "  ration replay 10/min /var/log/nginx/access.log*\n"
            "  ration replay 5/15m --match 'POST /login' --trusted-proxies 10.0.0.0/8 access.log\n"
            "  ration replay 1000/h --format '$hostname $msec|$remote_addr|$request' edge.log\n"
            "  ration replay --config shop.ini access.log --json\n",
    .options = TRAFFIC_OPTIONS | OPTION_BIT(OPTION_POLICY) | JSON_OPTION,
    .run = replay_logs,
};
