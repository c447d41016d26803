#include "answer.h"
#include "command.h"
#include "request.h"
#include "turn.h"

/* Signals are held only if there may be a booking to give back, since they then wait for the store.
 */
static int take_or_wait(struct session *session, ration_result *result)
{
    if (session->request.wait_us == 0)
        return session_status(session, ration_request_take(session->store, &session->request,
                                                           result, &session->error));
    struct signals signals;
    signals_hold(&signals);
    int status = turn_take(session, &signals, result);
    signals_let_go(&signals);
    return status;
}

static int take(struct session *session)
{
    ration_request *request = &session->request;
    STOP_UNLESS_DONE(request_read(session, session->options.operand_count, true));
    STOP_UNLESS_DONE(request_read_costs(session, TO_COUNT));
    if (session_option(session, OPTION_FORCE) != NULL) {
        if (session_option(session, OPTION_WAIT) != NULL)
            return report_bad_input("a forced take never waits; leave out --wait");
        request->flags = RATION_FORCE;
        request->wait_us = 0;
    }
    if (session_option(session, OPTION_WANT_RECEIPT) != NULL || request_needs_receipt(session))
        request->receipt = &session->receipt;
    STOP_UNLESS_DONE(session_open_own_store(session, CREATE_IT));
    ration_result result;
    STOP_UNLESS_DONE(take_or_wait(session, &result));
    return answer_print(session, &result);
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
