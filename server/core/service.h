/* What all threads of a server share. */
#ifndef SERVER_CORE_SERVICE_H
#define SERVER_CORE_SERVICE_H

#include "capacity.h"
#include "ration.h"

struct service {
    ration_store *store;
    ration_tally *tally;
    struct monitor *prober;
    struct monitor *surveyor;
    struct responses *responses;

    /* Neither waiters nor a slow store can use up the connections: each gets only a share. */
    struct capacity connections;
    struct capacity waiters;
    _Atomic int64_t pending; /* the other groups that the library's queues have */
    size_t max_pending;      /* of both together */
    /* Those of libuv's threads that may wait for the store. The rest are for reports. */
    struct capacity store_threads;

    _Atomic uint64_t connections_refused;
    _Atomic uint64_t overloaded;
    _Atomic bool reload_failed;
};

/* Opens the store and starts the threads. Even if it fails, a zeroed service needs closing. */
ration_status service_open(struct service *service, const char *store_url,
                           const ration_config *config, int64_t max_connections,
                           ration_error *error);
/* No request may be running. */
void service_close(struct service *service);

#endif
