/* A link carries evals to the servers: over connections of our own, or over the caller's. */
#ifndef RATION_LINK_H
#define RATION_LINK_H

#include "store/openers.h"
#include "store/redis/link/eval.h"

#define DEFAULT_TIMEOUT_US RATION_SECOND

enum topology {
    TOPOLOGY_SINGLE, /* one address, which may be a proxy's; or whatever the caller's client has */
    TOPOLOGY_SENTINEL,
    TOPOLOGY_CLUSTER
};

/* The first member of each link's own struct. */
struct link {
    /* Gives each eval of the list a reply or an error, in any order. None runs twice on a server.
     */
    void (*run)(struct link *link, struct eval *evals, int64_t deadline_us);
    void (*close)(void *link);
    enum topology topology;
};

/* Both give the store its name and its timeout. `*link` is to be closed even after a failure,
 * unless it is NULL. Nothing connects until the first eval. */
ration_status network_open(struct url *url, ration_store *store, struct link **link,
                           ration_error *error);
ration_status borrowed_open(ration_redis_send *send, void *connection, ration_store *store,
                            struct link **link, ration_error *error);

/* For the link to a Cluster: marks one slot of each primary, by a fresh map. */
ration_status network_mark_primaries(struct link *link, bool slots[CLUSTER_SLOTS],
                                     int64_t deadline_us, ration_error *error);

#endif
