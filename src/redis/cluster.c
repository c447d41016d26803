#include "redis/cluster.h"

#include "error.h"
#include "redis/exchange.h"
#include "redis/names.h"

#include <stdlib.h>

bool cluster_read_redirect(const char *text, const struct endpoint *from, struct endpoint *to)
{
    const char *space = strrchr(text, ' ');
    const char *colon = space != NULL ? strrchr(space, ':') : NULL;
    if (colon == NULL)
        return false;
    const char *host = space + 1;
    return host == colon ? endpoint_read(to, from->host, strlen(from->host), colon + 1)
                         : endpoint_read(to, host, (size_t)(colon - host), colon + 1);
}

/* A range is its first slot, its last, and its primary's host and port. */
static ration_status read_range(struct session *session, const struct node *from,
                                const redisReply *range, struct node **owners, ration_error *error)
{
    const redisReply *first = reply_element(range, 0, REDIS_REPLY_INTEGER);
    const redisReply *last = reply_element(range, 1, REDIS_REPLY_INTEGER);
    const redisReply *primary = reply_element(range, 2, REDIS_REPLY_ARRAY);
    const redisReply *named = reply_element(primary, 0, REDIS_REPLY_STRING);
    const redisReply *port = reply_element(primary, 1, REDIS_REPLY_INTEGER);
    const char *host = named != NULL && named->len > 0 ? named->str : from->endpoint.host;
    struct endpoint endpoint;
    if (first == NULL || last == NULL || port == NULL || first->integer < 0 ||
        last->integer >= CLUSTER_SLOTS ||
        !endpoint_set(&endpoint, host, strlen(host), port->integer))
        return fail(error, RATION_UNAVAILABLE, "node %s: its slot map makes no sense",
                    SHOWN_ENDPOINT(&from->endpoint));
    struct node *owner;
    TRY(session_node(session, &endpoint, false, &owner, error));
    for (long long slot = first->integer; slot <= last->integer; slot++)
        owners[slot] = owner;
    return RATION_OK;
}

static ration_status ask_for_owners(struct session *session, struct node *node, int64_t deadline_us,
                                    struct node **owners, ration_error *error)
{
    redisReply *reply;
    TRY(node_ask(session, node, (const char *[]){"CLUSTER", "SLOTS", NULL}, deadline_us, &reply,
                 error));
    ration_status status = RATION_OK;
    if (reply->type != REDIS_REPLY_ARRAY || reply->elements == 0)
        status =
            fail(error, RATION_UNAVAILABLE, "node %s knows of no slots; is the Cluster set up?",
                 SHOWN_ENDPOINT(&node->endpoint));
    for (size_t i = 0; status == RATION_OK && i < reply->elements; i++)
        status = read_range(session, node, reply->element[i], owners, error);
    freeReplyObject(reply);
    return status;
}

static ration_status learn_from(struct session *session, struct node *node, int64_t deadline_us,
                                ration_error *error)
{
    struct node **owners = calloc(CLUSTER_SLOTS, sizeof(struct node *));
    if (owners == NULL)
        return fail_no_memory(error);
    ration_status status = ask_for_owners(session, node, deadline_us, owners, error);
    if (status != RATION_OK) {
        free(owners);
        return status;
    }
    free(session->owners);
    session->owners = owners;
    session->in_doubt = false;
    for (size_t slot = 0; slot < CLUSTER_SLOTS; slot++)
        if (owners[slot] != NULL)
            owners[slot]->wanted = true;
    session_prune(session);
    return RATION_OK;
}

/* Nodes that we are connected to come first, as the likeliest to answer. */
static ration_status ask_each(struct session *session, int64_t deadline_us, ration_error *error)
{
    struct node *node;
    for (size_t i = 0; i < session->settings->seed_count; i++)
        TRY(session_node(session, &session->settings->seeds[i], false, &node, error));
    for (node = session->nodes; node != NULL; node = node->next)
        if (connection_is_fresh(&node->connection, session->settings) &&
            learn_from(session, node, deadline_us, error) == RATION_OK)
            return RATION_OK;
    for (node = session->nodes; node != NULL; node = node->next)
        if (learn_from(session, node, deadline_us, error) == RATION_OK)
            return RATION_OK;
    return error->status;
}

ration_status cluster_locate(struct session *session, int64_t deadline_us, ration_error *error)
{
    if (session->owners != NULL && (!session->in_doubt || real_time_us() < session->next_lookup_us))
        return RATION_OK;
    ration_status status = ask_each(session, deadline_us, error);
    session->next_lookup_us = real_time_us() + LOOKUP_PAUSE_US;
    /* An old map is still right about most slots. */
    return session->owners != NULL ? RATION_OK : status;
}
