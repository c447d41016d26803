/* A tally as Prometheus's text, and its top keys as JSON. */
#include "base/network.h"
#include "tally/tally.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define TOP_ROWS 100

/* ---- Metrics. A policy's name needs no escapes in a label. ----------------------------------- */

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

static void write_outcomes(FILE *out, const char *name, const char *policy, struct meter *meter)
{
    static const char *const labels[OUTCOMES] = {
        [COUNT_ACCEPTED] = "accepted",
        [COUNT_REFUSED] = "refused",
        [COUNT_SHADOW_REFUSED] = "shadow_refused",
        [COUNT_UNCHARGED] = "uncharged",
        [COUNT_EXEMPT] = "exempt",
        [COUNT_ABANDONED] = "abandoned",
        [COUNT_FAILED] = "failed",
    };
    for (size_t i = 0; i < OUTCOMES; i++)
        fprintf(out, "%s{policy=\"%s\",outcome=\"%s\"} %" PRIu64 "\n", name, policy, labels[i],
                meter->counts[i]);
}

static void write_degraded(FILE *out, const char *name, const char *policy, struct meter *meter)
{
    fprintf(out, "%s{policy=\"%s\"} %" PRIu64 "\n", name, policy, meter->counts[COUNT_DEGRADED]);
}

static void write_penalties(FILE *out, const char *name, const char *policy, struct meter *meter)
{
    fprintf(out, "%s{policy=\"%s\"} %" PRIu64 "\n", name, policy, meter->counts[COUNT_PENALTIES]);
}

static void write_keys(FILE *out, const char *name, const char *policy, struct meter *meter)
{
    uint64_t live_keys_plus_1 = meter->live_keys_plus_1;
    if (live_keys_plus_1 != 0)
        fprintf(out, "%s{policy=\"%s\"} %" PRIu64 "\n", name, policy, live_keys_plus_1 - 1);
}

/* Not by %f, whose decimal point follows the caller's locale. */
static char *in_seconds(uint64_t duration_us, char text[32])
{
    size_t len = (size_t)snprintf(text, 32, "%" PRIu64 ".%06" PRIu64, duration_us / RATION_SECOND,
                                  duration_us % RATION_SECOND);
    while (text[len - 1] == '0')
        len--;
    text[len - (text[len - 1] == '.')] = '\0';
    return text;
}

static void write_latency(FILE *out, const char *name, const char *policy, struct meter *meter)
{
    uint64_t count = 0;
    char text[32];
    for (size_t i = 0; i <= LATENCY_BOUNDS; i++) {
        count += meter->counts[COUNT_LATENCY_BUCKETS + i];
        fprintf(out, "%s_bucket{policy=\"%s\",le=\"%s\"} %" PRIu64 "\n", name, policy,
                i < LATENCY_BOUNDS ? in_seconds((uint64_t)tally_latency_bounds_us[i], text)
                                   : "+Inf",
                count);
    }
    fprintf(out, "%s_sum{policy=\"%s\"} %s\n%s_count{policy=\"%s\"} %" PRIu64 "\n", name, policy,
            in_seconds(meter->counts[COUNT_LATENCY_US], text), name, policy, count);
}

static void write_policies(FILE *out, struct shared_tally *tally, const ration_config_info *config)
{
    static const struct {
        const char *name;
        const char *type;
        const char *help;
        void (*write)(FILE *out, const char *name, const char *policy, struct meter *meter);
    } families[] = {
        {"ration_takes_total", "counter", "Takes, by how they ended.", write_outcomes},
        {"ration_degraded_total", "counter",
         "Takes that the store failed, or had no room for, and that were answered all the same.",
         write_degraded},
        {"ration_penalties_total", "counter", "Blocks that a penalty began.", write_penalties},
        {"ration_policy_keys", "gauge", "Live keys.", write_keys},
        {"ration_take_duration_seconds", "histogram",
         "Time for the store to answer a take, without the policy's wait.", write_latency},
    };
    for (size_t f = 0; f < sizeof families / sizeof *families; f++) {
        introduce(out, families[f].name, families[f].type, families[f].help);
        for (size_t i = 0; i < config->policy_count; i++) {
            const char *policy = ration_policy_describe(config->policies[i])->name;
            families[f].write(out, families[f].name, policy, tally_meter(tally, policy));
        }
    }
}

