#include "metrics.h"

#include "reply.h"
#include "server/core/log.h"
#include "server/core/monitor.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const outcome_labels[OUTCOMES] = {
    [COUNT_ACCEPTED] = "accepted",
    [COUNT_REFUSED] = "refused",
    [COUNT_SHADOW_REFUSED] = "shadow_refused",
    [COUNT_UNCHARGED] = "uncharged",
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

static void write_outcomes(FILE *out, const char *name, const char *policy,
                           const struct meter *meter)
{
    for (size_t outcome = 0; outcome < OUTCOMES; outcome++)
        fprintf(out, "%s{policy=\"%s\",outcome=\"%s\"} %" PRIu64 "\n", name, policy,
                outcome_labels[outcome], meter_read(meter, outcome));
}

static void write_degraded(FILE *out, const char *name, const char *policy,
                           const struct meter *meter)
{
    fprintf(out, "%s{policy=\"%s\"} %" PRIu64 "\n", name, policy,
            meter_read(meter, COUNT_DEGRADED));
}

static void write_penalties(FILE *out, const char *name, const char *policy,
                            const struct meter *meter)
{
    fprintf(out, "%s{policy=\"%s\"} %" PRIu64 "\n", name, policy,
            meter_read(meter, COUNT_PENALTIES));
}

static void write_keys(FILE *out, const char *name, const char *policy, const struct meter *meter)
{
    int64_t live_keys = meter->live_keys;
    if (live_keys >= 0)
        fprintf(out, "%s{policy=\"%s\"} %" PRId64 "\n", name, policy, live_keys);
}

static void write_latency(FILE *out, const char *name, const char *policy,
                          const struct meter *meter)
{
    uint64_t count = 0;
    for (size_t i = 0; i <= LATENCY_BOUNDS; i++) {
        char bound[16] = "+Inf";
        if (i < LATENCY_BOUNDS)
            snprintf(bound, sizeof bound, "%g", in_seconds((uint64_t)latency_bounds_us[i]));
        count += meter_read(meter, COUNT_LATENCY_BUCKETS + i);
        fprintf(out, "%s_bucket{policy=\"%s\",le=\"%s\"} %" PRIu64 "\n", name, policy, bound,
                count);
    }
    fprintf(out, "%s_sum{policy=\"%s\"} %.6f\n%s_count{policy=\"%s\"} %" PRIu64 "\n", name, policy,
            in_seconds(meter_read(meter, COUNT_LATENCY_US)), name, policy, count);
}

/* A policy's name needs no escapes in a label. */
static void write_policies(FILE *out, const struct loaded_config *loaded)
{
    static const struct {
        const char *name;
        const char *type;
        const char *help;
        void (*write)(FILE *out, const char *name, const char *policy, const struct meter *meter);
    } families[] = {
        {"ration_takes_total", "counter", "Takes, by how they ended.", write_outcomes},
        {"ration_degraded_total", "counter", "Takes that a failure policy answered.",
         write_degraded},
        {"ration_penalties_total", "counter", "Blocks that a penalty began.", write_penalties},
        {"ration_policy_keys", "gauge", "Live keys.", write_keys},
        {"ration_take_duration_seconds", "histogram",
         "Time for the store to answer a take, without the policy's wait.", write_latency},
    };
    for (size_t f = 0; f < sizeof families / sizeof *families; f++) {
        introduce(out, families[f].name, families[f].type, families[f].help);
        for (size_t i = 0; i < loaded->policy_count; i++)
            families[f].write(out, families[f].name, ration_policy_name(loaded->policies[i]),
                              loaded->meters[i]);
    }
}

static void write_service(FILE *out, const struct service *service)
{
    write_single(out, "ration_connections", "gauge", "Open connections.",
                 (uint64_t)service->connections.used);
    write_single(out, "ration_connections_limit", "gauge", "Connections that may be open.",
                 (uint64_t)service->connections.limit);
    write_single(out, "ration_connections_refused_total", "counter",
                 "Connections turned away at max_connections.", service->connections_refused);
    write_single(out, "ration_waiters", "gauge", "Takes that are waiting for their turn.",
                 (uint64_t)service->waiters.used);
    write_single(out, "ration_pending", "gauge",
                 "Requests in progress that the store could not answer at once.",
                 (uint64_t)service->pending.used);
    write_single(out, "ration_overloaded_total", "counter",
                 "Requests that were never sent to the store, since it is behind.",
                 service->overloaded);
    write_single(out, "ration_log_dropped_total", "counter", "Lines that were not logged.",
                 log_dropped());
    write_single(out, "ration_store_up", "gauge", "0 while the store is failing.",
                 monitor_health(service->monitor) == RATION_OK);
    write_single(out, "ration_reload_failed", "gauge",
                 "1 if the latest reload was rejected and older policies are in force.",
                 service->reload_failed);
}

static void write_store(FILE *out, const ration_stats *stats)
{
    write_single(out, "ration_store_keys", "gauge", "Live keys, once for each of their limits.",
                 stats->live_keys);
    write_single(out, "ration_store_unattributed_keys", "gauge",
                 "Live keys from an older format, whose policy is not known yet.",
                 stats->unattributed_keys);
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

struct reply metrics_answer(struct connection *connection)
{
    const struct service *service = connection->loop->service;
    char *text = NULL;
    size_t len;
    FILE *out = open_memstream(&text, &len);
    if (out != NULL) {
        write_policies(out, connection->loaded);
        write_service(out, service);
        ration_stats stats;
        if (monitor_stats(service->monitor, &stats))
            write_store(out, &stats);
        fclose(out);
    }
    return reply_owning(MHD_HTTP_OK, text, "text/plain; version=0.0.4; charset=utf-8");
}
