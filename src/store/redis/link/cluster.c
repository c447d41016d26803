/* Learning which node of a Cluster serves which slot. */
#include "store/redis/link/servers.h"

#include <stdlib.h>

/* A range is its first slot, its last, its primary and its replicas. Each node starts with its
 * host, which is missing if it is that of the node that answered, and its port. */
enum { RANGE_FIRST, RANGE_LAST, RANGE_PRIMARY };

/* NULL if there is none. */
static struct node *read_member(struct channel *channel, const struct node *from,
                                const redisReply *range, size_t index)
{
    const redisReply *member = reply_element(range, index, REDIS_REPLY_ARRAY);
    const redisReply *named = reply_element(member, 0, REDIS_REPLY_STRING);
    const redisReply *port = reply_element(member, 1, REDIS_REPLY_INTEGER);
    const char *host = named != NULL && named->len > 0 ? named->str : from->endpoint.host;
    struct endpoint endpoint;
    if (port == NULL || !endpoint_set(&endpoint, host, strlen(host), port->integer))
        return NULL;
    struct node *node = channel_node(channel, &endpoint, false, NULL);
    if (node != NULL)
        node->wanted = true;
    return node;
}

static ration_status read_map(struct channel *channel, const struct node *from,
                              const redisReply *map, struct node **owners, ration_error *error)
{
    if (map->type != REDIS_REPLY_ARRAY || map->elements == 0)
        return fail(error, RATION_UNAVAILABLE, "node %s knows of no slots; is the Cluster set up?",
                    SHOWN_ENDPOINT(&from->endpoint));
    for (size_t i = 0; i < map->elements; i++) {
        const redisReply *range = map->element[i];
        const redisReply *first = reply_element(range, RANGE_FIRST, REDIS_REPLY_INTEGER);
        const redisReply *last = reply_element(range, RANGE_LAST, REDIS_REPLY_INTEGER);
        struct node *owner = read_member(channel, from, range, RANGE_PRIMARY);
        if (owner == NULL || first == NULL || last == NULL || first->integer < 0 ||
            last->integer >= CLUSTER_SLOTS)
            return fail(error, RATION_UNAVAILABLE, "node %s: its slot map makes no sense",
                        SHOWN_ENDPOINT(&from->endpoint));
        for (long long slot = first->integer; slot <= last->integer; slot++)
            owners[slot] = owner;
        /* The replicas can tell who takes over. */
        for (size_t replica = RANGE_PRIMARY + 1; replica < range->elements; replica++)
            read_member(channel, from, range, replica);
    }
    return RATION_OK;
}

static void adopt_map(struct channel *channel, struct node **owners)
{
    free(channel->owners);
    channel->owners = owners;
    channel->in_doubt = false;
    channel_prune(channel);
    struct contacts *contacts = &channel->network->contacts;
    fork_lock();
    contacts->count = 0;
    for (const struct node *node = channel->nodes; node != NULL && contacts->count < MAX_CONTACTS;
         node = node->next)
        contacts->endpoints[contacts->count++] = node->endpoint;
    fork_unlock();
}

static ration_status learn_from(struct channel *channel, struct node *node, ration_error *error)
{
    redisReply *map = node_ask(channel, node, (const char *[]){"CLUSTER", "SLOTS", NULL}, error);
    if (map == NULL)
        return error->status;
    struct node **owners = calloc(CLUSTER_SLOTS, sizeof(struct node *));
    ration_status status =
        owners != NULL ? read_map(channel, node, map, owners, error) : fail_no_memory(error);
    freeReplyObject(map);
    if (status == RATION_OK)
        adopt_map(channel, owners);
    else
        free(owners);
    return status;
}

ration_status cluster_learn(struct channel *channel, ration_error *error)
{
    const struct settings *settings = &channel->network->settings;
    fork_lock();
    struct contacts contacts = channel->network->contacts;
    fork_unlock();
    for (size_t i = 0; i < settings->seed_count; i++)
        channel_node(channel, &settings->seeds[i], false, error);
    for (size_t i = 0; i < contacts.count; i++)
        channel_node(channel, &contacts.endpoints[i], false, error);

    /* Nodes that we are connected to come first, as the likeliest to answer. */
    for (int pass = 0; pass < 2; pass++)
        for (struct node *node = channel->nodes; node != NULL; node = node->next)
            if ((pass > 0 || connection_is_fresh(&node->connection, settings)) &&
                learn_from(channel, node, error) == RATION_OK)
                return RATION_OK;
    return error->status;
}

ration_status cluster_locate(struct channel *channel, ration_error *error)
{
    if (channel->owners != NULL && (!channel->in_doubt || real_time_us() < channel->next_lookup_us))
        return RATION_OK;
    ration_status status = cluster_learn(channel, error);
    channel->next_lookup_us = real_time_us() + LOOKUP_PAUSE_US;
    /* An old map is still right about most slots. */
    return channel->owners != NULL ? RATION_OK : status;
}
