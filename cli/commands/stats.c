#include "command.h"
#include "json/json.h"

#include <stdio.h>

static json_int_t figure(const json_t *json, const char *name)
{
    return json_integer_value(json_object_get(json, name));
}

static void print_words(const json_t *stats)
{
    printf("%-11s%s\n", "store", json_string_value(json_object_get(stats, "store")));
    if (json_object_get(stats, "size") != NULL) {
        printf("%-11s%lld\n", "live keys", figure(stats, "live_keys"));
        printf("%-11s%lld bytes\n", "log space", figure(stats, "log_space_used"));
        printf("%-11s%lld bytes, %.1f%% of the ceiling of %lld\n", "size", figure(stats, "size"),
               100.0 * (double)figure(stats, "size") / (double)figure(stats, "max_size"),
               figure(stats, "max_size"));
    }
    if (figure(stats, "format") != 0)
        printf("%-11s%lld\n", "format", figure(stats, "format"));
    const json_t *policies = json_object_get(stats, "policies");
    if (json_array_size(policies) > 0)
        printf("\n%9s  policy\n", "live keys");
    for (size_t i = 0; i < json_array_size(policies); i++) {
        const json_t *row = json_array_get(policies, i);
        printf("%9lld  %s\n", figure(row, "live_keys"),
               json_string_value(json_object_get(row, "policy")));
    }
    if (json_array_size(policies) > 0 && figure(stats, "unattributed_keys") > 0)
        printf("%9lld  (from format 1, and not known until they are next used)\n",
               figure(stats, "unattributed_keys"));
}

static int stats(struct session *session)
{
    STOP_UNLESS_DONE(session_open_store(session, FAIL_WITHOUT_IT));
    json_t *json;
    ration_status status = json_ask_stats(session->store, session->config, &json, &session->error);
    if (status == RATION_INVALID && session->config == NULL)
        return report_bad_input(
            "%s; with --config FILE, stats counts each policy's keys on Redis too",
            session->error.message);
    STOP_UNLESS_DONE(session_status(session, status));
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json);
    print_words(json);
    json_decref(json);
    return EXIT_DONE;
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
