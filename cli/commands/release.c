#include "answer.h"
#include "command.h"
#include "request.h"

static int release(struct session *session)
{
    STOP_UNLESS_DONE(request_amend(session, RATION_RELEASE));
    return answer_done(session, "released",
                       "nothing to release: the lease has ended, or is another key's");
}

const struct command release_command = {
    .name = "release",
    .operands = "KEY RULE...",
    .summary = "free a take's lease",
    .help = "Name the rules as the take did. Only the lease is freed: no other rule is refunded.\n"
            "\n"
            "  receipt=$(ration take exports 3 concurrent --quiet)\n"
            "  ration release exports 3 concurrent --receipt \"$receipt\"\n",
    .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_RECEIPT),
    .run = release,
};
