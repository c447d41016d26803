#include "replay/suggestion.h"

#include "replay/summary.h"
#include "json/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define HEAVIEST_CLIENTS 3 /* for each period */

static const char *const period_names[PEAK_PERIODS] = {"second", "minute", "hour", "day"};

static uint64_t peak_of(const struct client *client, size_t period)
{
    return client->peak[period];
}

static size_t find_heaviest(const struct suggestion *suggestion, size_t period,
                            const struct client *top[HEAVIEST_CLIENTS])
{
    return clients_top(&suggestion->traffic->gateway.clients, peak_of, period, top,
                       HEAVIEST_CLIENTS);
}

/* A log that is much shorter than a period shows only part of what clients send in one. */
static bool log_covers(const struct traffic *traffic, size_t period)
{
    return period == 0 || traffic->now_us - traffic->first_us >= peak_periods_us[period] / 10 * 9;
}

static void write_policy(const struct suggestion *suggestion, FILE *out)
{
    const struct traffic *traffic = suggestion->traffic;
    fprintf(out, "[policy suggested]\nmatch = %s\nlimits = ",
            suggestion->pattern != NULL ? suggestion->pattern : "/*");
    for (size_t period = 0; period < PEAK_PERIODS && log_covers(traffic, period); period++) {
        ration_rule rule = {.limit = suggestion->limits[period].p999,
                            .period_us = peak_periods_us[period],
                            .algorithm = RATION_SLIDING};
        char text[RATION_TEXT_SIZE];
        fprintf(out, "%s%s", period > 0 ? ", " : "", ration_rule_format(&rule, text));
    }
    fputc('\n', out);
    if (traffic->gateway.ipv6_prefix != POLICY_IPV6_PREFIX)
        fprintf(out, "ipv6_prefix = %" PRId64 "\n", traffic->gateway.ipv6_prefix);
}

static void print_period(const struct suggestion *suggestion, size_t period)
{
    struct percentiles limits = suggestion->limits[period];
    printf("%-7s%9" PRIu32 "%9" PRIu32 "%9" PRIu32, period_names[period], limits.p99, limits.p999,
           limits.max);
    const struct client *top[HEAVIEST_CLIENTS];
    size_t count = find_heaviest(suggestion, period, top);
    for (size_t i = 0; i < count; i++)
        printf("%s%s (%" PRIu32 ")", i > 0 ? ", " : "  ",
               ESCAPED_BYTES(top[i]->key, top[i]->key_len), top[i]->peak[period]);
    putchar('\n');
}

void suggestion_print(const struct suggestion *suggestion)
{
    summary_print_count("requests", suggestion->traffic->requests, 0);
    summary_print_reading(suggestion->traffic);
    printf("\nThe smallest sliding limit that refuses nothing for this share of the clients:\n"
           "%-7s%9s%9s%9s  heaviest clients\n",
           "per", "99%", "99.9%", "all");
    for (size_t period = 0; period < PEAK_PERIODS; period++)
        print_period(suggestion, period);
    printf("\n# A policy to start from: the limits for 99.9%%%s.\n",
           log_covers(suggestion->traffic, PEAK_PERIODS - 1)
               ? ""
               : ", in the periods that the log is long enough for");
    write_policy(suggestion, stdout);
}

static json_t *json_of_period(const struct suggestion *suggestion, size_t period)
{
    const struct client *top[HEAVIEST_CLIENTS];
    size_t count = find_heaviest(suggestion, period, top);
    json_t *heaviest = json_array();
    for (size_t i = 0; i < count; i++)
        heaviest = json_with_item(heaviest, json_pack("{s:s, s:I}", "client",
                                                      ESCAPED_BYTES(top[i]->key, top[i]->key_len),
                                                      "peak", (json_int_t)top[i]->peak[period]));
    struct percentiles limits = suggestion->limits[period];
    // clang-format off
    return json_pack("{s:I, s:I, s:I, s:I, s:o}",
                     "period", (json_int_t)ration_seconds(peak_periods_us[period]),
                     "p99", (json_int_t)limits.p99,
                     "p999", (json_int_t)limits.p999,
                     "max", (json_int_t)limits.max,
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
        limits = json_with_item(limits, json_of_period(suggestion, period));
    json_t *json = json_pack("{s:o, s:s, s:I}", "limits", limits, "policy", policy, "requests",
                             (json_int_t)suggestion->traffic->requests);
    free(policy);
    return json_with_reading(json, suggestion->traffic);
}
