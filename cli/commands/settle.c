#include "answer.h"
#include "command.h"
#include "request.h"

static int settle(struct session *session)
{
    STOP_UNLESS_DONE(request_amend(session, RATION_SETTLE));
    return answer_done(session, "settled",
                       "nothing to settle: the receipt is spent, expired, or for other limits");
}

const struct command settle_command = {
    .name = "settle",
    .operands = "KEY RULE...",
    .summary = "replace what a take paid by the real cost",
    .help =
        "Name the rules as the take did. What was too much is refunded, and what was too little\n"
        "is charged, even past the limit. A rule whose cost is not named stays as it is.\n"
        "A receipt settles once.\n"
        "\n"
        "  ration settle team 500/min 90000 tokens/min --receipt \"$r\" --cost tokens=1800\n",
    .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_COST) | OPTION_BIT(OPTION_RECEIPT),
    .run = settle,
};
