#include "store/redis/link/channel.h"

#include "base/error.h"
#include "os/fork.h"
#include "store/redis/link/eval.h"

#include <stdlib.h>
#include <unistd.h>

ration_status channel_node(struct channel *channel, const struct endpoint *endpoint,
                           bool is_sentinel, struct node **node, ration_error *error)
{
    struct node **place = &channel->nodes;
    while (*place != NULL &&
           (!endpoint_equal(&(*place)->endpoint, endpoint) || (*place)->is_sentinel != is_sentinel))
        place = &(*place)->next;
    if (*place == NULL) {
        struct node *added = malloc(sizeof *added);
        if (added == NULL)
            return fail_no_memory(error);
        *added = (struct node){
            .endpoint = *endpoint, .is_sentinel = is_sentinel, .connection = CONNECTION_CLOSED};
        fork_lock();
        *place = added;
        fork_unlock();
    }
    *node = *place;
    return RATION_OK;
}

void channel_prune(struct channel *channel)
{
    for (struct node **place = &channel->nodes; *place != NULL;) {
        struct node *node = *place;
        if (node->wanted) {
            node->wanted = false;
            place = &node->next;
            continue;
        }
        connection_close(&node->connection);
        fork_lock();
        *place = node->next;
        fork_unlock();
        free(node);
    }
}

void channel_end(struct channel *channel)
{
    channel_prune(channel);
    free(channel->owners);
}

void channel_disown(struct channel *channel)
{
    for (struct node *node = channel->nodes; node != NULL; node = node->next) {
        if (node->connection.socket.fd >= 0)
            close(node->connection.socket.fd);
        node->connection.socket.fd = -1;
    }
}

void node_blame(const struct channel *channel, const struct node *node, ration_error *error)
{
    if (channel->settings->topology != TOPOLOGY_SINGLE)
        error_prepend(error, "%s %s: ", node->is_sentinel ? "Sentinel" : "node",
                      SHOWN_ENDPOINT(&node->endpoint));
}

static void drop(struct channel *channel, struct node *node, bool down, ration_error *error)
{
    connection_close(&node->connection);
    node_blame(channel, node, error);
    if (down)
        breaker_trip(channel->breaker, &node->endpoint, error);
    else
        breaker_reset(channel->breaker, &node->endpoint);
}

ration_status node_prepare(struct channel *channel, struct node *node, int64_t deadline_us,
                           ration_error *error)
{
    if (real_time_us() >= deadline_us)
        return fail(error, RATION_TIMEOUT, "the timeout passed before anything was sent");
    TRY(breaker_admit(channel->breaker, &node->endpoint, error));
    if (connection_is_fresh(&node->connection, channel->settings))
        return RATION_OK;
    connection_close(&node->connection);
    ration_status status = connection_open(&node->connection, channel->settings, &node->endpoint,
                                           node->is_sentinel, deadline_us, error);
    if (status != RATION_OK)
        drop(channel, node, true, error);
    return status;
}

void node_succeed(struct channel *channel, const struct node *node)
{
    breaker_reset(channel->breaker, &node->endpoint);
}

void node_fail(struct channel *channel, struct node *node, ration_error *error)
{
    /* One broken connection says little of the server: the next caller's attempt will tell. */
    drop(channel, node, error->status == RATION_TIMEOUT, error);
}

ration_status node_ask(struct channel *channel, struct node *node, const char **words,
                       int64_t deadline_us, redisReply **reply, ration_error *error)
{
    deadline_us = (real_time_us() + deadline_us) / 2;
    TRY(node_prepare(channel, node, deadline_us, error));
    ration_status status = connection_ask(&node->connection, words, deadline_us, reply, error);
    if (status == RATION_OK)
        node_succeed(channel, node);
    else
        node_fail(channel, node, error);
    return status;
}
