/* The log that is furthest behind is read next. No log will then yield a line that is more than
 * LOG_MAX_LATENESS_US older than that one's latest, so the visits before that moment can go. So can
 * the oldest of those up to its latest, while more than MAX_BACKLOG wait. */
#include "replay/traffic.h"

#include "replay/backlog.h"
#include "replay/progress.h"

#include <stdlib.h>
#include <unistd.h>

#define ENTRIES_PER_TURN 1024
#define MAX_BACKLOG 1000000
#define ORDER_BITS 44 /* of a visit's order, for its place in its log; the rest is the log's */

struct merge {
    struct traffic *traffic;
    visitor *visit;
    void *context;
    struct formats *formats;
    struct log *logs;
    size_t log_count;
    struct backlog backlog;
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

static int add_visit(struct merge *merge, const struct log *log, const struct entry *entry)
{
    struct visit visit = {
        .time_us = entry->timestamp.time_us,
        .order = (uint64_t)(log - merge->logs) << ORDER_BITS | merge->entries,
    };
    if (++merge->entries % LINES_PER_PROGRESS == 0)
        progress_show(merge->entries, visit.time_us);
    bool on_route;
    STOP_UNLESS_DONE(gateway_see(&merge->traffic->gateway, entry, &visit, &on_route));
    if (!on_route || backlog_add(&merge->backlog, visit))
        return EXIT_DONE;
    free(visit.details);
    return report_no_memory();
}

static int read_a_turn(struct merge *merge, struct log *log)
{
    for (size_t i = 0; i < ENTRIES_PER_TURN; i++) {
        const struct entry *entry;
        STOP_UNLESS_DONE(log_next(log, merge->traffic->now_us, &entry));
        if (log->ended)
            break;
        STOP_UNLESS_DONE(add_visit(merge, log, entry));
    }
    return EXIT_DONE;
}

static int visit_one(struct merge *merge, struct visit *visit)
{
    struct traffic *traffic = merge->traffic;
    if (visit->time_us < traffic->now_us)
        visit->time_us = traffic->now_us;
    traffic->now_us = visit->time_us;
    if (traffic->clients.requests == 0)
        traffic->first_us = visit->time_us;
    char room[RATION_TEXT_SIZE];
    struct text client = visit_client_key(visit, traffic->gateway.ipv6_prefix, room);
    bool accepted = true;
    STOP_UNLESS_DONE(merge->visit(merge->context, visit, client, &accepted));
    return clients_count(&traffic->clients, client, accepted);
}

static int visit_before(struct merge *merge, int64_t time_us, size_t keep)
{
    for (struct visit visit; backlog_length(&merge->backlog) > keep &&
                             backlog_next_before(&merge->backlog, time_us, &visit);) {
        int status = visit_one(merge, &visit);
        free(visit.details);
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
        STOP_UNLESS_DONE(visit_before(merge, log->latest_us - LOG_MAX_LATENESS_US, 0));
        STOP_UNLESS_DONE(visit_before(merge, log->latest_us + 1, MAX_BACKLOG));
        STOP_UNLESS_DONE(read_a_turn(merge, log));
    }
    if (merge->entries == 0)
        return report_bad_input("%s: the log is empty", ESCAPED(log_name(&merge->logs[0])));
    formats_seen(merge->formats, merge->traffic->formats);
    return visit_before(merge, INT64_MAX, 0);
}

int traffic_read(struct traffic *traffic, const struct session *session, char *const *paths,
                 visitor *visit, void *context)
{
    struct merge merge = {
        .traffic = traffic, .visit = visit, .context = context, .backlog = backlog_create()};
    int status = list_logs(&merge, session, paths);
    if (status == EXIT_DONE)
        status = merge_logs(&merge);
    for (size_t i = 0; i < merge.log_count; i++) {
        traffic->lines.skipped += merge.logs[i].counts.skipped;
        traffic->lines.out_of_order += merge.logs[i].counts.out_of_order;
        traffic->lines.too_late += merge.logs[i].counts.too_late;
        if (merge.logs[i].is_plain_file && merge.logs[i].latest_us == traffic->now_us)
            traffic->newest_path = merge.logs[i].path;
        log_close(&merge.logs[i]);
    }
    backlog_free(&merge.backlog);
    free(merge.logs);
    free(merge.formats);
    STOP_UNLESS_DONE(status);
    STOP_UNLESS_DONE(clients_sum_up(&traffic->clients));
    return gateway_review(&traffic->gateway, &traffic->clients);
}

static int64_t log_time_us(void *context)
{
    return ((const struct traffic *)context)->now_us;
}

int traffic_open_store(struct traffic *traffic, ration_store **store)
{
    /* With a fallback of its own, on_failure = local cannot reach the user's default store. */
    static const char url[] = "memory:?max_size=1024G&fallback=memory:";
    ration_options clock = {.now_us = log_time_us, .context = traffic};
    ration_error error;
    return report_status(ration_open(url, &clock, store, &error), &error);
}

void traffic_close(struct traffic *traffic)
{
    gateway_close(&traffic->gateway);
    clients_free(&traffic->clients);
}
