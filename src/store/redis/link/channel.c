#include "store/redis/link/channel.h"

#include "base/error.h"
#include "os/fork.h"
#include "store/redis/link/eval.h"

#include <stdlib.h>
#include <unistd.h>

ration_status session_node(struct session *session, const struct endpoint *endpoint,
                           bool is_sentinel, struct node **node, ration_error *error)
{
    struct node **place = &session->nodes;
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

void session_prune(struct session *session)
{
    for (struct node **place = &session->nodes; *place != NULL;) {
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

void session_end(struct session *session)
{
    session_prune(session);
    free(session->owners);
}

void session_disown(struct session *session)
{
    for (struct node *node = session->nodes; node != NULL; node = node->next) {
        if (node->connection.socket.fd >= 0)
            close(node->connection.socket.fd);
        node->connection.socket.fd = -1;
    }
}

void node_blame(const struct session *session, const struct node *node, ration_error *error)
{
    if (session->settings->topology != TOPOLOGY_SINGLE)
        error_prepend(error, "%s %s: ", node->is_sentinel ? "Sentinel" : "node",
                      SHOWN_ENDPOINT(&node->endpoint));
}

static void drop(struct session *session, struct node *node, bool down, ration_error *error)
{
    connection_close(&node->connection);
    node_blame(session, node, error);
    if (down)
        breaker_trip(session->breaker, &node->endpoint, error);
    else
        breaker_reset(session->breaker, &node->endpoint);
}

ration_status node_prepare(struct session *session, struct node *node, int64_t deadline_us,
                           ration_error *error)
{
    if (real_time_us() >= deadline_us)
        return fail(error, RATION_TIMEOUT, "the timeout passed before anything was sent");
    TRY(breaker_admit(session->breaker, &node->endpoint, error));
    if (connection_is_fresh(&node->connection, session->settings))
        return RATION_OK;
    connection_close(&node->connection);
    ration_status status = connection_open(&node->connection, session->settings, &node->endpoint,
                                           node->is_sentinel, deadline_us, error);
    if (status != RATION_OK)
        drop(session, node, true, error);
    return status;
}

void node_succeed(struct session *session, const struct node *node)
{
    breaker_reset(session->breaker, &node->endpoint);
}

void node_fail(struct session *session, struct node *node, ration_error *error)
{
    /* One broken connection says little of the server: the next caller's attempt will tell. */
    drop(session, node, error->status == RATION_TIMEOUT, error);
}

ration_status node_ask(struct session *session, struct node *node, const char **words,
                       int64_t deadline_us, redisReply **reply, ration_error *error)
{
    deadline_us = (real_time_us() + deadline_us) / 2;
    TRY(node_prepare(session, node, deadline_us, error));
    ration_status status = connection_ask(&node->connection, words, deadline_us, reply, error);
    if (status == RATION_OK)
        node_succeed(session, node);
    else
        node_fail(session, node, error);
    return status;
}
