#include "store/redis/link/cluster.h"

#include "base/error.h"
#include "os/fork.h"
#include "store/redis/link/eval.h"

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

/* A range is its first slot, its last, its primary and its replicas. Each node starts with its
 * host, which is missing if it is that of the node that answered, and its port. */
enum { RANGE_FIRST, RANGE_LAST, RANGE_PRIMARY };

static bool read_member(const redisReply *range, size_t index, const struct node *from,
                        struct endpoint *endpoint)
{
    const redisReply *member = reply_element(range, index, REDIS_REPLY_ARRAY);
    const redisReply *named = reply_element(member, 0, REDIS_REPLY_STRING);
    const redisReply *port = reply_element(member, 1, REDIS_REPLY_INTEGER);
    const char *host = named != NULL && named->len > 0 ? named->str : from->endpoint.host;
    return port != NULL && endpoint_set(endpoint, host, strlen(host), port->integer);
}

static void add_contact(struct contacts *contacts, const struct endpoint *endpoint)
{
    for (size_t i = 0; i < contacts->count; i++)
        if (endpoint_equal(&contacts->endpoints[i], endpoint))
            return;
    contacts->endpoints[contacts->count++] = *endpoint;
}

static void share_contacts(struct channel *channel, const struct node *from, const redisReply *map)
{
    struct contacts found = {.count = 0};
    struct endpoint endpoint;
    for (size_t i = 0; i < map->elements; i++)
        for (size_t member = RANGE_PRIMARY;
             found.count < MAX_CONTACTS && read_member(map->element[i], member, from, &endpoint);
             member++)
            add_contact(&found, &endpoint);
    fork_lock();
    *channel->contacts = found;
    fork_unlock();
}

static ration_status read_range(struct channel *channel, const struct node *from,
                                const redisReply *range, struct node **owners, ration_error *error)
{
    const redisReply *first = reply_element(range, RANGE_FIRST, REDIS_REPLY_INTEGER);
    const redisReply *last = reply_element(range, RANGE_LAST, REDIS_REPLY_INTEGER);
    struct endpoint endpoint;
    if (first == NULL || last == NULL || first->integer < 0 || last->integer >= CLUSTER_SLOTS ||
        !read_member(range, RANGE_PRIMARY, from, &endpoint))
        return fail(error, RATION_UNAVAILABLE, "node %s: its slot map makes no sense",
                    SHOWN_ENDPOINT(&from->endpoint));
    struct node *owner;
    TRY(channel_node(channel, &endpoint, false, &owner, error));
    for (long long slot = first->integer; slot <= last->integer; slot++)
        owners[slot] = owner;
    return RATION_OK;
}

static ration_status ask_for_owners(struct channel *channel, struct node *node, int64_t deadline_us,
                                    struct node **owners, ration_error *error)
{
    redisReply *reply;
    TRY(node_ask(channel, node, (const char *[]){"CLUSTER", "SLOTS", NULL}, deadline_us, &reply,
                 error));
    ration_status status = RATION_OK;
    if (reply->type != REDIS_REPLY_ARRAY || reply->elements == 0)
        status =
            fail(error, RATION_UNAVAILABLE, "node %s knows of no slots; is the Cluster set up?",
                 SHOWN_ENDPOINT(&node->endpoint));
    for (size_t i = 0; status == RATION_OK && i < reply->elements; i++)
        status = read_range(channel, node, reply->element[i], owners, error);
    if (status == RATION_OK)
        share_contacts(channel, node, reply);
    freeReplyObject(reply);
    return status;
}

static ration_status learn_from(struct channel *channel, struct node *node, int64_t deadline_us,
                                ration_error *error)
{
    struct node **owners = calloc(CLUSTER_SLOTS, sizeof(struct node *));
    if (owners == NULL)
        return fail_no_memory(error);
    ration_status status = ask_for_owners(channel, node, deadline_us, owners, error);
    if (status != RATION_OK) {
        free(owners);
        return status;
    }
    free(channel->owners);
    channel->owners = owners;
    channel->in_doubt = false;
    for (size_t slot = 0; slot < CLUSTER_SLOTS; slot++)
        if (owners[slot] != NULL)
            owners[slot]->wanted = true;
    channel_prune(channel);
    return RATION_OK;
}

static ration_status add_candidates(struct channel *channel, ration_error *error)
{
    fork_lock();
    struct contacts contacts = *channel->contacts;
    fork_unlock();
    struct node *node;
    for (size_t i = 0; i < channel->settings->seed_count; i++)
        TRY(channel_node(channel, &channel->settings->seeds[i], false, &node, error));
    for (size_t i = 0; i < contacts.count; i++)
        TRY(channel_node(channel, &contacts.endpoints[i], false, &node, error));
    return RATION_OK;
}

/* Nodes that we are connected to come first, as the likeliest to answer. */
static ration_status ask_each(struct channel *channel, int64_t deadline_us, ration_error *error)
{
    TRY(add_candidates(channel, error));
    for (struct node *node = channel->nodes; node != NULL; node = node->next)
        if (connection_is_fresh(&node->connection, channel->settings) &&
            learn_from(channel, node, deadline_us, error) == RATION_OK)
            return RATION_OK;
    for (struct node *node = channel->nodes; node != NULL; node = node->next)
        if (learn_from(channel, node, deadline_us, error) == RATION_OK)
            return RATION_OK;
    return error->status;
}

ration_status cluster_locate(struct channel *channel, int64_t deadline_us, ration_error *error)
{
    if (channel->owners != NULL && (!channel->in_doubt || real_time_us() < channel->next_lookup_us))
        return RATION_OK;
    ration_status status = ask_each(channel, deadline_us, error);
    channel->next_lookup_us = real_time_us() + LOOKUP_PAUSE_US;
    /* An old map is still right about most slots. */
    return channel->owners != NULL ? RATION_OK : status;
}

ration_status cluster_list_primaries(struct channel *channel, uint16_t slots[CLUSTER_SLOTS],
                                     size_t *count, int64_t deadline_us, ration_error *error)
{
    TRY(ask_each(channel, deadline_us, error));
    *count = 0;
    for (uint16_t slot = 0; slot < CLUSTER_SLOTS; slot++) {
        size_t known = 0;
        while (known < *count && channel->owners[slots[known]] != channel->owners[slot])
            known++;
        if (known == *count)
            slots[(*count)++] = slot;
    }
    return RATION_OK;
}
