/* What all threads of a server share. */
#ifndef SERVER_CORE_SERVICE_H
#define SERVER_CORE_SERVICE_H

#include "capacity.h"
#include "ration.h"

/* How long a task may queue for the store before it fails without having been sent. */
#define MAX_QUEUE_US (5 * RATION_SECOND)

struct service {
    ration_store *store;
    bool is_local;
    struct pool *key_pool;   /* for operations on keys */
    struct pool *store_pool; /* for those on the whole store, so that they delay no take */
    struct monitor *monitor;
    struct top *top;

    /* Neither waiters nor a slow store can use up the connections: each gets only a share. */
    struct capacity connections;
    struct capacity waiters;
    struct capacity pending; /* tasks that the store could not answer at once */
    /* The threads of `key_pool` that may wait for a lock whose holder could be stopped. */
    struct capacity lock_waiters;
    /* How long such a wait lasted when it last timed out: the store's timeout, as observed. */
    _Atomic int64_t lock_timeout_us;

    _Atomic uint64_t connections_refused;
    _Atomic uint64_t overloaded;
    _Atomic bool reload_failed;
};

/* Opens the store and starts the threads. Even if it fails, a zeroed service needs closing. */
ration_status service_open(struct service *service, const char *store_url, int64_t max_connections,
                           ration_error *error);
/* No task may be running. */
void service_close(struct service *service);

#endif
