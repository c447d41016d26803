#include "answer.h"
#include "command.h"
#include "request.h"
#include "json/json.h"

static int extend(struct session *session)
{
    STOP_UNLESS_DONE(request_read_with_receipt(session));
    STOP_UNLESS_DONE(session_open_own_store(session, TAKE_IT_FOR_EMPTY));
    bool held;
    STOP_UNLESS_DONE(session_status(
        session, ration_request_extend(session->store, &session->request, &held, &session->error)));
    STOP_UNLESS_DONE(answer(session, json_of_extend(held), "%s",
                            held ? "extended" : "lost: the lease has ended already"));
    return held ? EXIT_DONE : EXIT_REFUSED;
}

const struct command extend_command = {
    .name = "extend",
    .operands = "KEY RULE...",
    .summary = "make a take's lease last at least one lease from now",
    .help = "Name the rules as the take did. Exits with 1 if the lease was lost already.\n"
            "\n"
            "  ration extend exports 3 concurrent lease=1m --receipt \"$receipt\"\n",
    .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_RECEIPT),
    .run = extend,
};
