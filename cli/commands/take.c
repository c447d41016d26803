#include "answer.h"
#include "command.h"
#include "request.h"

/* Signals are held only if there may be a booking to give back, since they then wait for the store.
 */
static int take(struct session *session)
{
    STOP_UNLESS_DONE(request_read(session, RATION_TAKE, session->options.operand_count, true));
    struct signals signals;
    bool may_wait = session->action.wait_us != 0 || session->request.wait_us != 0;
    if (may_wait)
        signals_hold(&signals);
    int status = request_take(session, &signals);
    if (may_wait)
        signals_let_go(&signals);
    return status == EXIT_DONE ? answer_print(session) : status;
}

const struct command take_command = {
    .name = "take",
    .operands = "KEY RULE...",
    .summary = "count a hit, unless that would exceed a rule",
    .help = "With several rules, all are charged or none. Exits with 0 if accepted, 1 if refused.\n"
            "A take under a concurrent rule always prints a receipt, for release and extend.\n"
            "\n"
            "  ration take alice 5/min && send-mail\n"
            "  ration take alice 3/min 5/day --json\n"
            "  ration take crawler '2/s sliding' --wait 10s\n"
            "  ration take team 500/min 90000 tokens/min --cost tokens=1200 --receipt\n"
            "  ration take alice --config shop.ini --policy api\n",
    .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_FORCE) | OPTION_BIT(OPTION_COST) |
               OPTION_BIT(OPTION_WAIT) | OPTION_BIT(OPTION_WANT_RECEIPT),
    .run = take,
};
