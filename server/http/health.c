#include "health.h"

#include "reply.h"
#include "server/core/monitor.h"

bool health_alive(struct connection *connection, struct reply *reply)
{
    (void)connection;
    *reply = reply_text(MHD_HTTP_OK, "ok\n");
    return false;
}

struct reply health_answer_ready(struct connection *connection)
{
    ration_status status = monitor_health(connection->loop->service->monitor);
    if (status == RATION_OK)
        return reply_text(MHD_HTTP_OK, "ok\n");
    return reply_error(MHD_HTTP_SERVICE_UNAVAILABLE, ration_status_name(status),
                       "the store is failing; the log says why");
}
