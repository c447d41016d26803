#include "command.h"
#include "json.h"

#include <stdio.h>

static int clear(struct session *session)
{
    STOP_UNLESS_DONE(session_read_request(session, session->options.operand_count, false));
    STOP_UNLESS_DONE(session_open_store(session));
    const char *key = session->options.operands[0];
    STOP_UNLESS_DONE(session_status(
        session, session->policy != NULL
                     ? ration_request_clear(session->store, &session->request, &session->error)
                     : ration_clear(session->store, key, strlen(key), &session->error)));
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json_of_clear());
    puts("cleared");
    return EXIT_DONE;
}

const struct command clear_command = {
    .name = "clear",
    .operands = "KEY [RULE...]",
    .summary = "forget a key",
    .help = "The key is forgotten under every rule, whichever are named. A policy keeps its own\n"
            "count of the key, which only --policy clears.\n"
            "\n"
            "  ration clear alice\n"
            "  ration clear alice@example.com --config shop.ini --policy login\n",
    .options = KEY_OPTIONS | JSON_OPTION,
    .run = clear,
};
