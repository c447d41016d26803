/* The log that is furthest behind is read next. No log will then yield a line that is more than
 * LOG_MAX_LATENESS_US older than that one's latest, so the visits before that moment can go. */
#include "replay/traffic.h"

#include "replay/progress.h"

#include <stdlib.h>
#include <unistd.h>

#define ENTRIES_PER_TURN 1024
#define ORDER_BITS 44 /* of a visit's order, for its place in its log; the rest is the log's */

struct merge {
    struct traffic *traffic;
    struct visitor visitor;
    struct formats *formats;
    struct log *logs;
    size_t log_count;
    struct backlog backlog;
    const struct entry *entry;
    uint64_t entries;
};

static int list_logs(struct merge *merge, const struct session *session, char *const *paths)
{
    const char *fault;
    merge->formats = formats_create(session_option(session, OPTION_FORMAT), &fault);
    if (merge->formats == NULL)
        return fault != NULL ? report_bad_input("--format: %s", fault) : report_no_memory();
    if (*paths == NULL && isatty(STDIN_FILENO))
        return report_bad_input("%s needs a log: name one, or pipe one in", session->name);
    size_t count = 0;
    size_t dashes = 0;
    while (paths[count] != NULL)
        dashes += strcmp(paths[count++], "-") == 0;
    if (dashes > 1)
        return report_bad_input("standard input can be read only once; keep one -");
    merge->logs = calloc(count + 1, sizeof *merge->logs);
    if (merge->logs == NULL)
        return report_no_memory();
    merge->log_count = count > 0 ? count : 1;
    for (size_t i = 0; i < merge->log_count; i++)
        merge->logs[i] =
            (struct log){.path = count > 0 ? paths[i] : "-", .formats = merge->formats};
    return EXIT_DONE;
}

/* Lines of equal time go in the order of their logs, which so does not depend on the operands'. */
static int compare_logs(const void *left, const void *right)
{
    const struct log *a = left;
    const struct log *b = right;
    if (a->latest_us != b->latest_us)
        return a->latest_us < b->latest_us ? -1 : 1;
    return strcmp(a->path, b->path);
}

/* NULL when all have ended. */
static struct log *furthest_behind(const struct merge *merge)
{
    struct log *found = NULL;
    for (struct log *log = merge->logs; log < merge->logs + merge->log_count; log++)
        if (!log->ended && (found == NULL || log->latest_us < found->latest_us))
            found = log;
    return found;
}

static int add_visit(struct merge *merge, const struct log *log)
{
    struct visit visit = {
        .time_us = merge->entry->timestamp.time_us,
        .order = (uint64_t)(log - merge->logs) << ORDER_BITS | merge->entries,
    };
    if (++merge->entries % LINES_PER_PROGRESS == 0)
        progress_show(merge->entries, visit.time_us);
    int status = gateway_see(&merge->traffic->gateway, merge->entry, &visit.client, &visit.match);
    if (status == EXIT_DONE && visit.match != NULL && merge->visitor.prepare != NULL)
        status = merge->visitor.prepare(merge->visitor.context, merge->entry, &visit);
    if (visit.match != NULL &&
        (status != EXIT_DONE || merge->visitor.prepare == NULL || visit.match->count == 0)) {
        ration_match_free(visit.match);
        visit.match = NULL;
    }
    if (status != EXIT_DONE || visit.client == NULL || backlog_add(&merge->backlog, visit))
        return status;
    ration_match_free(visit.match);
    return report_no_memory();
}

static int read_a_turn(struct merge *merge, struct log *log)
{
    for (size_t i = 0; i < ENTRIES_PER_TURN; i++) {
        STOP_UNLESS_DONE(log_next(log, merge->traffic->now_us, &merge->entry));
        if (log->ended)
            break;
        STOP_UNLESS_DONE(add_visit(merge, log));
    }
    return EXIT_DONE;
}

static int visit_before(struct merge *merge, int64_t time_us)
{
    struct traffic *traffic = merge->traffic;
    for (struct visit visit; backlog_next_before(&merge->backlog, time_us, &visit);) {
        if (visit.time_us < traffic->now_us)
            visit.time_us = traffic->now_us;
        traffic->now_us = visit.time_us;
        if (visit.client->requests++ == 0)
            visit.client->arrival = traffic->requests;
        if (traffic->requests++ == 0)
            traffic->first_us = visit.time_us;
        int status = merge->visitor.visit(merge->visitor.context, &visit);
        ration_match_free(visit.match);
        STOP_UNLESS_DONE(status);
    }
    return EXIT_DONE;
}

static int merge_logs(struct merge *merge)
{
    for (size_t i = 0; i < merge->log_count; i++)
        STOP_UNLESS_DONE(log_survey(&merge->logs[i]));
    qsort(merge->logs, merge->log_count, sizeof *merge->logs, compare_logs);
    for (struct log *log; (log = furthest_behind(merge)) != NULL;) {
        STOP_UNLESS_DONE(visit_before(merge, log->latest_us - LOG_MAX_LATENESS_US));
        STOP_UNLESS_DONE(read_a_turn(merge, log));
    }
    if (merge->entries == 0)
        return report_bad_input("%s: the log is empty", ESCAPED(log_name(&merge->logs[0])));
    STOP_UNLESS_DONE(visit_before(merge, INT64_MAX));
    formats_seen(merge->formats, merge->traffic->formats);
    return gateway_review(&merge->traffic->gateway, merge->entries);
}

int traffic_read(struct traffic *traffic, const struct session *session, char *const *paths,
                 struct visitor visitor)
{
    struct merge merge = {.traffic = traffic, .visitor = visitor, .backlog = backlog_create()};
    int status = list_logs(&merge, session, paths);
    if (status == EXIT_DONE)
        status = merge_logs(&merge);
    for (size_t i = 0; i < merge.log_count; i++) {
        traffic->lines.skipped += merge.logs[i].counts.skipped;
        traffic->lines.out_of_order += merge.logs[i].counts.out_of_order;
        traffic->lines.too_late += merge.logs[i].counts.too_late;
        log_close(&merge.logs[i]);
    }
    backlog_free(&merge.backlog);
    free(merge.logs);
    free(merge.formats);
    return status;
}
