#include "answer.h"
#include "command.h"
#include "request.h"
#include "json/json.h"

static int settle(struct session *session)
{
    STOP_UNLESS_DONE(request_read_with_receipt(session));
    if (session_option(session, OPTION_COST) == NULL)
        return report_bad_input("settle needs the real cost: --cost UNIT=N, or --cost N");
    STOP_UNLESS_DONE(request_read_costs(session, TO_SETTLE));
    STOP_UNLESS_DONE(session_open_own_store(session, TAKE_IT_FOR_EMPTY));
    bool settled;
    STOP_UNLESS_DONE(
        session_status(session, ration_request_settle(session->store, &session->request, &settled,
                                                      &session->error)));
    return answer(session, json_of_settle(settled), "%s",
                  settled
                      ? "settled"
                      : "nothing to settle: the receipt is spent, expired, or for other limits");
}

const struct command settle_command = {
    .name = "settle",
    .operands = "KEY RULE...",
    .summary = "replace what a take paid by the real cost",
    .help =
        "Name the rules as the take did. What was too much is refunded, and what was too little\n"
        "is charged, even past the limit. Rules that count requests stay as they are, unless\n"
        "there is a plain --cost N. A receipt settles once.\n"
        "\n"
        "  ration settle team 500/min 90000 tokens/min --receipt \"$r\" --cost tokens=1800\n",
    .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_COST) | OPTION_BIT(OPTION_RECEIPT),
    .run = settle,
};
