#include "command.h"
#include "json.h"

#include <stdio.h>

static int verify(struct session *session)
{
    STOP_UNLESS_DONE(session_open_existing_store(session));
    STOP_UNLESS_DONE(session_status(session, ration_verify(session->store, &session->error)));
    const char *name = ration_store_name(session->store);
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json_pack("{s:o, s:b}", "store", json_of_message(name), "sound", true));
    printf("%s is sound\n", name);
    return EXIT_DONE;
}

const struct command verify_command = {
    .name = "verify",
    .summary = "check a file store for damage",
    .help = "Takes go on meanwhile. Exits with 3, and names the first fault, if there is one.\n"
            "\n"
            "  ration verify --store file:/dev/shm/shop.ration\n",
    .options = STORE_OPTIONS | JSON_OPTION,
    .run = verify,
};
