#include "replay/suggestion.h"

#include "replay/summary.h"
#include "json/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define HEAVIEST_CLIENTS 3 /* for each period */
#define HEAVIEST_NETWORKS 5

static const char *const period_names[PEAK_PERIODS] = {"second", "minute", "hour", "day"};

static bool log_covers(const struct traffic *traffic, size_t period)
{
    return period == PER_SECOND || traffic_covers(traffic, peak_periods_us[period]);
}

static void write_policy(const struct suggestion *suggestion, FILE *out)
{
    const struct traffic *traffic = suggestion->traffic;
    fprintf(out, "[policy suggested]\nmatch = %s\nlimits = ",
            suggestion->pattern != NULL ? suggestion->pattern : "/*");
    for (size_t period = 0; period < PEAK_PERIODS && log_covers(traffic, period); period++) {
        ration_rule rule = {.limit = peaks_limit(&suggestion->peaks, period, 1000),
                            .period_us = peak_periods_us[period],
                            .algorithm = RATION_SLIDING};
        char text[RATION_TEXT_SIZE];
        fprintf(out, "%s%s", period > 0 ? ", " : "", ration_rule_format(&rule, text));
    }
    fputc('\n', out);
    if (traffic->gateway.ipv6_prefix != POLICY_IPV6_PREFIX)
        fprintf(out, "ipv6_prefix = %d\n", traffic->gateway.ipv6_prefix);
}

static void print_period(const struct peaks *peaks, size_t period)
{
    printf("%-7s%9" PRIu32 "%9" PRIu32 "%9" PRIu32, period_names[period],
           peaks_limit(peaks, period, 100), peaks_limit(peaks, period, 1000),
           peaks->sorted[period][0]);
    const struct ranking *heaviest = &peaks->heaviest[period];
    for (size_t i = 0; i < ranking_count(heaviest, HEAVIEST_CLIENTS); i++)
        printf("%s%s (%" PRIu64 ")", i > 0 ? ", " : "  ", heaviest->ranks[i].key,
               heaviest->ranks[i].score);
    putchar('\n');
}

static void print_networks(const struct ranking *networks)
{
    if (networks->count > 0)
        printf("\n%9s %9s  heaviest networks\n", "requests", "clients");
    for (size_t i = 0; i < ranking_count(networks, HEAVIEST_NETWORKS); i++)
        printf("%9" PRIu64 " %9" PRIu64 "  %s\n", networks->ranks[i].score,
               networks->ranks[i].figure, networks->ranks[i].key);
}

void suggestion_print(const struct suggestion *suggestion)
{
    summary_print_count("requests", suggestion->traffic->clients.requests, 0);
    summary_print_reading(suggestion->traffic);
    printf("\nThe smallest sliding limit that refuses nothing for this share of the clients:\n"
           "%-7s%9s%9s%9s  heaviest clients\n",
           "per", "99%", "99.9%", "all");
    for (size_t period = 0; period < PEAK_PERIODS; period++)
        print_period(&suggestion->peaks, period);
    print_networks(&suggestion->traffic->clients.networks);
    printf("\n# A policy to start from: the limits for 99.9%%%s.\n",
           log_covers(suggestion->traffic, PEAK_PERIODS - 1)
               ? ""
               : ", in the periods that the log is long enough for");
    write_policy(suggestion, stdout);
}

static json_t *json_of_networks(const struct ranking *networks)
{
    json_t *rows = json_array();
    for (const struct rank *each = networks->ranks;
         each < networks->ranks + ranking_count(networks, HEAVIEST_NETWORKS); each++)
        rows = json_with_item(rows, json_pack("{s:s, s:I, s:I}", "network", each->key, "requests",
                                              (json_int_t)each->score, "clients",
                                              (json_int_t)each->figure));
    return rows;
}

static json_t *json_of_period(const struct peaks *peaks, size_t period)
{
    const struct ranking *top = &peaks->heaviest[period];
    json_t *heaviest = json_array();
    for (size_t i = 0; i < ranking_count(top, HEAVIEST_CLIENTS); i++)
        heaviest = json_with_item(heaviest, json_pack("{s:s, s:I}", "client", top->ranks[i].key,
                                                      "peak", (json_int_t)top->ranks[i].score));
    // clang-format off
    return json_pack("{s:I, s:I, s:I, s:I, s:o}",
                     "period", (json_int_t)ration_seconds(peak_periods_us[period]),
                     "p99", (json_int_t)peaks_limit(peaks, period, 100),
                     "p999", (json_int_t)peaks_limit(peaks, period, 1000),
                     "max", (json_int_t)peaks->sorted[period][0],
                     "heaviest", heaviest);
    // clang-format on
}

json_t *json_of_suggestion(const struct suggestion *suggestion)
{
    char *policy = NULL;
    size_t len;
    FILE *out = open_memstream(&policy, &len);
    if (out == NULL)
        return NULL;
    write_policy(suggestion, out);
    fclose(out);

    json_t *limits = json_array();
    for (size_t period = 0; period < PEAK_PERIODS; period++)
        limits = json_with_item(limits, json_of_period(&suggestion->peaks, period));
    json_t *json = json_pack("{s:o, s:o, s:s, s:I}", "limits", limits, "networks",
                             json_of_networks(&suggestion->traffic->clients.networks), "policy",
                             policy, "requests", (json_int_t)suggestion->traffic->clients.requests);
    free(policy);
    return json_with_reading(json, suggestion->traffic);
}
