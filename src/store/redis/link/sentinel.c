#include "store/redis/link/sentinel.h"

#include "base/error.h"
#include "store/redis/link/eval.h"

static ration_status ask_for_primary(struct channel *channel, const struct endpoint *sentinel,
                                     int64_t deadline_us, struct endpoint *primary,
                                     ration_error *error)
{
    const char *name = channel->settings->primary_name;
    const char *words[] = {"SENTINEL", "GET-MASTER-ADDR-BY-NAME", name, NULL};
    struct node *node;
    redisReply *reply;
    TRY(channel_node(channel, sentinel, true, &node, error));
    TRY(node_ask(channel, node, words, deadline_us, &reply, error));
    const redisReply *host = reply_element(reply, 0, REDIS_REPLY_STRING);
    const redisReply *port = reply_element(reply, 1, REDIS_REPLY_STRING);
    bool found =
        host != NULL && port != NULL && endpoint_read(primary, host->str, host->len, port->str);
    freeReplyObject(reply);
    if (found)
        return RATION_OK;
    return fail(error, RATION_UNAVAILABLE, "Sentinel %s knows no primary named \"%s\"",
                SHOWN_ENDPOINT(sentinel), SHOWN(name));
}

static ration_status reach_primary(struct channel *channel, const struct endpoint *endpoint,
                                   int64_t deadline_us, ration_error *error)
{
    struct node *node;
    TRY(channel_node(channel, endpoint, false, &node, error));
    TRY(node_prepare(channel, node, deadline_us, error));
    node_succeed(channel, node);
    channel->primary = node;
    node->wanted = true;
    return RATION_OK;
}

static ration_status ask_each(struct channel *channel, int64_t deadline_us, ration_error *error)
{
    const struct settings *settings = channel->settings;
    bool named = false;
    for (size_t i = 0; i < settings->seed_count; i++) {
        /* What is wrong with a primary matters more than a later Sentinel's silence. */
        ration_error unreported;
        struct endpoint primary;
        if (ask_for_primary(channel, &settings->seeds[i], deadline_us, &primary,
                            named ? &unreported : error) != RATION_OK)
            continue;
        if (reach_primary(channel, &primary, deadline_us, named ? &unreported : error) == RATION_OK)
            return RATION_OK;
        named = true;
    }
    if (!named && settings->seed_count > 1)
        error_prepend(error, "no Sentinel has named the primary; the last: ");
    return error->status;
}

ration_status sentinel_locate(struct channel *channel, int64_t deadline_us, ration_error *error)
{
    if (channel->primary != NULL &&
        connection_is_fresh(&channel->primary->connection, channel->settings))
        return RATION_OK;
    channel->primary = NULL;
    if (real_time_us() < channel->next_lookup_us) {
        *error = channel->lookup_error;
        return error_mark(error, RATION_UNAVAILABLE);
    }
    ration_status status = ask_each(channel, deadline_us, error);
    channel_prune(channel);
    if (status != RATION_OK) {
        channel->lookup_error = *error;
        channel->next_lookup_us = real_time_us() + LOOKUP_PAUSE_US;
    }
    return status;
}
