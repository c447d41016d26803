#include "command.h"

#include <inttypes.h>
#include <stdio.h>

static int purge(struct session *session)
{
    STOP_UNLESS_DONE(session_open_store(session));
    uint64_t released;
    STOP_UNLESS_DONE(
        session_status(session, ration_purge(session->store, &released, &session->error)));
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json_pack("{s:I}", "released", (json_int_t)released));
    printf("released %" PRIu64 " expired key%s\n", released, released == 1 ? "" : "s");
    return EXIT_DONE;
}

const struct command purge_command = {
    .name = "purge",
    .summary = "release expired keys now",
    .help = "Never required: a file makes room as it goes, and Redis expires keys by itself.\n"
            "\n"
            "  ration purge --store file:/dev/shm/shop.ration\n",
    .options = STORE_OPTIONS | JSON_OPTION,
    .run = purge,
};
