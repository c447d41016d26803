/* Evals travel in rounds: each is routed to a node, every node is sent its share, and then the
 * replies are read. One goes round again only if it is certain that the server has not run it. */
#include "store/redis/link/network.h"

#include "base/error.h"
#include "store/redis/link/cluster.h"
#include "store/redis/link/pool.h"
#include "store/redis/link/sentinel.h"

#include <stdlib.h>

/* More redirects in a row than this mean that the nodes disagree, and need a moment. */
#define QUICK_REDIRECTS 3

struct network_link {
    struct link link;
    struct settings *settings;
    struct pool pool;
};

enum stage { STAGE_WAITING, STAGE_ROUTED, STAGE_SENT, STAGE_DONE };

struct trip {
    struct eval *eval;
    struct node *node; /* for this round only: a lookup may free it */
    enum stage stage;
    int redirects;
    bool rerouted; /* it has had its one second chance with another server */
    bool needs_pause;
    bool asking; /* its slot is moving, and its keys are at `asked` */
    struct endpoint asked;
};

struct journey {
    struct channel *channel;
    int64_t deadline_us;
    struct trip *trips, *end;
};

static void end_trip(struct trip *trip, const ration_error *error)
{
    trip->eval->error = *error;
    trip->stage = STAGE_DONE;
}

/* The trip has failed without running, and a lookup may find a better server for it. */
static void reroute(const struct journey *journey, struct trip *trip)
{
    journey->channel->in_doubt = true;
    bool again = !trip->rerouted && real_time_us() < journey->deadline_us;
    trip->stage = again ? STAGE_WAITING : STAGE_DONE;
    trip->rerouted = true;
    trip->asking = false;
}

/* ---- Routing ---- */

static ration_status locate(struct channel *channel, int64_t deadline_us, ration_error *error)
{
    const struct settings *settings = channel->settings;
    if (settings->topology == TOPOLOGY_CLUSTER)
        return cluster_locate(channel, deadline_us, error);
    if (settings->topology == TOPOLOGY_SENTINEL)
        return sentinel_locate(channel, deadline_us, error);
    return channel->primary != NULL
               ? RATION_OK
               : channel_node(channel, settings->seeds, false, &channel->primary, error);
}

static ration_status route(struct channel *channel, struct trip *trip, ration_error *error)
{
    if (trip->asking)
        return channel_node(channel, &trip->asked, false, &trip->node, error);
    unsigned slot = trip->eval->slot;
    trip->node = channel->owners != NULL ? channel->owners[slot] : channel->primary;
    if (trip->node != NULL)
        return RATION_OK;
    channel->in_doubt = true;
    return fail(error, RATION_UNAVAILABLE, "no node of the Cluster serves slot %u", slot);
}

static void route_all(const struct journey *journey)
{
    ration_error error;
    bool located = locate(journey->channel, journey->deadline_us, &error) == RATION_OK;
    for (struct trip *trip = journey->trips; trip < journey->end; trip++) {
        if (trip->stage != STAGE_WAITING)
            continue;
        trip->stage = STAGE_ROUTED;
        if (!located || route(journey->channel, trip, &error) != RATION_OK)
            end_trip(trip, &error);
    }
}

/* ---- Sending ---- */

static bool is_at(const struct trip *trip, enum stage stage, const struct node *node)
{
    return trip->stage == stage && trip->node == node;
}

/* Whatever was sent to the node and is not answered may have run, so it is never sent again. */
static void abandon(const struct journey *journey, struct node *node, ration_error *error)
{
    node_fail(journey->channel, node, error);
    journey->channel->in_doubt = true;
    for (struct trip *trip = journey->trips; trip < journey->end; trip++)
        if (is_at(trip, STAGE_SENT, node) || is_at(trip, STAGE_ROUTED, node))
            end_trip(trip, error);
}

static ration_status send_share(const struct journey *journey, struct node *node,
                                ration_error *error)
{
    for (struct trip *trip = journey->trips; trip < journey->end; trip++) {
        if (!is_at(trip, STAGE_ROUTED, node))
            continue;
        const struct eval *eval = trip->eval;
        if (trip->asking)
            TRY(connection_queue(&node->connection, 1, (const char *[]){"ASKING"}, NULL, error));
        TRY(connection_queue(&node->connection, eval->argc, eval->argv, eval->argv_len, error));
        trip->stage = STAGE_SENT;
    }
    return connection_send(&node->connection, journey->deadline_us, error);
}

