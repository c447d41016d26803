#include "replay/summary.h"

#include "json/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#define BAR_WIDTH 40
#define TIME_SIZE 32

static struct tm row_start(const struct timeline *timeline, size_t row)
{
    time_t start = (time_t)(timeline->start_s + (int64_t)row * timeline->row_s);
    struct tm fields;
    return *gmtime_r(&start, &fields);
}

void summary_print_count(const char *label, uint64_t count, uint64_t whole)
{
    printf("%-13s%10" PRIu64, label, count);
    if (whole > 0)
        printf("%7.1f%%", 100.0 * (double)count / (double)whole);
    putchar('\n');
}

void summary_print_reading(const struct traffic *traffic)
{
    summary_print_count("clients", traffic->clients.count, 0);
    if (traffic->gateway.unmatched > 0)
        summary_print_count("unmatched", traffic->gateway.unmatched, 0);
    if (traffic->lines.skipped > 0)
        summary_print_count("skipped", traffic->lines.skipped, 0);
    uint64_t entries = traffic->clients.requests + traffic->gateway.unmatched;
    if (traffic->lines.out_of_order > 0)
        summary_print_count("out of order", traffic->lines.out_of_order, entries);
    if (traffic->lines.too_late > 0)
        summary_print_count("  too late", traffic->lines.too_late, entries);
    printf("%-13s%s\n", "format", traffic->formats);
}

static void print_totals(const struct summary *summary)
{
    uint64_t requests = summary->traffic.clients.requests;
    summary_print_count("requests", requests, 0);
    summary_print_count("accepted", summary->total.accepted, requests);
    if (summary->site.exempt > 0)
        summary_print_count("  as exempt", summary->site.exempt, requests);
    summary_print_count("refused", summary->total.refused, requests);
    summary_print_reading(&summary->traffic);
}

static bool is_whole_site(const struct summary *summary)
{
    return summary->site.count > 0 && summary->site.only == NULL;
}

static void print_policies(const struct site *site)
{
    printf("\n%9s %9s %9s  policy\n", "accepted", "refused", "keys");
    for (const struct site_policy *each = site->policies; each < site->policies + site->count;
         each++) {
        const char *name = each->info->name;
        char cause[NEED_TEXT_SIZE];
        if (site_left_out(site, each, cause))
            printf("%9s %9s %9s  %s (left out: %s)\n", "-", "-", "-", name, cause);
        else
            printf("%9" PRIu64 " %9" PRIu64 " %9" PRIu64 "  %s%s\n", each->tally.accepted,
                   each->tally.refused, each->keys, name, each->info->shadow ? " (shadow)" : "");
    }
}

static void print_most_refused(const struct ranking *top)
{
    if (top->count > 0)
        printf("\n%9s %9s  most refused clients\n", "accepted", "refused");
    for (const struct rank *each = top->ranks; each < top->ranks + top->count; each++)
        printf("%9" PRIu64 " %9" PRIu64 "  %s\n", each->figure, each->score, each->key);
}

/* Anything at all gets a mark. */
static void print_bar(char mark, uint64_t count, uint64_t longest)
{
    uint64_t width = (count * BAR_WIDTH + longest / 2) / longest;
    for (uint64_t i = 0; i < width || (i == 0 && count > 0); i++)
        putchar(mark);
}

static void print_chart(const struct timeline *timeline)
{
    uint64_t longest = 1;
    for (size_t i = 0; i < timeline->row_count; i++)
        if (tally_requests(timeline->rows[i]) > longest)
            longest = tally_requests(timeline->rows[i]);
    char width[RATION_TEXT_SIZE];
    printf("\n%9s %9s  per %s, from (UTC)\n", "accepted", "refused",
           ration_duration_format(timeline->row_s * RATION_SECOND, width));
    for (size_t i = 0; i < timeline->row_count; i++) {
        struct tally row = timeline->rows[i];
        struct tm start = row_start(timeline, i);
        char time[TIME_SIZE];
        strftime(time, sizeof time, timeline->row_s < 60 ? "%F %T" : "%F %R", &start);
        printf("%9" PRIu64 " %9" PRIu64 "  %s%s", row.accepted, row.refused, time,
               tally_requests(row) > 0 ? " " : "");
        print_bar('=', row.accepted, longest);
        print_bar('X', row.refused, longest);
        putchar('\n');
    }
}

