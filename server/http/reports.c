#include "reports.h"

#include "reply.h"
#include "server/core/monitor.h"
#include "server/core/responses.h"

#include <inttypes.h>
#include <stdio.h>

bool reports_alive(struct exchange *exchange, struct reply *reply)
{
    (void)exchange;
    *reply = reply_text(HTTP_STATUS_OK, "ok\n");
    return false;
}

struct reply reports_ready(struct exchange *exchange)
{
    monitor_await(exchange->service->prober);
    ration_status status = ration_tally_health(exchange->service->tally);
    if (status == RATION_OK)
        return reply_text(HTTP_STATUS_OK, "ok\n");
    return reply_error(HTTP_STATUS_SERVICE_UNAVAILABLE, ration_status_name(status),
                       "the store is failing; the log says why");
}

static void add_own_metrics(struct bytes *out, const struct service *service)
{
    struct response_counts responses = responses_count(service->responses);
    const struct {
        const char *name;
        const char *help;
        uint64_t value;
    } metrics[] = {
        {"connections", "Open connections.", (uint64_t)service->connections.used},
        {"connections_limit", "Connections that may be open.",
         (uint64_t)service->connections.limit},
        {"connections_refused_total", "Connections turned away at max_connections.",
         service->connections_refused},
        {"waiters", "Takes in progress that may wait for their turn.",
         (uint64_t)service->waiters.used},
        {"pending", "Other requests that the store could not answer at once.",
         (uint64_t)(service->pending + service->store_threads.used)},
        {"overloaded_total", "Requests that were never sent to the store, since it is behind.",
         service->overloaded},
        {"reload_failed", "1 if the latest reload was rejected and older policies are in force.",
         service->reload_failed},
        {"access_log_up", "0 while policies need the access log and it cannot be read.",
         responses.log_is_readable},
        {"responses_read_total", "Requests whose response was found in the access log.",
         responses.read},
        {"responses_missed_total", "Requests that were forgotten before their response was found.",
         responses.missed},
    };
    for (size_t i = 0; i < sizeof metrics / sizeof *metrics; i++) {
        const char *name = metrics[i].name;
        char text[512];
        snprintf(text, sizeof text,
                 "# HELP ration_%s %s\n# TYPE ration_%s %s\nration_%s %" PRIu64 "\n", name,
                 metrics[i].help, name, strstr(name, "_total") != NULL ? "counter" : "gauge", name,
                 metrics[i].value);
        bytes_add_text(out, text);
    }
}

struct reply reports_metrics(struct exchange *exchange)
{
    const struct service *service = exchange->service;
    monitor_await(service->surveyor);
    char *text =
        ration_tally_report(service->tally, exchange->loaded->config, RATION_REPORT_METRICS);
    size_t len = text != NULL ? strlen(text) : 0;
    struct bytes out = {text, len, len, text == NULL};
    add_own_metrics(&out, service);
    bytes_add(&out, "", 1);
    if (out.failed)
        bytes_free(&out);
    return reply_owning(HTTP_STATUS_OK, out.at, "text/plain; version=0.0.4; charset=utf-8");
}

struct reply reports_top(struct exchange *exchange)
{
    return reply_owning(
        HTTP_STATUS_OK,
        ration_tally_report(exchange->service->tally, exchange->loaded->config, RATION_REPORT_TOP),
        "application/json");
}
