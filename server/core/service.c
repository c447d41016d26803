#include "service.h"

#include "call.h"
#include "failure.h"
#include "monitor.h"
#include "pool.h"
#include "top.h"

#include <errno.h>

#define KEY_THREADS POOL_MAX_THREADS
#define STORE_THREADS 2

ration_status service_open(struct service *service, const char *store_url, int64_t max_connections,
                           ration_error *error)
{
    service->connections.limit = max_connections;
    service->waiters.limit = (max_connections + 1) / 2;
    service->pending.limit = max_connections - max_connections / 10;
    service->lock_waiters.limit = KEY_THREADS / 2;
    service->lock_timeout_us = MAX_QUEUE_US;

    if (ration_open(store_url, NULL, &service->store, error) != RATION_OK)
        return error->status;
    service->is_local = store_is_local(service->store);
    service->key_pool = pool_start(service->store, KEY_THREADS);
    service->store_pool = pool_start(service->store, STORE_THREADS);
    service->monitor = monitor_start(service->store);
    service->top = top_make();
    if (service->key_pool == NULL || service->store_pool == NULL || service->monitor == NULL ||
        service->top == NULL)
        return failure(error, RATION_UNAVAILABLE, "cannot start: %s", strerror(errno));
    return RATION_OK;
}

void service_close(struct service *service)
{
    top_free(service->top);
    monitor_stop(service->monitor);
    pool_stop(service->store_pool);
    pool_stop(service->key_pool);
    ration_close(service->store);
}
