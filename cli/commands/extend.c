#include "answer.h"
#include "command.h"
#include "request.h"

static int extend(struct session *session)
{
    STOP_UNLESS_DONE(request_amend(session, RATION_EXTEND));
    STOP_UNLESS_DONE(answer_done(session, "extended", "lost: the lease has ended already"));
    return session->group->done ? EXIT_DONE : EXIT_REFUSED;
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
