#include "answer.h"
#include "command.h"
#include "request.h"
#include "json/json.h"

static int release(struct session *session)
{
    STOP_UNLESS_DONE(request_read_with_receipt(session));
    STOP_UNLESS_DONE(session_open_own_store(session, TAKE_IT_FOR_EMPTY));
    bool released;
    STOP_UNLESS_DONE(
        session_status(session, ration_request_release(session->store, &session->request, &released,
                                                       &session->error)));
    return answer(session, json_of_release(released), "%s",
                  released ? "released"
                           : "nothing to release: the lease has ended, or is another key's");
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
