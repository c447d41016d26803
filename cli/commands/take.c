#include "answer.h"
#include "command.h"

static int take(struct session *session)
{
    STOP_UNLESS_DONE(session_read_request(session, session->options.operand_count, true));
    STOP_UNLESS_DONE(session_open_store(session));
    if (session_option(session, OPTION_WANT_RECEIPT) != NULL)
        session->request.receipt = &session->receipt;
    ration_result result;
    STOP_UNLESS_DONE(session_status(
        session, ration_request_take(session->store, &session->request, &result, &session->error)));
    return answer_print(session, &result);
}

const struct command take_command = {
    .name = "take",
    .operands = "KEY RULE...",
    .summary = "count a hit, unless that would exceed a rule",
    .help = "With several rules, all are charged or none. Exits with 0 if accepted, 1 if refused.\n"
            "\n"
            "  ration take alice 5/min && send-mail\n"
            "  ration take alice 3/min 5/day --json\n"
            "  ration take crawler '2/s sliding' --wait 10s\n"
            "  ration take alice --config shop.ini --policy api\n",
    .options = KEY_OPTIONS | JSON_OPTION | OPTION_BIT(OPTION_COST) | OPTION_BIT(OPTION_WAIT) |
               OPTION_BIT(OPTION_WANT_RECEIPT),
    .run = take,
};
