/* /metrics, in Prometheus's text format. Policy names need no escapes in a label. */
#include "job.h"
#include "reply.h"
#include "routes.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const outcome_labels[OUTCOMES] = {
    [COUNT_ACCEPTED] = "accepted",
    [COUNT_REFUSED] = "refused",
    [COUNT_SHADOW_REFUSED] = "shadow_refused",
    [COUNT_EXEMPT] = "exempt",
    [COUNT_ABANDONED] = "abandoned",
    [COUNT_FAILED] = "failed",
};

static void introduce(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_single(FILE *out, const char *name, const char *type, const char *help,
                         uint64_t value)
{
    introduce(out, name, type, help);
    fprintf(out, "%s %" PRIu64 "\n", name, value);
}

static double in_seconds(uint64_t duration_us)
{
    return (double)duration_us / RATION_SECOND;
}

static void write_outcomes(FILE *out, const char *name, const struct meter *meter)
{
    for (size_t outcome = 0; outcome < OUTCOMES; outcome++)
        fprintf(out, "%s{policy=\"%s\",outcome=\"%s\"} %" PRIu64 "\n", name, meter->name,
                outcome_labels[outcome], meter_read(meter, outcome));
}

static void write_degraded(FILE *out, const char *name, const struct meter *meter)
{
    fprintf(out, "%s{policy=\"%s\"} %" PRIu64 "\n", name, meter->name,
            meter_read(meter, COUNT_DEGRADED));
}

static void write_latency(FILE *out, const char *name, const struct meter *meter)
{
    uint64_t count = 0;
    for (size_t i = 0; i <= LATENCY_BOUNDS; i++) {
        char bound[16] = "+Inf";
        if (i < LATENCY_BOUNDS)
            snprintf(bound, sizeof bound, "%g", in_seconds((uint64_t)latency_bounds_us[i]));
        count += meter_read(meter, COUNT_LATENCY_BUCKETS + i);
        fprintf(out, "%s_bucket{policy=\"%s\",le=\"%s\"} %" PRIu64 "\n", name, meter->name, bound,
                count);
    }
    fprintf(out, "%s_sum{policy=\"%s\"} %.6f\n%s_count{policy=\"%s\"} %" PRIu64 "\n", name,
            meter->name, in_seconds(meter_read(meter, COUNT_LATENCY_US)), name, meter->name, count);
}

static void write_policies(FILE *out, const struct edition *edition)
{
    static const struct {
        const char *name;
        const char *type;
        const char *help;
        void (*write)(FILE *out, const char *name, const struct meter *meter);
    } families[] = {
        {"ration_takes_total", "counter", "Takes, by how they ended.", write_outcomes},
        {"ration_degraded_total", "counter", "Takes that a failure policy answered.",
         write_degraded},
        {"ration_take_duration_seconds", "histogram",
         "Time for the store to answer a take, without the policy's wait.", write_latency},
    };
    for (size_t f = 0; f < sizeof families / sizeof *families; f++) {
        introduce(out, families[f].name, families[f].type, families[f].help);
        for (size_t i = 0; i < edition->policy_count; i++)
            families[f].write(out, families[f].name, edition->policies[i].meter);
    }
}

static void write_server(FILE *out, const struct server *server)
{
    write_single(out, "ration_connections", "gauge", "Open connections.",
                 (uint64_t)server->connections.taken);
    write_single(out, "ration_connections_refused_total", "counter",
                 "Connections turned away at max_connections.", server->connections_refused);
    write_single(out, "ration_waiters", "gauge", "Takes that are waiting for their turn.",
                 (uint64_t)server->waiters.taken);
    write_single(out, "ration_reload_failed", "gauge",
                 "1 if the latest reload was rejected and older policies are in force.",
                 server->reload_failed);
}

static void write_store(FILE *out, const ration_stats *stats)
{
    write_single(out, "ration_store_keys", "gauge", "Live keys, once for each of their limits.",
                 stats->live_keys);
    write_single(out, "ration_store_log_bytes", "gauge", "Space taken by logs and receipts.",
                 stats->log_space_used);
    write_single(out, "ration_store_size_bytes", "gauge", "Size of the whole store.", stats->size);
    if (stats->capacity == 0) /* It grows, and a ratio to 0 would set off alerts. */
        return;
    write_single(out, "ration_store_capacity_keys", "gauge", "Keys that the store was made for.",
                 stats->capacity);
    write_single(out, "ration_store_log_capacity_bytes", "gauge", "Space for logs and receipts.",
                 stats->log_space);
}

static enum MHD_Result respond(struct exchange *exchange)
{
    char *text = NULL;
    size_t len;
    FILE *out = open_memstream(&text, &len);
    if (out == NULL)
        return MHD_NO;
    write_policies(out, exchange->edition);
    write_server(out, exchange->server);
    if (!exchange->server->remote && exchange->job.status == RATION_OK)
        write_store(out, &exchange->job.stats);
    fclose(out);
    return reply_send(exchange, MHD_HTTP_OK,
                      reply_owning(text, "text/plain; version=0.0.4; charset=utf-8"));
}

enum MHD_Result metrics_serve(struct exchange *exchange)
{
    if (exchange->server->remote)
        return respond(exchange);
    exchange->job = (struct job){.operation = OP_MEASURE};
    return job_run(exchange, respond);
}
