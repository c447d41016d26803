/* The link over connections of our own, to one server, through Sentinels, or to a Cluster.
 *
 * Evals travel in rounds: each is routed to a node, every node is sent its share, and then the
 * replies are read. One goes round again only if it is certain that the server has not run it. */
#include "base/siphash.h"
#include "store/redis/link/servers.h"
#include "store/redis/link/tls.h"

#include <stdio.h>
#include <stdlib.h>

/* More redirects in a row than this mean that the nodes disagree, and need a moment. */
#define QUICK_REDIRECTS 3

/* The eval has failed without running, and a lookup may find a better server for it. */
static void reroute(struct channel *channel, struct eval *eval)
{
    channel->in_doubt = true;
    if (!eval->rerouted && real_time_us() < channel->deadline_us)
        eval->stage = EVAL_WAITING;
    eval->rerouted = true;
    eval->asking = false;
}

/* ---- Routing and sending ---- */

static ration_status locate(struct channel *channel, ration_error *error)
{
    const struct settings *settings = &channel->network->settings;
    if (settings->topology == TOPOLOGY_CLUSTER)
        return cluster_locate(channel, error);
    if (settings->topology == TOPOLOGY_SENTINEL)
        return sentinel_locate(channel, error);
    channel->primary = channel_node(channel, settings->seeds, false, error);
    return channel->primary != NULL ? RATION_OK : error->status;
}

static void route(struct channel *channel, struct eval *eval)
{
    if (!eval->asking)
        eval->node = channel->owners != NULL ? channel->owners[eval->slot] : channel->primary;
    eval->stage = eval->node != NULL ? EVAL_ROUTED : EVAL_DONE;
    if (eval->node == NULL) {
        channel->in_doubt = true;
        (void)fail(&eval->error, RATION_UNAVAILABLE, "no node of the Cluster serves slot %u",
                   eval->slot);
    }
}

/* The first eval from this one on that is at this stage with this node, or NULL. */
static struct eval *next_at(struct eval *eval, enum stage stage, const struct node *node)
{
    while (eval != NULL && (eval->stage != stage || eval->node != node))
        eval = eval->next;
    return eval;
}

/* Sends the eval, and all later ones for its node. */
static void send_share(struct channel *channel, struct eval *eval)
{
    static char word[] = "$6\r\nASKING\r\n";
    static const struct eval asking = {.arguments = {word, sizeof word - 1, .count = 1}};
    struct node *node = eval->node;
    ration_error error;
    bool is_ready = node_prepare(channel, node, channel->deadline_us, &error) == RATION_OK;
    for (; eval != NULL; eval = next_at(eval->next, EVAL_ROUTED, node)) {
        if (!is_ready) {
            eval_fail(eval, &error);
            if (channel->owners != NULL)
                reroute(channel, eval);
            continue;
        }
        if (eval->asking)
            eval_write(&asking, &node->connection.queued);
        eval_write(eval, &node->connection.queued);
        eval->stage = EVAL_SENT;
    }
    if (is_ready)
        connection_send(&node->connection);
}

/* ---- Receiving ---- */

/* The text is "MOVED SLOT HOST:PORT" or "ASK SLOT HOST:PORT". No host means the node's own. */
static void follow_redirect(struct channel *channel, struct eval *eval, const char *text)
{
    const char *space = strrchr(text, ' ');
    const char *colon = space != NULL ? strrchr(space, ':') : NULL;
    if (colon == NULL)
        return;
    const char *host = space + 1 < colon ? space + 1 : eval->node->endpoint.host;
    size_t host_len = space + 1 < colon ? (size_t)(colon - host) : strlen(host);
    struct endpoint endpoint;
    if (!endpoint_read(&endpoint, host, host_len, colon + 1))
        return;
    eval->node = channel_node(channel, &endpoint, false, &eval->error);
    if (eval->node == NULL)
        return;
    eval->asking = error_code_is(text, "ASK");
    if (!eval->asking) {
        channel->owners[eval->slot] = eval->node;
        channel->in_doubt = true; /* Slots seldom move alone. */
    }
    (void)fail(&eval->error, RATION_UNAVAILABLE,
               "the nodes of the Cluster disagree on who serves slot %u", eval->slot);
    eval->needs_pause = ++eval->redirects > QUICK_REDIRECTS;
    eval->stage = EVAL_WAITING;
}

/* Returns whether the node has turned out to be no primary, or one that is cut off. */
static bool read_refusal(struct channel *channel, struct eval *eval, const char *text)
{
    eval_refuse(eval, text);
    node_blame(channel, eval->node, &eval->error);
    if (channel->owners != NULL && (error_code_is(text, "MOVED") || error_code_is(text, "ASK")))
        follow_redirect(channel, eval, text);
    channel->in_doubt |= error_code_is(text, "CLUSTERDOWN");
    /* Each of these refuses a script or its first write, so nothing has changed. */
    bool demoted = error_code_is(text, "READONLY") || error_code_is(text, "NOREPLICAS") ||
                   error_code_is(text, "MASTERDOWN");
    if (demoted)
        reroute(channel, eval);
    return demoted;
}

/* Writes the reply to a SCAN as scripts/scan.lua would. False if it is none. */
static bool read_scan(struct eval *eval, const redisReply *reply)
{
    const redisReply *cursor = reply_element(reply, 0, REDIS_REPLY_STRING);
    const redisReply *names = reply_element(reply, 1, REDIS_REPLY_ARRAY);
    if (eval->script != NULL || cursor == NULL || names == NULL)
        return false;
    size_t size = 3 * cursor->len + 1;
    for (size_t i = 0; i < names->elements; i++)
        size += 3 * names->element[i]->len + 1;
    char *text = malloc(size);
    if (text == NULL) {
        eval_fail(eval, &NO_MEMORY);
        return true;
    }
    char *end = eval_escape(text, cursor->str, cursor->len);
    for (size_t i = 0; i < names->elements; i++)
        end = eval_escape(stpcpy(end, ";"), names->element[i]->str, names->element[i]->len);
    eval_answer(eval, text, (size_t)(end - text));
    free(text);
    return true;
}

