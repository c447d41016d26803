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
#include "clock.h"
#include "failure.h"
#include "log.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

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

struct responses {
    ration_store *store;
    pthread_t thread;
    _Atomic bool stopping;
    struct unanswered_table *unanswered;
    struct unanswered_table *refunded;
    _Atomic bool log_is_readable;
    _Atomic uint64_t read;
    _Atomic uint64_t missed;

    pthread_mutex_t lock; /* for the log */
    struct access_log *log;

    /* The thread's own. */
    struct batch fresh;
    struct batch left_over[2]; /* the newer ones, and those that are due */
    int64_t left_over_due_us;
};

/* A line, and the request that it is taken to stand for. */
struct pair {
    struct response line;
    struct unanswered *request;
};

static void remember(struct responses *responses, struct unanswered_table *table,
                     struct unanswered *request, bool back)
{
    size_t dropped = unanswered_put(table, request, back);
    if (dropped > 0 && table == responses->unanswered)
        responses->missed += dropped;
}

void responses_expect(struct responses *responses, ration_group *group,
                      struct loaded_config *loaded, const ration_http_request *request)
{
    struct likeness likeness = likeness_from(likeness_of(loaded->config, request), group->client);
    struct unanswered *made = unanswered_make(group, loaded, likeness, monotonic_us());
    if (made != NULL)
        remember(responses, responses->unanswered, made, false);
    else
        responses->missed++;
}

/* ---- From lines to requests ------------------------------------------------------------------ */

static bool is_refunded(const struct unanswered *request, int status)
{
    for (size_t i = 0; i < request->count; i++)
        if (ration_policy_refunds(request->parts[i].policy, status))
            return true;
    return false;
}

static struct unanswered *request_of(struct responses *responses, struct unanswered_table *table,
                                     const struct response *line)
{
    struct unanswered *request = NULL;
    for (size_t i = 0; i < line->likeness_count && request == NULL; i++)
        request = unanswered_take(table, line->likenesses[i]);
    if (request == NULL || table == responses->unanswered || !is_refunded(request, line->status))
        return request;
    remember(responses, table, request, true);
    return NULL;
}

/* Moves the lines that have a request from the batch to `pairs`, and returns how many. */
static size_t pair_up(struct responses *responses, struct unanswered_table *table,
                      struct batch *batch, struct pair *pairs)
{
    size_t paired = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct pair pair = {batch->lines[i], request_of(responses, table, &batch->lines[i])};
        if (pair.request != NULL)
            pairs[paired++] = pair;
        else
            batch->lines[i - paired] = pair.line;
    }
    batch->count -= paired;
    return paired;
}

/* Leaves the pairs whose lines no other server has claimed, and returns how many. The others'
 * requests go back to the table. While the store fails, every claim succeeds. */
static size_t claim(struct responses *responses, struct unanswered_table *table, struct pair *pairs,
                    size_t count)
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
    if (ration_take_batch(responses->store, requests, count, results, statuses, &error) !=
        RATION_OK)
        log_line(LOG_TROUBLE, "%s", error.message);
    size_t won = 0;
    for (size_t i = 0; i < count; i++)
        if (results[i].accepted || statuses[i] != RATION_OK)
            pairs[won++] = pairs[i];
        else
            remember(responses, table, pairs[i].request, true);
    return won;
}

/* Of one that has been refunded, only the policies that did so. NULL after a failure. */
static ration_group *group_of(const struct responses *responses, const struct unanswered *request)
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
    if (ration_group_new(responses->store, requests, count, &group, &error) == RATION_OK)
        return group;
    log_line(LOG_TROUBLE, "%s", error.message);
    return NULL;
}

/* A line with the status 0 stands for none: the request is forgotten. */
static void apply(struct responses *responses, const struct pair *pairs, size_t pair_count)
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
        groups[count] = group_of(responses, request);
        if (groups[count] != NULL)
            groups[count++]->context = request;
        else
            unanswered_drop(request);
    }
    ration_group_run_batch(groups, actions, count);
    for (size_t i = 0; i < count; i++) {
        struct unanswered *request = groups[i]->context;
        if (groups[i]->status != RATION_OK)
            log_line(LOG_TROUBLE, "%s", groups[i]->error.message);
        request->refunded_for = actions[i].http_status;
        if (groups[i]->status == RATION_OK && is_refunded(request, request->refunded_for))
            remember(responses, responses->refunded, request, false);
        else
            unanswered_drop(request);
        ration_group_free(groups[i]);
    }
}

/* A request whose line went to another server is free for the next line, hence the rounds. */
static void settle(struct responses *responses, struct unanswered_table *table, struct batch *batch)
{
    struct pair pairs[BATCH];
    for (size_t count; (count = pair_up(responses, table, batch, pairs)) > 0;) {
        count = claim(responses, table, pairs, count);
        apply(responses, pairs, count);
        responses->read += table == responses->unanswered ? count : 0;
    }
}

