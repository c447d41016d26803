/* The store's health and fill. The probe is one peek, and the survey reads the whole store. */
#include "base/error.h"
#include "tally/tally.h"

#include <stdlib.h>

/* After a survey comes a rest this many times as long, so that it costs at most that share of one
 * processor, however often it is asked for. */
#define SURVEY_REST_FACTOR 100

static ration_status probe(struct shared_tally *tally, ration_store *store, ration_error *error)
{
    static const char key[] = "ration:probe";
    static const ration_rule rule = {.limit = 1, .period_us = RATION_SECOND};
    atomic_compare_exchange_strong(&tally->probe_overdue_at_us, &(int64_t){0},
                                   tally_now_us() + RATION_SECOND);
    ration_result result;
    ration_status status = ration_peek(store, key, sizeof key - 1, &rule, 1, &result, error);
    if (status == RATION_OK)
        status = result.cause;
    tally->probe_failure = status;
    tally->probe_overdue_at_us = 0;
    return status;
}

static ration_status measure(struct shared_tally *tally, ration_store *store, ration_error *error)
{
    ration_stats stats = {0};
    ration_status status = ration_measure(store, &stats, error);
    tally->gauges[GAUGE_KEYS] = stats.live_keys;
    tally->gauges[GAUGE_UNATTRIBUTED] = stats.unattributed_keys;
    tally->gauges[GAUGE_LOG_BYTES] = stats.log_space_used;
    tally->gauges[GAUGE_SIZE] = stats.size;
    tally->gauges[GAUGE_MAX_SIZE] = stats.max_size;
    tally->gauges[GAUGE_CAPACITY] = stats.capacity;
    tally->gauges[GAUGE_LOG_CAPACITY] = stats.log_space;
    tally->has_gauges = status == RATION_OK;
    return status == RATION_INVALID ? RATION_OK : status; /* Redis has no such figures. */
}

static ration_status count_keys(struct shared_tally *tally, ration_store *store,
                                const ration_config_info *config, ration_error *error)
{
    uint64_t *live_keys = calloc(config->policy_count + 1, sizeof *live_keys);
    if (live_keys == NULL)
        return fail_no_memory(error);
    ration_status status =
        ration_count_keys(store, config->policies, config->policy_count, live_keys, error);
    for (size_t i = 0; i < config->policy_count; i++)
        tally_meter(tally, ration_policy_describe(config->policies[i])->name)->live_keys_plus_1 =
            status == RATION_OK ? live_keys[i] + 1 : 0;
    free(live_keys);
    return status;
}

ration_status ration_tally_check(ration_tally *tally, ration_store *store,
                                 const ration_config *config, ration_error *error)
{
    struct shared_tally *shared = tally->shared;
    TRY(probe(shared, store, error));
    int64_t began_us = system_time_us(CLOCK_MONOTONIC);
    if (config == NULL || began_us < shared->survey_at_us)
        return RATION_OK;
    TRY(measure(shared, store, error));
    TRY(count_keys(shared, store, ration_config_describe(config), error));
    shared->survey_at_us =
        began_us + (system_time_us(CLOCK_MONOTONIC) - began_us) * SURVEY_REST_FACTOR;
    return RATION_OK;
}

ration_status ration_tally_health(const ration_tally *tally)
{
    struct shared_tally *shared = tally->shared;
    int64_t now_us = system_time_us(CLOCK_MONOTONIC);
    if (now_us < shared->take_failed_until_us)
        return shared->take_failure;
    int64_t overdue_at_us = shared->probe_overdue_at_us;
    return overdue_at_us != 0 && now_us >= overdue_at_us ? RATION_TIMEOUT : shared->probe_failure;
}
