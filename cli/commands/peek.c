#include "answer.h"
#include "command.h"

static int peek(struct session *session)
{
    STOP_UNLESS_DONE(session_read_request(session, session->options.operand_count, true));
    STOP_UNLESS_DONE(session_open_store(session));
    session->request.wait_us = 0;
    ration_result result;
    STOP_UNLESS_DONE(session_status(
        session, ration_request_peek(session->store, &session->request, &result, &session->error)));
    return answer_print(session, &result);
}

const struct command peek_command = {
    .name = "peek",
    .operands = "KEY RULE...",
    .summary = "say what a take would answer, and count nothing",
    .help = "Exits with 0 if a take would be accepted, and with 1 if not.\n"
            "\n"
            "  ration peek alice 5/min\n"
            "  ration peek alice 100/h --cost 20 --json\n",
    .options = KEY_OPTIONS | JSON_OPTION | OPTION_BIT(OPTION_COST),
    .run = peek,
};