static void write_metrics(FILE *out, const ration_tally *tally, const ration_config *config)
{
    static const char *const gauges[GAUGES][2] = {
        [GAUGE_KEYS] = {"ration_store_keys", "Live keys, once for each of their limits."},
        [GAUGE_UNATTRIBUTED] = {"ration_store_unattributed_keys",
                                "Live keys from an older format, whose policy is not known yet."},
        [GAUGE_LOG_BYTES] = {"ration_store_log_bytes", "Space taken by logs and receipts."},
        [GAUGE_SIZE] = {"ration_store_size_bytes", "Size of the whole store."},
        [GAUGE_MAX_SIZE] = {"ration_store_max_size_bytes", "The ceiling that the store grows to."},
        [GAUGE_CAPACITY] = {"ration_store_capacity_keys", "Keys that fit before the store grows."},
        [GAUGE_LOG_CAPACITY] = {"ration_store_log_capacity_bytes",
                                "Logs and receipts that fit before the store grows."},
    };
    struct shared_tally *shared = tally->shared;
    write_policies(out, shared, ration_config_describe(config));
    write_single(out, "ration_log_dropped_total", "counter",
                 "Refusals, blocks and failures that were not logged.", shared->lines_dropped);
    write_single(out, "ration_store_up", "gauge", "0 while the store is failing.",
                 ration_tally_health(tally) == RATION_OK);
    for (size_t i = 0; shared->has_gauges && i < GAUGES; i++)
        write_single(out, gauges[i][0], "gauge", gauges[i][1], shared->gauges[i]);
}

/* ---- The top keys ---------------------------------------------------------------------------- */

static bool has_escaped_high_byte(const char *escaped)
{
    while ((escaped = strchr(escaped, '\\')) != NULL && escaped[2] < '8')
        escaped++;
    return escaped != NULL;
}

/* Text that is not UTF-8 is spelled as by ration_escape(). */
static void write_member(FILE *out, const char *name, const char *text, size_t len)
{
    char escaped[sizeof "\\xNN" * LABEL_TEXT_SIZE];
    if (has_escaped_high_byte(ration_escape(text, len, escaped, sizeof escaped))) {
        text = escaped;
        len = strlen(escaped);
    }
    fprintf(out, "\"%s\":\"", name);
    for (size_t i = 0; i < len; i++)
        if ((unsigned char)text[i] < ' ' || text[i] == '"' || text[i] == '\\')
            fprintf(out, "\\u%04x", (unsigned)text[i]);
        else
            putc(text[i], out);
    fputs("\",", out);
}

static void write_key(FILE *out, const struct label *label)
{
    write_member(out, "policy", label->text, label->name_len);
    write_member(out, "key", label->text + label->name_len, label->key_len);
}

static void write_network(FILE *out, const struct label *label)
{
    ration_address address = {0};
    size_t len = label->key_len % sizeof address.bytes;
    memcpy(address.bytes, label->text, len);
    struct network network = network_of(&address, (int)len * 8);
    char text[RATION_TEXT_SIZE];
    write_member(out, "network", text, network_format(&network, text));
}

static void write_list(FILE *out, struct sketch *sketch, const char *count_name,
                       void (*write_label)(FILE *out, const struct label *label))
{
    struct sketch_row rows[TOP_ROWS];
    size_t count = sketch_list(sketch, tally_minute(tally_now_us()), rows, TOP_ROWS);
    for (size_t i = 0; i < count; i++) {
        fputs(i > 0 ? ",{" : "{", out);
        write_label(out, &rows[i].label);
        fprintf(out, "\"%s\":%" PRIu64 "%s}", count_name, rows[i].count,
                rows[i].label.is_shadow ? ",\"shadow\":true" : "");
    }
}

static void write_top(FILE *out, struct shared_tally *tally)
{
    fputs("{\"top\":[", out);
    write_list(out, &tally->refused, "refused", write_key);
    fputs("],\"busiest\":[", out);
    write_list(out, &tally->busiest, "takes", write_key);
    fputs("],\"networks\":[", out);
    write_list(out, &tally->networks, "takes", write_network);
    fputs("]}", out);
}

char *ration_tally_report(ration_tally *tally, const ration_config *config, ration_report report)
{
    char *text = NULL;
    size_t len;
    FILE *out = open_memstream(&text, &len);
    if (out == NULL)
        return NULL;
    if (report == RATION_REPORT_TOP)
        write_top(out, tally->shared);
    else
        write_metrics(out, tally, config);
    bool whole = !ferror(out);
    if (fclose(out) == 0 && whole)
        return text;
    free(text);
    return NULL;
}
