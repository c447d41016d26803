/* A link carries evals to the servers: over connections of our own, or over the caller's. */
#ifndef RATION_LINK_H
#define RATION_LINK_H

#include "store/redis/link/eval.h"

#define CLUSTER_SLOTS 16384
#define DEFAULT_TIMEOUT_US RATION_SECOND

/* The most evals that a link is given at once. */
#define LINK_BATCH 64

enum topology {
    TOPOLOGY_SINGLE, /* one address, which may be a proxy's; or whatever the caller's client has */
    TOPOLOGY_SENTINEL,
    TOPOLOGY_CLUSTER
};

/* The first member of each link's own struct. */
struct link {
    /* Gives each eval a reply or an error, in any order. None runs twice on a server. */
    void (*run)(struct link *link, struct eval *const *evals, size_t count, int64_t deadline_us);
    /* Only in a Cluster: writes one slot of each primary. */
    ration_status (*list_primaries)(struct link *link, uint16_t slots[CLUSTER_SLOTS], size_t *count,
                                    int64_t deadline_us, ration_error *error);
    void (*close)(struct link *link);
    enum topology topology;
};

#endif
