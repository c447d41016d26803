#include "command.h"
#include "json/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The file's policies, with how many live keys each has. */
struct census {
    size_t count;
    const ration_policy **policies;
    uint64_t *live_keys;
};

static size_t policy_count(const ration_config *config)
{
    size_t count = 0;
    while (config != NULL && ration_config_policy_at(config, count) != NULL)
        count++;
    return count;
}

static int take_census(struct session *session, struct census *census)
{
    if (census->count == 0)
        return EXIT_DONE;
    census->policies = (const ration_policy **)calloc(census->count, sizeof(ration_policy *));
    census->live_keys = calloc(census->count, sizeof *census->live_keys);
    if (census->policies == NULL || census->live_keys == NULL)
        return report_no_memory();
    for (size_t i = 0; i < census->count; i++)
        census->policies[i] = ration_config_policy_at(session->config, i);
    return session_status(session,
                          ration_count_keys(session->store, census->policies, census->count,
                                            census->live_keys, &session->error));
}

static void print_share(const char *label, uint64_t used, uint64_t room, const char *unit)
{
    printf("%-11s%" PRIu64, label, used);
    if (room > 0)
        printf(" of %" PRIu64 "%s (%.1f%%)\n", room, unit, 100.0 * (double)used / (double)room);
    else
        printf("%s\n", unit);
}

/* `measured` is NULL for Redis. */
static int print_stats(const struct session *session, const ration_stats *measured,
                       const struct census *census)
{
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(
            json_of_stats(session->store, measured, session->config, census->live_keys));
    printf("%-11s%s\n", "store", ration_store_name(session->store));
    if (measured != NULL) {
        print_share("live keys", measured->live_keys, measured->capacity, "");
        print_share("log space", measured->log_space_used, measured->log_space, " bytes");
        print_share("size", measured->size, 0, " bytes");
        if (measured->format != 0)
            print_share("format", measured->format, 0, "");
    }
    if (census->count > 0)
        printf("\n%9s  policy\n", "live keys");
    for (size_t i = 0; i < census->count; i++)
        printf("%9" PRIu64 "  %s\n", census->live_keys[i], ration_policy_name(census->policies[i]));
    if (census->count > 0 && measured != NULL && measured->unattributed_keys > 0)
        printf("%9" PRIu64 "  (from format 1, and not known until they are next used)\n",
               measured->unattributed_keys);
    return EXIT_DONE;
}

static int stats(struct session *session)
{
    STOP_UNLESS_DONE(session_open_store(session, FAIL_WITHOUT_IT));
    struct census census = {.count = policy_count(session->config)};
    ration_stats measured;
    ration_status measuring = ration_measure(session->store, &measured, &session->error);
    bool is_local = measuring != RATION_INVALID;
    if (!is_local && census.count == 0)
        return report_bad_input(
            "%s; with --config FILE, stats counts each policy's keys on Redis too",
            session->error.message);
    if (is_local)
        STOP_UNLESS_DONE(session_status(session, measuring));
    int status = take_census(session, &census);
    if (status == EXIT_DONE)
        status = print_stats(session, is_local ? &measured : NULL, &census);
    free((void *)census.policies);
    free(census.live_keys);
    return status;
}

const struct command stats_command = {
    .name = "stats",
    .summary = "show how full a store is, and with whose keys",
    .help =
        "In a file's total, a key counts once for each rule that it has state under. Sliding logs\n"
        "and receipts use log space. With --config it counts each policy's keys, on Redis too.\n"
        "\n"
        "  ration stats\n"
        "  ration stats --config shop.ini --json\n",
    .options = STORE_OPTIONS | JSON_OPTION,
    .run = stats,
};
