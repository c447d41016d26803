#include "service.h"

#include "failure.h"
#include "monitor.h"
#include "responses.h"

#include <errno.h>
#include <stdlib.h>

ration_status service_open(struct service *service, const char *store_url,
                           const ration_config *config, int64_t max_connections,
                           ration_error *error)
{
    service->connections.limit = max_connections;
    service->waiters.limit = (max_connections + 1) / 2;
    service->max_pending = (size_t)(max_connections - max_connections / 10);
    service->store_threads.limit = 4;
    setenv("UV_THREADPOOL_SIZE", "8", 1);

    if (ration_open(store_url, &(ration_options){.config = config}, &service->store, error) !=
            RATION_OK ||
        ration_tally_open(NULL, 0, &service->tally, error) != RATION_OK)
        return error->status;
    service->prober = monitor_start(service->tally, service->store, false);
    service->surveyor = monitor_start(service->tally, service->store, true);
    service->responses = responses_start(service->store);
    if (service->prober == NULL || service->surveyor == NULL || service->responses == NULL)
        return failure(error, RATION_UNAVAILABLE, "cannot start: %s", strerror(errno));
    return RATION_OK;
}

void service_close(struct service *service)
{
    responses_stop(service->responses);
    monitor_stop(service->surveyor);
    monitor_stop(service->prober);
    ration_tally_close(service->tally);
    ration_close(service->store);
}