void summary_print(const struct summary *summary)
{
    print_totals(summary);
    if (is_whole_site(summary))
        print_policies(&summary->site);
    print_most_refused(&summary->traffic.clients.most_refused);
    print_chart(&summary->timeline);
}

static json_t *with_row(json_t *rows, const char *name, const char *label, struct tally tally)
{
    return json_with_item(rows, json_pack("{s:s, s:I, s:I}", name, label, "accepted",
                                          (json_int_t)tally.accepted, "refused",
                                          (json_int_t)tally.refused));
}

static json_t *json_of_most_refused(const struct ranking *top)
{
    json_t *rows = json_array();
    for (const struct rank *each = top->ranks; each < top->ranks + top->count; each++)
        rows = with_row(rows, "client", each->key, (struct tally){each->figure, each->score});
    return rows;
}

static json_t *json_of_timeline(const struct timeline *timeline)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < timeline->row_count; i++) {
        struct tm start = row_start(timeline, i);
        char time[TIME_SIZE];
        strftime(time, sizeof time, "%FT%TZ", &start);
        rows = with_row(rows, "from", time, timeline->rows[i]);
    }
    return rows;
}

/* Consumes both references. */
static json_t *with_members(json_t *object, json_t *members)
{
    if (json_object_update_new(object, members) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *json_of_policy(const struct site_policy *policy)
{
    // clang-format off
    return json_pack("{s:s, s:I, s:I, s:I, s:I, s:I, s:b}",
                     "policy", policy->info->name,
                     "requests", (json_int_t)tally_requests(policy->tally),
                     "accepted", (json_int_t)policy->tally.accepted,
                     "refused", (json_int_t)policy->tally.refused,
                     "exempt", (json_int_t)policy->exempt,
                     "keys", (json_int_t)policy->keys,
                     "shadow", policy->info->shadow);
    // clang-format on
}

static json_t *json_of_site(const struct site *site)
{
    json_t *policies = json_array();
    json_t *left_out = json_array();
    for (const struct site_policy *each = site->policies; each < site->policies + site->count;
         each++) {
        const char *name = each->info->name;
        char cause[NEED_TEXT_SIZE];
        if (site_left_out(site, each, cause))
            left_out =
                json_with_item(left_out, json_pack("{s:s, s:s}", "policy", name, "cause", cause));
        else
            policies = json_with_item(policies, json_of_policy(each));
    }
    return json_pack("{s:o, s:o}", "policies", policies, "left_out", left_out);
}

json_t *json_with_reading(json_t *json, const struct traffic *traffic)
{
    // clang-format off
    return with_members(json, json_pack("{s:I, s:I, s:I, s:I, s:I, s:s}",
                                        "skipped", (json_int_t)traffic->lines.skipped,
                                        "clients", (json_int_t)traffic->clients.count,
                                        "unmatched", (json_int_t)traffic->gateway.unmatched,
                                        "out_of_order", (json_int_t)traffic->lines.out_of_order,
                                        "too_late", (json_int_t)traffic->lines.too_late,
                                        "format", traffic->formats));
    // clang-format on
}

json_t *json_of_summary(const struct summary *summary)
{
    // clang-format off
    json_t *json = json_pack("{s:I, s:I, s:I, s:I, s:o, s:o}",
                             "requests", (json_int_t)summary->traffic.clients.requests,
                             "accepted", (json_int_t)summary->total.accepted,
                             "refused", (json_int_t)summary->total.refused,
                             "exempt", (json_int_t)summary->site.exempt,
                             "most_refused", json_of_most_refused(&summary->traffic.clients.most_refused),
                             "timeline", json_of_timeline(&summary->timeline));
    // clang-format on
    json = json_with_reading(json, &summary->traffic);
    return is_whole_site(summary) ? with_members(json, json_of_site(&summary->site)) : json;
}
