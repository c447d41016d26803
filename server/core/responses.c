/* Two things keep a line from counting for the wrong request.
 *
 * Several servers may follow one log, and each have a request that a line fits. So a server first
 * claims the line in the store, and only the one that gets it goes on.
 *
 * The log also has requests that no policy saw, such as those redirected from HTTP to HTTPS, and a
 * client can time one to win the refund of a guess that is still running. So a refunded request is
 * remembered, and pays after all if a line that earns no refund is left over. */
#include "responses.h"

#include "access_log.h"
#include "log.h"

#include <inttypes.h>

#define POLL_INTERVAL_MS 50
#define MEMORY_US (5 * RATION_MINUTE)
#define CLAIM_US (10 * RATION_SECOND)
/* A line is left over once any other server has had this long to claim it. */
#define LEFT_OVER_US (300 * RATION_MILLISECOND)
#define BATCH 256

struct batch {
    struct response lines[BATCH];
    size_t count;
};

/* A line, and the request that it is taken to stand for. */
struct pair {
    struct response line;
    struct unanswered *request;
};

static uv_thread_t thread;
static _Atomic bool stopping;
/* The thread's own. */
static struct batch fresh;
static struct batch left_over;
static struct batch left_over_due;
static int64_t left_over_due_us;

/* ---- From lines to requests ------------------------------------------------------------------ */

static bool is_refunded(const struct unanswered *request, int status)
{
    for (size_t i = 0; i < request->count; i++)
        if (ration_policy_refunds(request->parts[i].policy, status))
            return true;
    return false;
}

/* Takes the line's request from the table. A second refund means nothing for a refunded one. */
static struct unanswered *request_of(enum table table, const struct response *line)
{
    struct unanswered *request = NULL;
    for (size_t i = 0; i < line->likeness_count && request == NULL; i++)
        request = unanswered_take(table, line->likenesses[i]);
    if (request == NULL || table == TABLE_WAITING || !is_refunded(request, line->status))
        return request;
    unanswered_put(request, true);
    return NULL;
}

/* Moves the lines that have a request from the batch to `pairs`, and returns how many. */
static size_t pair_up(enum table table, struct batch *batch, struct pair *pairs)
{
    size_t paired = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct pair pair = {batch->lines[i], request_of(table, &batch->lines[i])};
        if (pair.request != NULL)
            pairs[paired++] = pair;
        else
            batch->lines[i - paired] = pair.line;
    }
    batch->count -= paired;
    return paired;
}

/* Leaves the pairs whose lines no other server has claimed, and returns how many. The others'
 * requests go back to their table. While the store fails, every claim succeeds. */
static size_t claim(struct pair *pairs, size_t count)
{
    char keys[BATCH][32];
    ration_limit limits[BATCH];
    ration_request requests[BATCH];
    ration_result results[BATCH];
    ration_status statuses[BATCH] = {0};
    for (size_t i = 0; i < count; i++) {
        int len = snprintf(keys[i], sizeof keys[i], "ration:line:%" PRIx64, pairs[i].line.line_id);
        limits[i] = (ration_limit){keys[i], (size_t)len, .rule = {1, .period_us = CLAIM_US}};
        requests[i] =
            (ration_request){&limits[i], 1, .cost = 1, .on_failure = RATION_ON_FAILURE_ACCEPT};
    }
    ration_error error;
    if (ration_take_batch(service.store, requests, count, results, statuses, &error) != RATION_OK)
        log_line(LOG_TROUBLE, "%s", error.message);
    size_t won = 0;
    for (size_t i = 0; i < count; i++)
        if (results[i].accepted || statuses[i] != RATION_OK)
            pairs[won++] = pairs[i];
        else
            unanswered_put(pairs[i].request, true);
    return won;
}

