/* ration replay: takes each request of a log under rules or policies, and shows what came of it. */
#include "commands.h"
#include "replay/site.h"
#include "replay/timeline.h"
#include "rules.h"

#include <time.h>

#define BAR_WIDTH 40

static struct timeline timeline;

static bool take_under_rules(struct text key)
{
    ration_result result;
    if (session.limit_count == 1) { /* the library's fastest call */
        must(ration_take(session.store, key.at, key.len, &session.limits[0].rule, 1, &result,
                         &last_error));
    } else {
        ration_request request = rules_request(key.at, key.len);
        must(ration_request_take(session.store, &request, &result, &last_error));
    }
    return result.accepted;
}

static bool replay_visit(const struct visit *visit, struct text client)
{
    bool accepted = session.config != NULL ? site_take(visit) : take_under_rules(client);
    timeline_add(&timeline, visit->time_us / RATION_SECOND, accepted);
    return accepted;
}

static void reject_unit_or_lease(const ration_rule *rule)
{
    char text[RATION_TEXT_SIZE];
    if (rule->algorithm == RATION_CONCURRENT || rule->unit[0] != '\0')
        reject("rule \"%s\" cannot be replayed, since a log does not tell %s; try rules that count "
               "requests",
               ration_rule_format(rule, text),
               rule->unit[0] != '\0' ? "what a request cost in that unit"
                                     : "when a lease was released");
}

/* ---- The answer: each part says its words, and returns its JSON ------------------------------ */

static json_t *show_policies(void)
{
    json_t *policies = json_array();
    json_t *left_out = json_array();
    say("\n accepted   refused      keys  policy\n");
    for (const struct site_policy *each = site.policies; each < site.policies + site.count;
         each++) {
        const char *name = each->info->name;
        const char *cause = site_left_out(each);
        if (cause != NULL) {
            say("        -         -         -  %s (left out: %s)\n", name, cause);
            left_out =
                json_with_item(left_out, json_pack("{s:s, s:s}", "policy", name, "cause", cause));
            continue;
        }
        long long accepted = (each->requests - each->refused);
        say("%9lld %9lld %9lld  %s%s\n", accepted, each->refused, each->keys, name,
            each->info->shadow ? " (shadow)" : "");
        json_t *row =
            json_pack("{s:s, s:I, s:I, s:I, s:I, s:I, s:b}", "policy", name, "requests",
                      each->requests, "accepted", accepted, "refused", each->refused, "exempt",
                      each->exempt, "keys", each->keys, "shadow", each->info->shadow);
        policies = json_with_item(policies, row);
    }
    return json_pack("{s:o, s:o}", "policies", policies, "left_out", left_out);
}

static json_t *with_row(json_t *rows, const char *name, const char *label, struct tally tally)
{
    return json_with_item(rows, json_pack("{s:s, s:I, s:I}", name, label, "accepted",
                                          tally.accepted, "refused", tally.refused));
}

static json_t *show_most_refused(const struct ranking *top)
{
    json_t *rows = json_array();
    if (top->count > 0)
        say("\n accepted   refused  most refused clients\n");
    for (const struct rank *each = top->ranks; each < top->ranks + top->count; each++) {
        say("%9lld %9lld  %s\n", each->figure, each->score, each->key);
        rows = with_row(rows, "client", each->key, (struct tally){each->figure, each->score});
    }
    return rows;
}

/* Anything at all gets a mark. */
static void say_bar(char mark, long long count, long long longest)
{
    long long width = (count * BAR_WIDTH + longest / 2) / longest;
    for (long long i = 0; i < width || (i == 0 && count > 0); i++)
        say("%c", mark);
}

static json_t *show_timeline(void)
{
    long long longest = 1;
    for (size_t i = 0; i < timeline.row_count; i++)
        if (timeline.rows[i].accepted + timeline.rows[i].refused > longest)
            longest = timeline.rows[i].accepted + timeline.rows[i].refused;
    char text[RATION_TEXT_SIZE];
    say("\n accepted   refused  per %s, from (UTC)\n",
        ration_duration_format(timeline.row_s * RATION_SECOND, text));
    json_t *rows = json_array();
    for (size_t i = 0; i < timeline.row_count; i++) {
        struct tally row = timeline.rows[i];
        time_t start = (time_t)(timeline.start_s + (int64_t)i * timeline.row_s);
        strftime(text, sizeof text, timeline.row_s < 60 ? "%F %T" : "%F %R", gmtime(&start));
        say("%9lld %9lld  %s%s", row.accepted, row.refused, text,
            row.accepted + row.refused > 0 ? " " : "");
        say_bar('=', row.accepted, longest);
        say_bar('X', row.refused, longest);
        say("\n");
        strftime(text, sizeof text, "%FT%TZ", gmtime(&start));
        rows = with_row(rows, "from", text, row);
    }
    return rows;
}

static json_t *show_summary(bool is_whole_site)
{
    long long accepted = clients.requests - clients.refused;
    say_total("requests", clients.requests, 0);
    say_total("accepted", accepted, clients.requests);
    if (site.exempt > 0)
        say_total("  as exempt", site.exempt, clients.requests);
    say_total("refused", clients.refused, clients.requests);
    json_t *logs = traffic_describe();
    json_t *policies = is_whole_site ? show_policies() : json_object();
    json_t *most_refused = show_most_refused(&clients.most_refused);
    json_t *json =
        json_pack("{s:I, s:I, s:I, s:I, s:o, s:o}", "requests", clients.requests, "accepted",
                  accepted, "refused", clients.refused, "exempt", site.exempt, "most_refused",
                  most_refused, "timeline", show_timeline());
    return with_members(with_members(json, logs), policies);
}

int command_replay(void)
{
    session_load();
    bool is_whole_site = session.config != NULL && session.policy == NULL;
    size_t rule_words = rules_read_leading(options.operands, options.operand_count);
    if (is_whole_site && session.limit_count > 0)
        reject("give rules or --config, not both");
    rules_check(!is_whole_site);
    for (size_t i = 0; i < session.limit_count; i++)
        reject_unit_or_lease(&session.limits[i].rule);
    for (size_t i = 0;
         session.policy != NULL && i < ration_policy_describe(session.policy)->rule_count; i++)
        reject_unit_or_lease(&ration_policy_describe(session.policy)->rules[i]);

    gateway_open(128);
    site.regroups_ipv6 = has_option(OPTION_IPV6_PREFIX);
    if (session.config != NULL)
        site_open(session.config);
    traffic_open_store();
    traffic_read(options.operands + rule_words, replay_visit);
    if (session.config != NULL) {
        site_sum_up();
        site_review();
    }
    return answer(show_summary(is_whole_site));
}
