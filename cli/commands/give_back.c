#include "answer.h"
#include "command.h"
#include "request.h"

static const char *why_nothing(const struct session *session)
{
    if (session->policy == NULL && session->rules.count == 0)
        return "nothing to refund; for any rules but plain windows and logs, name them as the take "
               "did";
    if (session->action.receipt == NULL && session->group->lease_us != 0)
        return "nothing to refund; only its --receipt frees a lease";
    return "nothing to refund";
}

static int give_back(struct session *session)
{
    bool by_receipt = session_option(session, OPTION_RECEIPT) != NULL;
    STOP_UNLESS_DONE(
        request_read(session, RATION_GIVE_BACK, session->options.operand_count, by_receipt));
    if (by_receipt && session->action.cost_count != 0)
        return report_bad_input("a receipt refunds what its take paid; leave out --cost, or use "
                                "ration settle to correct what it paid");
    STOP_UNLESS_DONE(
        (by_receipt ? session_open_own_store : session_open_store)(session, TAKE_IT_FOR_EMPTY));
    STOP_UNLESS_DONE(request_run(session));
    return answer_done(session, "refunded", why_nothing(session));
}

const struct command give_back_command = {
    .name = "give-back",
    .operands = "KEY [RULE...]",
    .summary = "refund a take",
    .help = "Name the rules as the take did; without any, it lowers every window and log.\n"
            "Late or repeated, a plain give-back refunds a later hit. A receipt never does.\n"
            "\n"
            "  ration give-back alice\n"
            "  ration give-back alice 3/min 5/day --cost 2\n"
            "  ration give-back alice 5/min --receipt \"$receipt\"\n",
    .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_COST) | OPTION_BIT(OPTION_RECEIPT),
    .run = give_back,
};