static void settle_left_over(struct responses *responses)
{
    settle(responses, responses->refunded, &responses->left_over[1]);
    responses->left_over[1] = responses->left_over[0];
    responses->left_over[0].count = 0;
    responses->left_over_due_us = monotonic_us() + LEFT_OVER_US;
}

static void settle_fresh(struct responses *responses)
{
    struct batch *fresh = &responses->fresh;
    struct batch *left_over = responses->left_over;
    settle(responses, responses->unanswered, fresh);
    for (size_t i = 0; i < fresh->count; i++) {
        struct unanswered *request = request_of(responses, responses->refunded, &fresh->lines[i]);
        if (request == NULL)
            continue;
        remember(responses, responses->refunded, request, true);
        if (left_over->count == BATCH)
            settle_left_over(responses);
        left_over->lines[left_over->count++] = fresh->lines[i];
    }
    fresh->count = 0;
}

static void add_line(void *context, const struct response *line)
{
    struct responses *responses = context;
    responses->fresh.lines[responses->fresh.count++] = *line;
    if (responses->fresh.count == BATCH)
        settle_fresh(responses);
}

static void forget_old(struct responses *responses)
{
    int64_t than_us = monotonic_us() - MEMORY_US;
    struct unanswered *request;
    while ((request = unanswered_take_older(responses->refunded, than_us)) != NULL)
        unanswered_drop(request);
    struct pair pairs[BATCH];
    size_t count = 0;
    while (count < BATCH && (request = unanswered_take_older(responses->unanswered, than_us)))
        pairs[count++] = (struct pair){.request = request};
    apply(responses, pairs, count);
    responses->missed += count;
}

/* ---- The thread ------------------------------------------------------------------------------ */

static bool read_log(struct responses *responses)
{
    struct loaded_config *loaded = NULL;
    loaded_config_refresh(&loaded);
    pthread_mutex_lock(&responses->lock);
    struct access_log *log = responses->log;
    bool more = log != NULL && access_log_poll(log, loaded->config, add_line, responses);
    responses->log_is_readable = log == NULL || access_log_is_readable(log);
    pthread_mutex_unlock(&responses->lock);
    loaded_config_drop(loaded);
    settle_fresh(responses);
    return more;
}

static void *run(void *argument)
{
    struct responses *responses = argument;
    for (bool last = false; !last;) {
        last = responses->stopping;
        bool more = read_log(responses);
        if (monotonic_us() >= responses->left_over_due_us)
            settle_left_over(responses);
        forget_old(responses);
        if (!more && !responses->stopping)
            uv_sleep(POLL_INTERVAL_MS);
    }
    return NULL;
}

ration_status responses_follow(struct responses *responses, const ration_config *config,
                               ration_error *error)
{
    const ration_server_settings *settings = &ration_config_describe(config)->server;
    bool needed;
    TRY(access_log_is_needed(config, &needed, error));
    struct access_log *former = responses->log;
    if (needed ? former != NULL && access_log_is_that_of(former, settings) : former == NULL)
        return RATION_OK;
    struct access_log *log = NULL;
    if (needed)
        TRY(access_log_open(settings, &log, error));
    pthread_mutex_lock(&responses->lock);
    responses->log = log;
    pthread_mutex_unlock(&responses->lock);
    access_log_close(former);
    return RATION_OK;
}

struct response_counts responses_count(const struct responses *responses)
{
    return (struct response_counts){responses->log_is_readable, responses->read, responses->missed};
}

static void responses_free(struct responses *responses)
{
    unanswered_table_free(responses->unanswered);
    unanswered_table_free(responses->refunded);
    access_log_close(responses->log);
    free(responses);
}

struct responses *responses_start(ration_store *store)
{
    struct responses *responses = malloc(sizeof *responses);
    if (responses == NULL)
        return NULL;
    *responses = (struct responses){.store = store,
                                    .unanswered = unanswered_table_make(),
                                    .refunded = unanswered_table_make(),
                                    .log_is_readable = true,
                                    .lock = PTHREAD_MUTEX_INITIALIZER};
    int cause = responses->unanswered == NULL || responses->refunded == NULL
                    ? ENOMEM
                    : pthread_create(&responses->thread, NULL, run, responses);
    if (cause == 0)
        return responses;
    responses_free(responses);
    errno = cause;
    return NULL;
}

void responses_stop(struct responses *responses)
{
    if (responses == NULL)
        return;
    responses->stopping = true;
    pthread_join(responses->thread, NULL);
    responses_free(responses);
}
