/* What the files of the link over our own connections share. */
#ifndef RATION_SERVERS_H
#define RATION_SERVERS_H

#include "os/fork.h"
#include "store/redis/link/connection.h"

#include <pthread.h>

/* How soon a channel asks again who serves what, while that does not help. */
#define LOOKUP_PAUSE_US (100 * RATION_MILLISECOND)
#define MAX_OUTAGES 32
#define MAX_CONTACTS 32

/* A server that is down. */
struct outage {
    struct endpoint endpoint;
    int64_t retry_at_us;
    int64_t pause_us; /* after the next timeout */
    ration_error cause;
};

/* Some nodes of a Cluster, from the last map that any channel read. They let a new channel start
 * when the nodes in the URL are gone. */
struct contacts {
    struct endpoint endpoints[MAX_CONTACTS];
    size_t count;
};

/* The link, with all that its threads share. */
struct network {
    struct link link;
    struct settings settings;
    struct clock_source *clock;
    struct fork_watch watch;
    struct contacts contacts; /* under fork_lock() */

    pthread_mutex_t mutex;    /* for the rest */
    struct channel *channels; /* settings.pool_size of them */
    struct waiter *waiters;
    _Atomic size_t outage_count; /* also read without the mutex, to skip it while all is well */
    struct outage outages[MAX_OUTAGES];
};

/* A server, as one channel knows it. */
struct node {
    struct endpoint endpoint;
    bool is_sentinel;
    bool wanted; /* spared by channel_prune() */
    struct connection connection;
    struct node *next;
};

/* What one thread at a time uses to reach the servers: its own connections, and its own idea of who
 * serves what. Routing therefore needs no lock. */
struct channel {
    struct network *network;
    bool taken;
    int cancel_state;     /* of the thread that has taken it */
    int64_t deadline_us;  /* of that thread */
    struct node *nodes;   /* the list changes only under fork_lock() */
    struct node *primary; /* outside a Cluster */
    struct node **owners; /* in a Cluster, by slot; NULL until the first lookup succeeds */
    bool in_doubt;        /* something has failed or moved since the last lookup */
    int64_t next_lookup_us;
    ration_error lookup_error;
};

/* ---- pool.c ---- */

/* pool_end() has to follow even after a failure. */
ration_status pool_start(struct network *network, ration_error *error);
void pool_end(struct network *network);
/* NULL after a failure. */
struct channel *pool_acquire(struct network *network, int64_t deadline_us, ration_error *error);
void pool_put_back(struct channel *channel);

/* ---- breaker.c ---- */

/* Fails if the server is to be left alone. If not, breaker_report() has to follow. */
ration_status breaker_admit(struct network *network, const struct endpoint *endpoint,
                            ration_error *error);
/* `cause` is NULL unless the server is down. */
void breaker_report(struct network *network, const struct endpoint *endpoint,
                    const ration_error *cause);

/* ---- channel.c ---- */

/* Finds the node, or adds it without connecting. NULL after a failure. */
struct node *channel_node(struct channel *channel, const struct endpoint *endpoint,
                          bool is_sentinel, ration_error *error);
/* Frees the nodes that are not wanted, and leaves the others unmarked. */
void channel_prune(struct channel *channel);

/* Leaves the node with a fresh connection, unless the breaker objects. Nothing else is sent. If
 * this succeeds, node_finish() has to follow. */
ration_status node_prepare(struct channel *channel, struct node *node, int64_t deadline_us,
                           ration_error *error);
/* Fails, and closes the connection, if anything on that has failed. */
ration_status node_finish(struct channel *channel, struct node *node, ration_error *error);
/* Both around connection_ask(). It gets half the time left, so that another node can be asked. */
redisReply *node_ask(struct channel *channel, struct node *node, const char **words,
                     ration_error *error);
/* Adds to a message which node it is about, unless the store has only one. */
void node_blame(const struct channel *channel, const struct node *node, ration_error *error);

/* ---- sentinel.c and cluster.c, whose functions may free nodes ---- */

/* Sets channel->primary, which has confirmed its role. Each new connection means asking again. */
ration_status sentinel_locate(struct channel *channel, ration_error *error);
/* Sets channel->owners, or renews them if they are in doubt. */
ration_status cluster_locate(struct channel *channel, ration_error *error);
/* Renews them in any case. */
ration_status cluster_learn(struct channel *channel, ration_error *error);

#endif
