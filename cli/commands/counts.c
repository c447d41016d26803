/* The commands that are one operation on a key's counts. */
#include "answer.h"
#include "commands.h"
#include "request.h"
#include "signals.h"

#include <inttypes.h>

static int answer_result(void)
{
    ration_group *group = session.group;
    say("%s\n", result_in_words((char[ANSWER_SIZE]){0}));
    answer(json_of_group(group, &session.action));
    const char *receipt = ration_group_receipt(group);
    if (receipt != NULL && !has_option(OPTION_JSON))
        printf("%s%s\n", has_option(OPTION_QUIET) ? "" : "receipt: ", receipt);
    return group->result.accepted ? EXIT_DONE : EXIT_REFUSED;
}

static int answer_done(const char *if_done, const char *if_not)
{
    say("%s\n", session.group->done ? if_done : if_not);
    return answer(json_of_group(session.group, &session.action));
}

int command_take(void)
{
    request_read(RATION_TAKE, options.operand_count, true);
    /* Only if there may be a booking to give back, since a held signal waits for the store. */
    bool may_wait = session.action.wait_us != 0 || session.request.wait_us != 0;
    if (may_wait)
        signals_hold();
    request_take();
    if (may_wait)
        signals_let_go();
    return answer_result();
}

int command_peek(void)
{
    request_read(RATION_PEEK, options.operand_count, true);
    session_open_store(TAKE_IT_FOR_EMPTY);
    request_run();
    /* A key that has a count is in use, however it looks. */
    if (session.group->result.used == 0 && !session.group->result.degraded)
        hint_at_key();
    return answer_result();
}

/* Follows a take by its receipt. */
static int amend(ration_operation operation, const char *if_done, const char *if_not)
{
    request_read(operation, options.operand_count, true);
    if (!has_option(OPTION_RECEIPT))
        reject("%s needs the take's receipt: --receipt TEXT", options.command);
    if (operation == RATION_SETTLE && !has_option(OPTION_COST))
        reject("settle needs the real cost: --cost UNIT=N, or --cost N");
    if (operation == RATION_GIVE_BACK && has_option(OPTION_COST))
        reject("a receipt refunds what its take paid; leave out --cost, or use "
               "ration settle to correct what it paid");
    session_open_own_store(TAKE_IT_FOR_EMPTY);
    request_run();
    return answer_done(if_done, if_not);
}

int command_give_back(void)
{
    if (has_option(OPTION_RECEIPT))
        return amend(RATION_GIVE_BACK, "refunded", "nothing to refund");
    request_read(RATION_GIVE_BACK, options.operand_count, false);
    session_open_store(TAKE_IT_FOR_EMPTY);
    request_run();
    const char *if_not = "nothing to refund";
    if (session.policy == NULL && session.limit_count == 0)
        if_not = "nothing to refund; for any rules but plain windows and logs, name them as the "
                 "take did";
    else if (session.group->lease_us != 0)
        if_not = "nothing to refund; only its --receipt frees a lease";
    return answer_done("refunded", if_not);
}

int command_settle(void)
{
    return amend(RATION_SETTLE, "settled",
                 "nothing to settle: the receipt is spent, expired, or for other limits");
}

int command_release(void)
{
    return amend(RATION_RELEASE, "released",
                 "nothing to release: the lease has ended, or is another key's");
}

int command_extend(void)
{
    amend(RATION_EXTEND, "extended", "lost: the lease has ended already");
    return session.group->done ? EXIT_DONE : EXIT_REFUSED;
}

static int clear_policy(void)
{
    if (options.operand_count > 0 || has_option(OPTION_CLIENT))
        reject("give a key or --all, not both");
    if (!has_option(OPTION_POLICY))
        reject("clear --all needs a policy: add --policy NAME");
    session_open_store(TAKE_IT_FOR_EMPTY);
    uint64_t keys;
    must(ration_clear_policy(session.store, session.policy, &keys, &last_error));
    say("cleared %" PRIu64 " key%s\n", keys, keys == 1 ? "" : "s");
    return answer(json_of_clear_policy(keys));
}

int command_clear(void)
{
    /* Middleware that is given a rule counts under a policy that is in no file. */
    session_allow_bare_policy();
    if (has_option(OPTION_ALL))
        return clear_policy();
    request_read(RATION_CLEAR, options.operand_count, false);
    session_open_store(TAKE_IT_FOR_EMPTY);
    request_run();
    if (!session.group->done)
        hint_at_key();
    return answer_done("cleared",
                       has_option(OPTION_CONFIG)
                           ? "nothing to clear"
                           : "nothing to clear; for a policy's count, add --config and --policy");
}
