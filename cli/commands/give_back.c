#include "answer.h"
#include "command.h"
#include "request.h"
#include "json/json.h"

static bool has_rules(const struct session *session)
{
    return session->policy != NULL || session->rules.count > 0;
}

static int read_what_to_refund(struct session *session)
{
    bool by_receipt = session_option(session, OPTION_RECEIPT) != NULL;
    STOP_UNLESS_DONE(request_read(session, session->options.operand_count, by_receipt));
    if (by_receipt && session_option(session, OPTION_COST) != NULL)
        return report_bad_input("a receipt refunds what its take paid; leave out --cost, or use "
                                "ration settle to correct what it paid");
    return by_receipt ? request_read_receipt(session) : request_read_costs(session, TO_COUNT);
}

static ration_status refund(struct session *session, bool *refunded)
{
    const ration_request *request = &session->request;
    if (has_rules(session))
        return ration_request_give_back(session->store, request, refunded, &session->error);
    return ration_give_back(session->store, request->key, request->key_len, NULL, request->cost,
                            refunded, &session->error);
}

static const char *why_nothing(const struct session *session)
{
    if (!has_rules(session))
        return "; for any rules but one plain window or log, name them as the take did";
    if (session->request.receipt == NULL && ration_request_lease_us(&session->request) != 0)
        return "; only its --receipt frees a lease";
    return "";
}

static int give_back(struct session *session)
{
    STOP_UNLESS_DONE(read_what_to_refund(session));
    STOP_UNLESS_DONE(session->request.receipt != NULL
                         ? session_open_own_store(session, TAKE_IT_FOR_EMPTY)
                         : session_open_store(session, TAKE_IT_FOR_EMPTY));
    bool refunded;
    STOP_UNLESS_DONE(session_status(session, refund(session, &refunded)));
    if (refunded)
        return answer(session, json_of_give_back(true), "refunded");
    return answer(session, json_of_give_back(false), "nothing to refund%s", why_nothing(session));
}

const struct command give_back_command = {
    .name = "give-back",
    .operands = "KEY [RULE...]",
    .summary = "refund a take",
    .help = "Name the rules as the take did; a single window or sliding rule may be left out.\n"
            "Late or repeated, a plain give-back refunds a later hit. A receipt never does.\n"
            "\n"
            "  ration give-back alice\n"
            "  ration give-back alice 3/min 5/day --cost 2\n"
            "  ration give-back alice 5/min --receipt \"$receipt\"\n",
    .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_COST) | OPTION_BIT(OPTION_RECEIPT),
    .run = give_back,
};
