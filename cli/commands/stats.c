#include "command.h"
#include "json.h"

#include <inttypes.h>
#include <stdio.h>

static void print_share(const char *label, uint64_t used, uint64_t room, const char *unit)
{
    printf("%-11s%" PRIu64, label, used);
    if (room > 0)
        printf(" of %" PRIu64 "%s (%.1f%%)\n", room, unit, 100.0 * (double)used / (double)room);
    else
        printf("%s\n", unit);
}

static int stats(struct session *session)
{
    STOP_UNLESS_DONE(session_open_existing_store(session));
    ration_stats measured;
    STOP_UNLESS_DONE(
        session_status(session, ration_measure(session->store, &measured, &session->error)));
    const char *name = ration_store_name(session->store);
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json_of_stats(session->store, &measured, NULL, NULL));
    printf("%-11s%s\n", "store", name);
    print_share("live keys", measured.live_keys, measured.capacity, "");
    print_share("log space", measured.log_space_used, measured.log_space, " bytes");
    print_share("size", measured.size, 0, " bytes");
    return EXIT_DONE;
}

const struct command stats_command = {
    .name = "stats",
    .summary = "show how full a file store is",
    .help = "A key counts once for each rule that it has state under. Sliding logs and receipts\n"
            "use log space.\n"
            "\n"
            "  ration stats\n"
            "  ration stats --config shop.ini --json\n",
    .options = STORE_OPTIONS | JSON_OPTION,
    .run = stats,
};
