/* What one thread at a time uses to reach the servers: its own connections, and its own idea of who
 * serves what. Routing therefore needs no lock. Only the breaker and contacts are shared. */
#ifndef RATION_CHANNEL_H
#define RATION_CHANNEL_H

#include "store/redis/link/breaker.h"
#include "store/redis/link/connection.h"

/* How soon a channel asks again who serves what, while that does not help. */
#define LOOKUP_PAUSE_US (100 * RATION_MILLISECOND)

struct node {
    struct endpoint endpoint;
    bool is_sentinel;
    bool wanted; /* spared by channel_prune() */
    struct connection connection;
    struct node *next;
};

#define MAX_CONTACTS 32

/* Some nodes of a Cluster, from the last map that any channel read. They let a new channel start
 * when the nodes in the URL are gone. Read and written under fork_lock(). */
struct contacts {
    struct endpoint endpoints[MAX_CONTACTS];
    size_t count;
};

struct channel {
    const struct settings *settings;
    struct breaker *breaker;
    struct contacts *contacts;
    struct node *nodes;   /* the list changes only under fork_lock() */
    struct node *primary; /* outside a Cluster */
    struct node **owners; /* in a Cluster, by slot; NULL until the first lookup succeeds */
    bool in_doubt;        /* something has failed or moved since the last lookup */
    int64_t next_lookup_us;
    ration_error lookup_error;
};

/* Finds the node, or adds it without connecting. */
ration_status channel_node(struct channel *channel, const struct endpoint *endpoint,
                           bool is_sentinel, struct node **node, ration_error *error);
/* Frees the nodes that are not wanted, and leaves the others unmarked. */
void channel_prune(struct channel *channel);
void channel_end(struct channel *channel);

/* In a forked child: closes the descriptors and touches nothing else, which may be half changed. */
void channel_disown(struct channel *channel);

/* Leaves the node with a fresh connection, unless the breaker objects. Nothing else is sent. If
 * this succeeds, node_succeed() or node_fail() must follow. */
ration_status node_prepare(struct channel *channel, struct node *node, int64_t deadline_us,
                           ration_error *error);
void node_succeed(struct channel *channel, const struct node *node);
/* Closes the connection, and names the node in the error. */
void node_fail(struct channel *channel, struct node *node, ration_error *error);

/* All of that around one command. It gets half the time left, so that another node can be asked. */
ration_status node_ask(struct channel *channel, struct node *node, const char **words,
                       int64_t deadline_us, redisReply **reply, ration_error *error);

/* Adds to a message which node it is about, unless the store has only one. */
void node_blame(const struct channel *channel, const struct node *node, ration_error *error);

#endif
