#include "handlers.h"
#include "server/core/monitor.h"

#include <inttypes.h>

void reports_alive(struct exchange *exchange)
{
    reply_text(exchange, 200, TEXT_TYPE, "ok\n");
}

void reports_ready(struct exchange *exchange)
{
    monitor_await(CHECK_HEALTH);
    ration_status status = ration_tally_health(service.tally);
    if (status == RATION_OK) {
        reports_alive(exchange);
        return;
    }
    reply_failure(exchange, status, "the store is failing; the log says why");
    exchange->reply.status = 503; /* whatever the cause, it is not this client's mistake */
}

static void reply_report(struct exchange *exchange, ration_report report, const char *content_type)
{
    char *text = ration_tally_report(service.tally, exchange->loaded->config, report);
    reply_text(exchange, 200, content_type, text);
    free(text);
}

static void add_metric(struct bytes *out, const char *name, int64_t value, const char *help)
{
    char text[512];
    snprintf(text, sizeof text, "# HELP ration_%s %s\n# TYPE ration_%s %s\nration_%s %" PRId64 "\n",
             name, help, name, strstr(name, "_total") != NULL ? "counter" : "gauge", name, value);
    bytes_add_text(out, text);
}

void reports_metrics(struct exchange *exchange)
{
    monitor_await(CHECK_FILL);
    reply_report(exchange, RATION_REPORT_METRICS, "text/plain; version=0.0.4; charset=utf-8");
    struct bytes *out = &exchange->reply.body;
    add_metric(out, "connections", service.connections, "Open connections.");
    add_metric(out, "connections_limit", service.max_connections, "Connections that may be open.");
    add_metric(out, "connections_refused_total", service.connections_refused,
               "Connections turned away at max_connections.");
    add_metric(out, "waiters", service.waiters, "Takes in progress that may wait for their turn.");
    add_metric(out, "pending", service.pending + service.store_threads,
               "Other requests that the store could not answer at once.");
    add_metric(out, "overloaded_total", service.overloaded,
               "Requests that were never sent to the store, since it is behind.");
    add_metric(out, "reload_failed", service.reload_failed,
               "1 if the latest reload was rejected and older policies are in force.");
    add_metric(out, "access_log_up", !service.access_log_failed,
               "0 while policies need the access log and it cannot be read.");
    add_metric(out, "responses_read_total", service.responses_read,
               "Requests whose response was found in the access log.");
    add_metric(out, "responses_missed_total", service.responses_missed,
               "Requests that were forgotten before their response was found.");
}

void reports_top(struct exchange *exchange)
{
    reply_report(exchange, RATION_REPORT_TOP, JSON_TYPE);
}
