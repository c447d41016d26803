/* The log that is furthest behind is read next. No log will then yield a line that is more than
 * LOG_MAX_LATENESS_US older than that one's latest, so the visits before that moment can go. So can
 * the oldest of those up to its latest, while more than MAX_BACKLOG wait. */
#include "replay/traffic.h"

#include "replay/log.h"
#include "replay/queue.h"

#include <unistd.h>

#define ENTRIES_PER_TURN 1024
#define MAX_BACKLOG 1000000
#define ORDER_BITS 44 /* of a visit's order, for its place in its log; the rest is the log's */

struct traffic traffic;
static struct log *logs;
static size_t log_count;

/* ---- The backlog ----------------------------------------------------------------------------- */

/* The visits that wait. Most come in order, and only the others pay for a heap. */
static struct queue in_order;
static struct queue heap; /* its head stays at 0 */

static bool precedes(const struct visit *a, const struct visit *b)
{
    return a->time_us != b->time_us ? a->time_us < b->time_us : a->order < b->order;
}

static void hold_back(struct visit visit)
{
    if (queue_length(&in_order) == 0 || !precedes(&visit, queue_at(&in_order, in_order.tail - 1))) {
        queue_push(&in_order, &visit, sizeof visit);
        return;
    }
    queue_push(&heap, &visit, sizeof visit);
    struct visit *visits = queue_at(&heap, 0);
    size_t hole = queue_length(&heap) - 1;
    for (; hole > 0 && precedes(&visit, &visits[(hole - 1) / 2]); hole = (hole - 1) / 2)
        visits[hole] = visits[(hole - 1) / 2];
    visits[hole] = visit;
}

static void drop_top_of_heap(void)
{
    struct visit *visits = queue_at(&heap, 0);
    size_t count = (size_t)--heap.tail;
    size_t hole = 0;
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && precedes(&visits[child + 1], &visits[child]);
        if (!precedes(&visits[child], &visits[count]))
            break;
        visits[hole] = visits[child];
    }
    visits[hole] = visits[count];
}

static void pass_on(struct visit visit, visitor *on_visit)
{
    if (visit.time_us < traffic.now_us)
        visit.time_us = traffic.now_us;
    traffic.now_us = visit.time_us;
    if (clients.requests == 0)
        traffic.first_us = visit.time_us;
    char key[RATION_TEXT_SIZE];
    struct text client =
        visit_name(&visit) != NULL
            ? text_of(visit_name(&visit))
            : (struct text){key, ration_address_key(&visit.client, gateway.ipv6_prefix, key)};
    clients_count(client, on_visit(&visit, client));
    free(visit.details);
}

/* Passes on the earliest visits that are before `time_us`, while more than `keep` wait. */
static void release_before(int64_t time_us, size_t keep, visitor *on_visit)
{
    while (queue_length(&in_order) + queue_length(&heap) > keep) {
        bool is_late = queue_length(&in_order) == 0 ||
                       (queue_length(&heap) > 0 &&
                        precedes(queue_at(&heap, 0), queue_at(&in_order, in_order.head)));
        const struct visit *first =
            is_late ? queue_at(&heap, 0) : queue_at(&in_order, in_order.head);
        if (first->time_us >= time_us)
            return;
        pass_on(*first, on_visit);
        if (is_late)
            drop_top_of_heap();
        else
            in_order.head++;
    }
}

/* ---- The logs -------------------------------------------------------------------------------- */

/* Lines of equal time go in the order of their logs, which so does not depend on the operands'. */
static int compare_logs(const void *left, const void *right)
{
    const struct log *a = left;
    const struct log *b = right;
    if (a->latest_us != b->latest_us)
        return a->latest_us < b->latest_us ? -1 : 1;
    return strcmp(a->path, b->path);
}

static void survey_logs(char *const *paths)
{
    const char *fault;
    reading.formats = formats_create(option_value(OPTION_FORMAT), &fault);
    if (fault != NULL)
        reject("--format: %s", fault);
    if (*paths == NULL && isatty(STDIN_FILENO))
        reject("%s needs a log: name one, or pipe one in", options.command);
    logs = allocated(calloc(options.operand_count + 1, sizeof *logs));
    size_t dashes = 0;
    do {
        logs[log_count].path = *paths != NULL ? *paths++ : "-";
        dashes += strcmp(logs[log_count++].path, "-") == 0;
    } while (*paths != NULL);
    if (dashes > 1)
        reject("standard input can be read only once; keep one -");
    for (size_t i = 0; i < log_count; i++)
        log_survey(&logs[i]);
    qsort(logs, log_count, sizeof *logs, compare_logs);
}

/* NULL when all have ended. */
static struct log *furthest_behind(void)
{
    struct log *found = NULL;
    for (struct log *log = logs; log < logs + log_count; log++)
        if (!log->ended && (found == NULL || log->latest_us < found->latest_us))
            found = log;
    return found;
}

static void read_a_turn(struct log *log)
{
    const struct entry *entry;
    for (size_t i = 0; i < ENTRIES_PER_TURN && (entry = log_next(log, traffic.now_us)) != NULL;
         i++) {
        struct visit visit = {.time_us = entry->timestamp.time_us,
                              .order = (long long)(log - logs) << ORDER_BITS | reading.entries};
        if (gateway_see(entry, &visit))
            hold_back(visit);
    }
}

void traffic_read(char *const *paths, visitor *on_visit)
{
    survey_logs(paths);
    for (struct log *log; (log = furthest_behind()) != NULL; read_a_turn(log)) {
        release_before(log->latest_us - LOG_MAX_LATENESS_US, 0, on_visit);
        release_before(log->latest_us + 1, MAX_BACKLOG, on_visit);
    }
    if (reading.entries == 0)
        reject("%s: the log is empty", LOG_NAME(logs));
    release_before(INT64_MAX, 0, on_visit);
    free(in_order.items);
    free(heap.items);
    for (size_t i = 0; i < log_count; i++)
        if (logs[i].is_plain_file && logs[i].latest_us == traffic.now_us)
            traffic.newest_path = logs[i].path;
    clients_sum_up();
    gateway_review();
}

static int64_t read_clock(void *now_us)
{
    return *(const int64_t *)now_us;
}

void traffic_open_store(void)
{
    /* With a fallback of its own, on_failure = local cannot reach the user's default store. */
    ration_options clock = {.now_us = read_clock, .context = &traffic.now_us};
    must(ration_open("memory:?max_size=1024G&fallback=memory:", &clock, &session.store,
                     &last_error));
}

/* ---- Totals ---------------------------------------------------------------------------------- */

void say_total(const char *label, long long count, long long whole)
{
    say("%-13s%10lld", label, count);
    if (whole > 0)
        say("%7.1f%%", 100.0 * (double)count / (double)whole);
    say("\n");
}

json_t *traffic_describe(void)
{
    char formats[FORMAT_NAMES_SIZE];
    say_total("clients", clients.count, 0);
    if (gateway.unmatched > 0)
        say_total("unmatched", gateway.unmatched, 0);
    if (reading.skipped > 0)
        say_total("skipped", reading.skipped, 0);
    if (reading.out_of_order > 0)
        say_total("out of order", reading.out_of_order, reading.entries);
    if (reading.too_late > 0)
        say_total("  too late", reading.too_late, reading.entries);
    say("%-13s%s\n", "format", formats_seen(reading.formats, formats));
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:s}", "skipped", reading.skipped, "clients",
                     clients.count, "unmatched", gateway.unmatched, "out_of_order",
                     reading.out_of_order, "too_late", reading.too_late, "format", formats);
}