static void send_to(const struct journey *journey, struct node *node)
{
    ration_error error;
    if (node_prepare(journey->channel, node, journey->deadline_us, &error) == RATION_OK) {
        if (send_share(journey, node, &error) != RATION_OK)
            abandon(journey, node, &error);
        return;
    }
    for (struct trip *trip = journey->trips; trip < journey->end; trip++) {
        if (!is_at(trip, STAGE_ROUTED, node))
            continue;
        end_trip(trip, &error);
        if (journey->channel->settings->topology == TOPOLOGY_CLUSTER)
            reroute(journey, trip);
    }
}

/* ---- Receiving ---- */

static void follow_redirect(const struct journey *journey, struct trip *trip, const char *text)
{
    struct channel *channel = journey->channel;
    if (!cluster_read_redirect(text, &trip->node->endpoint, &trip->asked))
        return;
    trip->asking = error_code_is(text, "ASK");
    if (!trip->asking) {
        /* Slots seldom move alone. */
        channel->in_doubt = true;
        if (channel_node(channel, &trip->asked, false, &channel->owners[trip->eval->slot],
                         &trip->eval->error) != RATION_OK)
            return;
    }
    (void)fail(&trip->eval->error, RATION_UNAVAILABLE,
               "the nodes of the Cluster disagree on who serves slot %u", trip->eval->slot);
    trip->needs_pause = ++trip->redirects > QUICK_REDIRECTS;
    trip->stage = STAGE_WAITING;
}

/* Returns whether the node has turned out to be no primary, or one that is cut off. */
static bool take_refusal(const struct journey *journey, struct trip *trip, const char *text)
{
    enum remedy remedy = eval_refuse(trip->eval, text);
    node_blame(journey->channel, trip->node, &trip->eval->error);
    trip->stage = remedy != REMEDY_NONE ? STAGE_WAITING : STAGE_DONE;
    trip->needs_pause = remedy == REMEDY_PAUSE;
    trip->asking &= remedy == REMEDY_RESEND;

    bool redirected = error_code_is(text, "MOVED") || error_code_is(text, "ASK");
    if (redirected && journey->channel->owners != NULL)
        follow_redirect(journey, trip, text);
    if (error_code_is(text, "CLUSTERDOWN"))
        journey->channel->in_doubt = true;
    /* Each of these refuses a script or its first write, so nothing has changed. */
    bool demoted = error_code_is(text, "READONLY") || error_code_is(text, "NOREPLICAS") ||
                   error_code_is(text, "MASTERDOWN");
    if (demoted)
        reroute(journey, trip);
    return demoted;
}

/* Writes the reply to a SCAN as scripts/scan.lua would. False if it is none. */
static bool answer_scan(struct eval *eval, const redisReply *reply)
{
    const redisReply *cursor = reply_element(reply, 0, REDIS_REPLY_STRING);
    const redisReply *names = reply_element(reply, 1, REDIS_REPLY_ARRAY);
    if (cursor == NULL || names == NULL)
        return false;
    size_t size = 3 * cursor->len + 1;
    for (size_t i = 0; i < names->elements; i++)
        size += 3 * names->element[i]->len + 1;
    if (!eval_enlarge(eval, size))
        return true;
    char *end = eval_escape(eval->reply, cursor->str, cursor->len);
    for (size_t i = 0; i < names->elements; i++)
        end = eval_escape(stpcpy(end, ";"), names->element[i]->str, names->element[i]->len);
    eval->error.status = RATION_OK;
    return true;
}

static ration_status receive_one(const struct journey *journey, struct trip *trip, bool *demoted,
                                 ration_error *error)
{
    struct connection *connection = &trip->node->connection;
    redisReply *reply;
    if (trip->asking) {
        TRY(connection_receive(connection, journey->deadline_us, &reply, error));
        freeReplyObject(reply);
    }
    TRY(connection_receive(connection, journey->deadline_us, &reply, error));
    ration_status status = RATION_OK;
    if (reply->type == REDIS_REPLY_STRING) {
        eval_answer(trip->eval, reply->str, reply->len);
        trip->stage = STAGE_DONE;
    } else if (trip->eval->script == NULL && answer_scan(trip->eval, reply)) {
        trip->stage = STAGE_DONE;
    } else if (reply->type == REDIS_REPLY_ERROR) {
        *demoted |= take_refusal(journey, trip, reply->str);
    } else {
        status = fail_nonsense(error, "not a string", strlen("not a string"));
    }
    freeReplyObject(reply);
    return status;
}

