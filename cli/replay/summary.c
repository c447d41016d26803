#include "replay/summary.h"

#include "json.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#define TOP_CLIENTS 10
#define BAR_WIDTH 40
#define TIME_SIZE 32

static struct tm row_start(const struct timeline *timeline, size_t row)
{
    time_t start = (time_t)(timeline->start_s + (int64_t)row * timeline->row_s);
    struct tm fields;
    return *gmtime_r(&start, &fields);
}

static void print_count(const char *label, uint64_t count, uint64_t whole)
{
    printf("%-13s%10" PRIu64, label, count);
    if (whole > 0)
        printf("%7.1f%%", 100.0 * (double)count / (double)whole);
    putchar('\n');
}

static void print_totals(const struct summary *summary)
{
    uint64_t requests = tally_requests(summary->total);
    print_count("requests", requests, 0);
    print_count("accepted", summary->total.accepted, requests);
    if (summary->exempt > 0)
        print_count("  as exempt", summary->exempt, requests);
    print_count("refused", summary->total.refused, requests);
    print_count("clients", summary->clients.count, 0);
    if (summary->skipped > 0)
        print_count("skipped", summary->skipped, 0);
    if (summary->out_of_order > 0)
        print_count("out of order", summary->out_of_order, requests);
}

static void print_most_refused(const struct clients *clients)
{
    const struct client *top[TOP_CLIENTS];
    size_t count = clients_most_refused(clients, top, TOP_CLIENTS);
    if (count > 0)
        printf("\n%9s %9s  most refused clients\n", "accepted", "refused");
    for (size_t i = 0; i < count; i++)
        printf("%9" PRIu64 " %9" PRIu64 "  %s\n", top[i]->tally.accepted, top[i]->tally.refused,
               ESCAPED_BYTES(top[i]->key, top[i]->key_len));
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
    print_most_refused(&summary->clients);
    print_chart(&summary->timeline);
}

static json_t *with_row(json_t *rows, const char *name, const char *label, struct tally tally)
{
    return json_with_item(rows, json_pack("{s:s, s:I, s:I}", name, label, "accepted",
                                          (json_int_t)tally.accepted, "refused",
                                          (json_int_t)tally.refused));
}

static json_t *json_of_most_refused(const struct clients *clients)
{
    const struct client *top[TOP_CLIENTS];
    size_t count = clients_most_refused(clients, top, TOP_CLIENTS);
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++)
        rows = with_row(rows, "client", ESCAPED_BYTES(top[i]->key, top[i]->key_len), top[i]->tally);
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

json_t *json_of_summary(const struct summary *summary)
{
    // clang-format off
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:o, s:o}",
                     "requests", (json_int_t)tally_requests(summary->total),
                     "accepted", (json_int_t)summary->total.accepted,
                     "refused", (json_int_t)summary->total.refused,
                     "skipped", (json_int_t)summary->skipped,
                     "clients", (json_int_t)summary->clients.count,
                     "exempt", (json_int_t)summary->exempt,
                     "out_of_order", (json_int_t)summary->out_of_order,
                     "most_refused", json_of_most_refused(&summary->clients),
                     "timeline", json_of_timeline(&summary->timeline));
    // clang-format on
}
