/* Finding the primary through Sentinels. */
#include "store/redis/link/servers.h"

/* The node that a Sentinel names; NULL after a failure. */
static struct node *ask_sentinel(struct channel *channel, const struct endpoint *sentinel,
                                 ration_error *error)
{
    const char *name = channel->network->settings.primary_name;
    const char *words[] = {"SENTINEL", "GET-MASTER-ADDR-BY-NAME", name, NULL};
    struct node *node = channel_node(channel, sentinel, true, error);
    redisReply *reply = node != NULL ? node_ask(channel, node, words, error) : NULL;
    const redisReply *host = reply_element(reply, 0, REDIS_REPLY_STRING);
    const redisReply *port = reply_element(reply, 1, REDIS_REPLY_STRING);
    struct endpoint primary;
    bool found =
        host != NULL && port != NULL && endpoint_read(&primary, host->str, host->len, port->str);
    if (reply != NULL && !found)
        (void)fail(error, RATION_UNAVAILABLE, "Sentinel %s knows no primary named \"%s\"",
                   SHOWN_ENDPOINT(sentinel), SHOWN(name));
    freeReplyObject(reply);
    return found ? channel_node(channel, &primary, false, error) : NULL;
}

static struct node *find_primary(struct channel *channel, ration_error *error)
{
    const struct settings *settings = &channel->network->settings;
    bool named = false;
    for (size_t i = 0; i < settings->seed_count; i++) {
        /* What is wrong with a primary matters more than a later Sentinel's silence. */
        ration_error *report = named ? &(ration_error){0} : error;
        struct node *node = ask_sentinel(channel, &settings->seeds[i], report);
        if (node != NULL &&
            node_prepare(channel, node, channel->deadline_us, report) == RATION_OK) {
            node_finish(channel, node, report);
            node->wanted = true;
            return node;
        }
        named |= node != NULL;
    }
    if (!named && settings->seed_count > 1)
        error_prepend(error, "no Sentinel has named the primary; the last: ");
    channel->lookup_error = *error;
    channel->next_lookup_us = real_time_us() + LOOKUP_PAUSE_US;
    return NULL;
}

ration_status sentinel_locate(struct channel *channel, ration_error *error)
{
    if (channel->primary != NULL &&
        connection_is_fresh(&channel->primary->connection, &channel->network->settings))
        return RATION_OK;
    if (real_time_us() < channel->next_lookup_us) {
        *error = channel->lookup_error;
        return error_mark(error, RATION_UNAVAILABLE);
    }
    channel->primary = find_primary(channel, error);
    channel_prune(channel);
    return channel->primary != NULL ? RATION_OK : error->status;
}
