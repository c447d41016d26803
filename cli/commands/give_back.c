#include "command.h"
#include "json.h"
#include "request.h"

#include <stdio.h>

static int read_receipt(struct session *session, const char *text)
{
    if (session_option(session, OPTION_COST) != NULL)
        return report_bad_input("a receipt refunds what its take paid; leave out --cost");
    session->request.receipt = &session->receipt;
    return session_status(session, ration_receipt_parse(text, &session->receipt, &session->error));
}

static ration_status refund(struct session *session, bool *refunded)
{
    const char *key = session->options.operands[0];
    if (request_rule_count(&session->request) == 0)
        return ration_give_back(session->store, key, strlen(key), NULL, session->request.cost,
                                refunded, &session->error);
    return ration_request_give_back(session->store, &session->request, refunded, &session->error);
}

static int give_back(struct session *session)
{
    const char *receipt = session_option(session, OPTION_RECEIPT);
    STOP_UNLESS_DONE(
        session_read_request(session, session->options.operand_count, receipt != NULL));
    if (receipt != NULL)
        STOP_UNLESS_DONE(read_receipt(session, receipt));
    STOP_UNLESS_DONE(session_open_store(session));
    bool refunded;
    STOP_UNLESS_DONE(session_status(session, refund(session, &refunded)));
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json_of_give_back(refunded));
    if (refunded)
        puts("refunded");
    else if (request_rule_count(&session->request) > 0)
        puts("nothing to refund");
    else
        puts("nothing to refund; for a bucket, several rules or a policy, name them as the take "
             "did");
    return EXIT_DONE;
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
    .options = KEY_OPTIONS | JSON_OPTION | OPTION_BIT(OPTION_COST) | OPTION_BIT(OPTION_RECEIPT),
    .run = give_back,
};
