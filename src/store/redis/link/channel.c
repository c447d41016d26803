/* A channel's nodes, and each exchange with one of them. */
#include "store/redis/link/servers.h"

#include <stdlib.h>

struct node *channel_node(struct channel *channel, const struct endpoint *endpoint,
                          bool is_sentinel, ration_error *error)
{
    struct node **place = &channel->nodes;
    for (; *place != NULL; place = &(*place)->next)
        if (endpoint_equal(&(*place)->endpoint, endpoint) && (*place)->is_sentinel == is_sentinel)
            return *place;
    struct node *added = malloc(sizeof *added);
    if (added == NULL) {
        (void)fail_no_memory(error);
        return NULL;
    }
    *added = (struct node){*endpoint, is_sentinel, .connection.socket.fd = -1};
    fork_lock();
    *place = added;
    fork_unlock();
    return added;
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

void node_blame(const struct channel *channel, const struct node *node, ration_error *error)
{
    if (channel->network->link.topology != TOPOLOGY_SINGLE)
        error_prepend(error, "%s %s: ", node->is_sentinel ? "Sentinel" : "node",
                      SHOWN_ENDPOINT(&node->endpoint));
}

static ration_status report(struct channel *channel, struct node *node, bool is_down,
                            ration_error *error)
{
    ration_status status = node->connection.socket.error.status;
    if (status != RATION_OK) {
        *error = node->connection.socket.error;
        node_blame(channel, node, error);
        connection_close(&node->connection);
        node->connection.socket.error.status = RATION_OK;
    }
    breaker_report(channel->network, &node->endpoint, is_down ? error : NULL);
    return status;
}

ration_status node_prepare(struct channel *channel, struct node *node, int64_t deadline_us,
                           ration_error *error)
{
    const struct settings *settings = &channel->network->settings;
    struct connection *connection = &node->connection;
    int64_t now_us = real_time_us();
    if (now_us >= deadline_us)
        return fail(error, RATION_TIMEOUT, "the timeout passed before anything was sent");
    TRY(breaker_admit(channel->network, &node->endpoint, error));
    if (!connection_is_fresh(connection, settings)) {
        connection_close(connection);
        connection->socket.deadline_us = least(deadline_us, now_us + settings->connect_timeout_us);
        if (connection_open(connection, settings, &node->endpoint, node->is_sentinel) != RATION_OK)
            return report(channel, node, true, error);
    }
    connection->socket.deadline_us = deadline_us;
    return RATION_OK;
}

ration_status node_finish(struct channel *channel, struct node *node, ration_error *error)
{
    /* One broken connection says little of the server: the next caller's attempt will tell. */
    return report(channel, node, node->connection.socket.error.status == RATION_TIMEOUT, error);
}

redisReply *node_ask(struct channel *channel, struct node *node, const char **words,
                     ration_error *error)
{
    int64_t halfway_us = (real_time_us() + channel->deadline_us) / 2;
    if (node_prepare(channel, node, halfway_us, error) != RATION_OK)
        return NULL;
    redisReply *reply = connection_ask(&node->connection, words);
    node_finish(channel, node, error);
    return reply;
}