static void receive_from(const struct journey *journey, struct node *node)
{
    ration_error error;
    bool demoted = false;
    for (struct trip *trip = journey->trips; trip < journey->end; trip++) {
        if (is_at(trip, STAGE_SENT, node) &&
            receive_one(journey, trip, &demoted, &error) != RATION_OK) {
            abandon(journey, node, &error);
            return;
        }
    }
    node_succeed(journey->channel, node);
    /* Connecting again asks the Sentinels, or the name service, who is primary now. */
    if (demoted)
        connection_close(&node->connection);
}

/* ---- Rounds ---- */

/* Returns whether any trip is still on its way. */
static bool prepare_round(const struct journey *journey)
{
    bool needs_pause = false;
    for (const struct trip *trip = journey->trips; trip < journey->end; trip++)
        needs_pause |= trip->stage == STAGE_WAITING && trip->needs_pause;
    bool too_late = needs_pause && !eval_pause(journey->deadline_us);
    bool waiting = false;
    for (struct trip *trip = journey->trips; trip < journey->end; trip++) {
        if (trip->needs_pause && too_late)
            trip->stage = STAGE_DONE;
        waiting |= trip->stage == STAGE_WAITING;
    }
    return waiting;
}

static void travel(const struct journey *journey)
{
    while (prepare_round(journey)) {
        route_all(journey);
        for (const struct trip *trip = journey->trips; trip < journey->end; trip++)
            if (trip->stage == STAGE_ROUTED)
                send_to(journey, trip->node);
        for (const struct trip *trip = journey->trips; trip < journey->end; trip++)
            if (trip->stage == STAGE_SENT)
                receive_from(journey, trip->node);
    }
}

static void run(struct link *link, struct eval *const *evals, size_t count, int64_t deadline_us)
{
    struct network_link *network = (struct network_link *)link;
    struct trip trips[LINK_BATCH];
    for (size_t i = 0; i < count; i++)
        trips[i] = (struct trip){.eval = evals[i]};
    struct journey journey = {.deadline_us = deadline_us, .trips = trips, .end = trips + count};

    /* A thread that was cancelled in a read would keep its channel for ever. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    ration_error error;
    if (pool_acquire(&network->pool, deadline_us, &journey.channel, &error) == RATION_OK) {
        travel(&journey);
        pool_put_back(&network->pool, journey.channel);
    } else {
        for (size_t i = 0; i < count; i++)
            end_trip(&trips[i], &error);
    }
    pthread_setcancelstate(cancel_state, NULL);
}

static ration_status list_primaries(struct link *link, uint16_t slots[CLUSTER_SLOTS], size_t *count,
                                    int64_t deadline_us, ration_error *error)
{
    struct network_link *network = (struct network_link *)link;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    struct channel *channel;
    ration_status status = pool_acquire(&network->pool, deadline_us, &channel, error);
    if (status == RATION_OK) {
        status = cluster_list_primaries(channel, slots, count, deadline_us, error);
        pool_put_back(&network->pool, channel);
    }
    pthread_setcancelstate(cancel_state, NULL);
    return status;
}

static void close_link(struct link *link)
{
    struct network_link *network = (struct network_link *)link;
    pool_end(&network->pool);
    settings_free(network->settings);
    free(network);
}

ration_status network_open(struct settings *settings, struct clock_source *clock,
                           struct link **link, ration_error *error)
{
    struct network_link *network = calloc(1, sizeof *network);
    if (network == NULL)
        return fail_no_memory(error);
    network->settings = settings;
    network->link = (struct link){.run = run,
                                  .close = close_link,
                                  .list_primaries = list_primaries,
                                  .topology = settings->topology};
    ration_status status = pool_start(&network->pool, settings, clock, error);
    if (status == RATION_OK)
        *link = &network->link;
    else
        free(network);
    return status;
}