/* Reads the replies to this eval, and to all later ones for its node. */
static void receive_share(struct channel *channel, struct eval *first)
{
    struct node *node = first->node;
    bool demoted = false;
    for (struct eval *eval = first; eval != NULL; eval = next_at(eval->next, EVAL_SENT, node)) {
        if (eval->asking)
            freeReplyObject(connection_receive(&node->connection));
        redisReply *reply = connection_receive(&node->connection);
        if (reply == NULL)
            break;
        if (reply->type == REDIS_REPLY_STRING)
            eval_answer(eval, reply->str, reply->len);
        else if (reply->type == REDIS_REPLY_ERROR)
            demoted |= read_refusal(channel, eval, reply->str);
        else if (!read_scan(eval, reply))
            fail_nonsense(&node->connection.socket.error, "not a string");
        freeReplyObject(reply);
    }
    ration_error error;
    channel->in_doubt |= node_finish(channel, node, &error) != RATION_OK;
    /* Whatever was sent and is not answered may have run, so it is never sent again. */
    for (struct eval *eval = first; (eval = next_at(eval, EVAL_SENT, node)) != NULL;)
        eval_fail(eval, &error);
    /* Connecting again asks the Sentinels, or the name service, who is primary now. */
    if (demoted)
        connection_close(&node->connection);
}

/* ---- Rounds ---- */

/* Returns whether any eval is still on its way. */
static bool prepare_round(const struct channel *channel, struct eval *evals)
{
    bool needs_pause = false;
    for (const struct eval *eval = evals; eval != NULL; eval = eval->next)
        needs_pause |= eval->stage == EVAL_WAITING && eval->needs_pause;
    bool too_late = needs_pause && !eval_pause(channel->deadline_us);
    bool waiting = false;
    for (struct eval *eval = evals; eval != NULL; eval = eval->next) {
        if (eval->needs_pause && too_late)
            eval->stage = EVAL_DONE;
        /* A lookup must not free the node that it is to ask. */
        if (eval->stage == EVAL_WAITING && eval->asking)
            eval->node->wanted = true;
        waiting |= eval->stage == EVAL_WAITING;
    }
    return waiting;
}

/* What is still waiting after a failure has that failure. */
static ration_status travel(struct channel *channel, struct eval *evals, ration_error *error)
{
    while (prepare_round(channel, evals)) {
        TRY(locate(channel, error));
        for (struct eval *eval = evals; eval != NULL; eval = eval->next)
            if (eval->stage == EVAL_WAITING)
                route(channel, eval);
        for (struct eval *eval = evals; eval != NULL; eval = eval->next)
            if (eval->stage == EVAL_ROUTED)
                send_share(channel, eval);
        for (struct eval *eval = evals; eval != NULL; eval = eval->next)
            if (eval->stage == EVAL_SENT)
                receive_share(channel, eval);
    }
    return RATION_OK;
}

static void run(struct link *link, struct eval *evals, int64_t deadline_us)
{
    ration_error error;
    struct channel *channel = pool_acquire((struct network *)link, deadline_us, &error);
    if (channel != NULL) {
        travel(channel, evals, &error);
        pool_put_back(channel);
    }
    for (struct eval *eval = evals; eval != NULL; eval = eval->next)
        if (eval->stage == EVAL_WAITING)
            eval_fail(eval, &error);
}

ration_status network_mark_primaries(struct link *link, bool slots[CLUSTER_SLOTS],
                                     int64_t deadline_us, ration_error *error)
{
    struct channel *channel = pool_acquire((struct network *)link, deadline_us, error);
    if (channel == NULL)
        return error->status;
    ration_status status = cluster_learn(channel, error);
    for (size_t slot = 0; slot < CLUSTER_SLOTS && status == RATION_OK; slot++) {
        struct node *owner = channel->owners[slot];
        slots[slot] = owner == NULL || !owner->wanted;
        if (owner != NULL)
            owner->wanted = true;
    }
    pool_put_back(channel);
    return status;
}

static void close_link(void *link)
{
    struct network *network = link;
    pool_end(network);
    if (RATION_TLS)
        tls_context_free(network->settings.tls);
    free(network);
}

ration_status network_open(struct url *url, ration_store *store, struct link **link,
                           ration_error *error)
{
    struct network *network = calloc(1, sizeof *network);
    if (network == NULL)
        return fail_no_memory(error);
    *link = &network->link;
    network->link = (struct link){.run = run, .close = close_link};
    struct settings *settings = &network->settings;
    TRY(settings_read(url, settings, error));
    network->link.topology = settings->topology;
    network->clock = &store->clock;

    store->timeout_us = settings->timeout_us;
    int len = snprintf(store->name, sizeof store->name, "%s://%s", url->scheme,
                       SHOWN_ENDPOINT(settings->seeds));
    if (settings->database != 0 && settings->seeds->port != 0)
        snprintf(store->name + len, sizeof store->name - (size_t)len, "/%d",
                 (int)settings->database);
    const char *primary = settings->primary_name != NULL ? settings->primary_name : "";
    const uint64_t so_far[2] = {store->identity, (uint64_t)settings->database};
    store->identity = siphash(so_far, primary, strlen(primary)).word[0];
    return pool_start(network, error);
}
