#include "answer.h"
#include "command.h"
#include "hint.h"
#include "request.h"

static int peek(struct session *session)
{
    STOP_UNLESS_DONE(request_read(session, RATION_PEEK, session->options.operand_count, true));
    STOP_UNLESS_DONE(session_open_store(session, TAKE_IT_FOR_EMPTY));
    STOP_UNLESS_DONE(request_run(session));
    /* A key that has a count is in use, however it looks. */
    if (session->group->result.used == 0 && !session->group->result.degraded)
        hint_at_key(session);
    return answer_print(session);
}

const struct command peek_command = {
    .name = "peek",
    .operands = "KEY RULE...",
    .summary = "say what a take would answer, and count nothing",
    .help = "Exits with 0 if a take would be accepted, and with 1 if not. A unit without a\n"
            "--cost is asked for 1.\n"
            "\n"
            "  ration peek alice 5/min\n"
            "  ration peek alice 100/h --cost 20 --json\n"
            "  ration peek --client 2001:db8:9::5 --config shop.ini --policy api\n",
    .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_COST),
    .run = peek,
};
