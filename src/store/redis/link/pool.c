/* A bounded pool of channels. Threads that find none free wait in the order they came. */
#include "store/redis/link/servers.h"

#include <stdlib.h>
#include <unistd.h>

/* On the stack of the thread that waits. A channel is handed straight to it, still taken: if it
 * were set free, a thread in a tight loop would have it back before the waiter woke. */
struct waiter {
    pthread_cond_t handed;
    struct channel *channel;
    struct waiter *next;
};

static void start_afresh_in_child(void *owner)
{
    struct network *network = owner;
    for (int64_t i = 0; i < network->settings.pool_size; i++) {
        struct channel *channel = &network->channels[i];
        for (struct node *node = channel->nodes; node != NULL; node = node->next) {
            if (node->connection.socket.fd >= 0)
                close(node->connection.socket.fd);
            node->connection.socket.fd = -1;
        }
        /* Its thread did not come along, and may have left it in any state: its memory is lost. */
        if (channel->taken)
            *channel = (struct channel){0};
    }
    network->waiters = NULL;
    network->outage_count = 0;
    pthread_mutex_init(&network->mutex, NULL);
}

ration_status pool_start(struct network *network, ration_error *error)
{
    pthread_mutex_init(&network->mutex, NULL);
    network->channels = calloc((size_t)network->settings.pool_size, sizeof *network->channels);
    bool started = network->channels != NULL &&
                   fork_watch_start(&network->watch, start_afresh_in_child, network);
    return started ? RATION_OK : fail_no_memory(error);
}

void pool_end(struct network *network)
{
    fork_watch_stop(&network->watch);
    for (int64_t i = 0; network->channels != NULL && i < network->settings.pool_size; i++) {
        while (network->channels[i].nodes != NULL)
            channel_prune(&network->channels[i]);
        free(network->channels[i].owners);
    }
    free(network->channels);
}

static struct waiter **place_of(struct network *network, const struct waiter *waiter)
{
    struct waiter **place = &network->waiters;
    while (*place != waiter)
        place = &(*place)->next;
    return place;
}

/* The first that is free, so that a quiet process keeps to few connections. */
static struct channel *take_channel(struct network *network, int64_t deadline_us)
{
    for (int64_t i = 0; i < network->settings.pool_size; i++) {
        if (!network->channels[i].taken) {
            network->channels[i].taken = true;
            return &network->channels[i];
        }
    }
    struct waiter waiter = {0};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&waiter.handed, &attributes);
    pthread_condattr_destroy(&attributes);

    *place_of(network, NULL) = &waiter;
    struct timespec until = timespec_of(deadline_us);
    while (waiter.channel == NULL &&
           pthread_cond_timedwait(&waiter.handed, &network->mutex, &until) == 0)
        continue;
    *place_of(network, &waiter) = waiter.next;
    pthread_cond_destroy(&waiter.handed);
    return waiter.channel;
}

struct channel *pool_acquire(struct network *network, int64_t deadline_us, ration_error *error)
{
    /* A thread that was cancelled in a read would keep its channel for ever. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&network->mutex);
    struct channel *channel = take_channel(network, deadline_us);
    pthread_mutex_unlock(&network->mutex);
    if (channel == NULL) {
        pthread_setcancelstate(cancel_state, NULL);
        (void)fail(error, RATION_TIMEOUT,
                   "all %d connections stayed busy until the timeout; the server is slow, or "
                   "pool= is too small",
                   (int)network->settings.pool_size);
        return NULL;
    }
    channel->network = network;
    channel->cancel_state = cancel_state;
    channel->deadline_us = deadline_us;
    return channel;
}

void pool_put_back(struct channel *channel)
{
    struct network *network = channel->network;
    int cancel_state = channel->cancel_state;
    pthread_mutex_lock(&network->mutex);
    struct waiter *waiter = network->waiters;
    while (waiter != NULL && waiter->channel != NULL)
        waiter = waiter->next;
    channel->taken = waiter != NULL;
    if (waiter != NULL) {
        waiter->channel = channel;
        pthread_cond_signal(&waiter->handed);
    }
    pthread_mutex_unlock(&network->mutex);
    pthread_setcancelstate(cancel_state, NULL);
}
