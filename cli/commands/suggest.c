/* ration suggest: the limits that a log's clients would have passed. Each part of the answer says
 * its words, and returns its JSON. */
#include "commands.h"
#include "replay/peaks.h"
#include "replay/traffic.h"

#define HEAVIEST_CLIENTS 3 /* for each period */
#define HEAVIEST_NETWORKS 5

static struct peaks peaks;

static bool count_visit(const struct visit *visit, struct text client)
{
    peaks_add(&peaks, client, visit->time_us);
    return true;
}

/* The limit that refuses nothing for all but one in `one_in` of the clients. */
static long long limit_for(size_t period, size_t one_in)
{
    return peaks.sorted[period][peaks.count / one_in];
}

static json_t *show_period(size_t period)
{
    static const char *const names[PEAK_PERIODS] = {"second", "minute", "hour", "day"};
    long long most = peaks.sorted[period][0];
    say("%-7s%9lld%9lld%9lld", names[period], limit_for(period, 100), limit_for(period, 1000),
        most);
    json_t *heaviest = json_array();
    for (size_t i = 0; i < ranking_count(&peaks.heaviest[period], HEAVIEST_CLIENTS); i++) {
        const struct rank *each = &peaks.heaviest[period].ranks[i];
        say("%s%s (%lld)", i > 0 ? ", " : "  ", each->key, each->score);
        heaviest = json_with_item(
            heaviest, json_pack("{s:s, s:I}", "client", each->key, "peak", each->score));
    }
    say("\n");
    return json_pack("{s:I, s:I, s:I, s:I, s:o}", "period",
                     (long long)ration_seconds(peak_periods_us[period]), "p99",
                     limit_for(period, 100), "p999", limit_for(period, 1000), "max", most,
                     "heaviest", heaviest);
}

static json_t *show_networks(void)
{
    json_t *rows = json_array();
    if (clients.networks.count > 0)
        say("\n requests   clients  heaviest networks\n");
    for (size_t i = 0; i < ranking_count(&clients.networks, HEAVIEST_NETWORKS); i++) {
        const struct rank *each = &clients.networks.ranks[i];
        say("%9lld %9lld  %s\n", each->score, each->figure, each->key);
        rows = json_with_item(rows, json_pack("{s:s, s:I, s:I}", "network", each->key, "requests",
                                              each->score, "clients", each->figure));
    }
    return rows;
}

static json_t *show_policy(void)
{
    char settings[(PEAK_PERIODS + 1) * RATION_TEXT_SIZE] = "";
    for (size_t period = 0; period < PEAK_PERIODS; period++) {
        ration_rule rule = {.limit = limit_for(period, 1000),
                            .period_us = peak_periods_us[period],
                            .algorithm = RATION_SLIDING};
        if (period == PER_SECOND || traffic_covers(rule.period_us))
            ration_rule_format(&rule, stpcpy(strchr(settings, '\0'), period > 0 ? ", " : ""));
    }
    if (gateway.ipv6_prefix != POLICY_IPV6_PREFIX)
        sprintf(strchr(settings, '\0'), "\nipv6_prefix = %d", gateway.ipv6_prefix);
    char *text;
    if (asprintf(&text, "[policy suggested]\nmatch = %s\nlimits = %s\n",
                 has_option(OPTION_MATCH) ? option_value(OPTION_MATCH) : "/*", settings) < 0)
        die_without_memory();
    say("\n# A policy to start from: the limits for 99.9%%%s.\n%s",
        traffic_covers(RATION_DAY) ? "" : ", in the periods that the log is long enough for", text);
    json_t *json = json_string(text);
    free(text);
    return json;
}

static json_t *show_suggestion(void)
{
    say_total("requests", clients.requests, 0);
    json_t *logs = traffic_describe();
    say("\nThe smallest sliding limit that refuses nothing for this share of the clients:\n"
        "per          99%%    99.9%%      all  heaviest clients\n");
    json_t *limits = json_array();
    for (size_t period = 0; period < PEAK_PERIODS; period++)
        limits = json_with_item(limits, show_period(period));
    json_t *networks = show_networks();
    json_t *json = json_pack("{s:o, s:o, s:o, s:I}", "limits", limits, "networks", networks,
                             "policy", show_policy(), "requests", clients.requests);
    return with_members(json, logs);
}

int command_suggest(void)
{
    if (has_option(OPTION_POLICY_FILE) && has_option(OPTION_MATCH | OPTION_JSON))
        reject("--policy-file prints a file for the whole site; leave out --match and --json");
    /* Of a policy file only its way of telling clients is used. */
    session_load();
    gateway_open(POLICY_IPV6_PREFIX);
    clients.ranks_networks = true;
    if (has_option(OPTION_POLICY_FILE))
        return command_propose();
    traffic_read(options.operands, count_visit);
    peaks_sum_up(&peaks);
    return answer(show_suggestion());
}