/* Of one that has been refunded, only the policies that did so. A failure drops the request. */
static ration_group *group_of(struct unanswered *request)
{
    ration_request requests[RATION_MAX_REQUESTS];
    size_t count = 0;
    for (const struct part *part = request->parts; part < request->parts + request->count; part++) {
        requests[count] = ration_policy_request(part->policy, part->key, part->key_len);
        requests[count].client = &request->client;
        count += request->refunded_for == 0 ||
                 ration_policy_refunds(part->policy, request->refunded_for);
    }
    ration_group *group;
    ration_error error;
    if (ration_group_new(service.store, requests, count, &group, &error) != RATION_OK) {
        log_line(LOG_TROUBLE, "%s", error.message);
        unanswered_drop(request);
        return NULL;
    }
    group->context = request;
    return group;
}

/* A line with the status 0 stands for none: the request is forgotten. */
static void apply(const struct pair *pairs, size_t pair_count)
{
    ration_group *groups[BATCH] = {0};
    ration_action actions[BATCH] = {0};
    size_t count = 0;
    for (size_t i = 0; i < pair_count; i++) {
        struct unanswered *request = pairs[i].request;
        actions[count] =
            request->refunded_for != 0
                ? (ration_action){RATION_TAKE, .flags = RATION_FORCE}
                : (ration_action){RATION_FINISH, .http_status = pairs[i].line.status,
                                  .receipt = *request->receipt ? request->receipt : NULL};
        groups[count] = group_of(request);
        count += groups[count] != NULL;
    }
    ration_group_run_batch(groups, actions, count);
    for (size_t i = 0; i < count; i++) {
        struct unanswered *request = groups[i]->context;
        if (groups[i]->status != RATION_OK)
            log_line(LOG_TROUBLE, "%s", groups[i]->error.message);
        request->refunded_for = actions[i].http_status;
        if (groups[i]->status == RATION_OK && is_refunded(request, request->refunded_for))
            unanswered_put(request, false);
        else
            unanswered_drop(request);
        ration_group_free(groups[i]);
    }
}

/* A request whose line went to another server is free for the next line, hence the rounds. */
static void settle(enum table table, struct batch *batch)
{
    struct pair pairs[BATCH];
    for (size_t count; (count = pair_up(table, batch, pairs)) > 0;) {
        count = claim(pairs, count);
        apply(pairs, count);
        service.responses_read += table == TABLE_WAITING ? (int64_t)count : 0;
    }
}

static void settle_left_over(void)
{
    settle(TABLE_REFUNDED, &left_over_due);
    left_over_due = left_over;
    left_over.count = 0;
    left_over_due_us = monotonic_us() + LEFT_OVER_US;
}

static void settle_fresh(void)
{
    settle(TABLE_WAITING, &fresh);
    for (size_t i = 0; i < fresh.count; i++) {
        struct unanswered *request = request_of(TABLE_REFUNDED, &fresh.lines[i]);
        if (request == NULL)
            continue;
        unanswered_put(request, true);
        if (left_over.count == BATCH)
            settle_left_over();
        left_over.lines[left_over.count++] = fresh.lines[i];
    }
    fresh.count = 0;
}

static void add_line(const struct response *line)
{
    fresh.lines[fresh.count++] = *line;
    if (fresh.count == BATCH)
        settle_fresh();
}

static void forget_old(void)
{
    int64_t than_us = monotonic_us() - MEMORY_US;
    struct unanswered *request;
    while ((request = unanswered_take_older(TABLE_REFUNDED, than_us)) != NULL)
        unanswered_drop(request);
    struct pair pairs[BATCH];
    size_t count = 0;
    while (count < BATCH && (request = unanswered_take_older(TABLE_WAITING, than_us)) != NULL)
        pairs[count++] = (struct pair){.request = request};
    apply(pairs, count);
    service.responses_missed += (int64_t)count;
}

/* ---- The thread ------------------------------------------------------------------------------ */

static void run(void *unused)
{
    (void)unused;
    for (bool last = false; !last;) {
        last = stopping;
        bool more = access_log_poll(add_line);
        settle_fresh();
        if (monotonic_us() >= left_over_due_us)
            settle_left_over();
        forget_old();
        if (!more && !stopping)
            uv_sleep(POLL_INTERVAL_MS);
    }
}

ration_status responses_start(ration_error *error)
{
    unanswered_init();
    return started(uv_thread_create(&thread, run, NULL), error);
}

void responses_stop(void)
{
    stopping = true;
    uv_thread_join(&thread);
}
