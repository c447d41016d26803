#include "answer.h"
#include "command.h"
#include "hint.h"
#include "request.h"
#include "json/json.h"

#include <inttypes.h>

static int clear_policy(struct session *session)
{
    if (session->options.operand_count > 0 || session_option(session, OPTION_CLIENT) != NULL)
        return report_bad_input("give a key or --all, not both");
    if (session_option(session, OPTION_POLICY) == NULL)
        return report_bad_input("clear --all needs a policy: add --policy NAME");
    STOP_UNLESS_DONE(session_name_policy(session));
    STOP_UNLESS_DONE(session_open_store(session, TAKE_IT_FOR_EMPTY));
    uint64_t keys;
    STOP_UNLESS_DONE(session_status(
        session, ration_clear_policy(session->store, session->policy, &keys, &session->error)));
    return answer(session, json_of_clear_policy(keys), "cleared %" PRIu64 " key%s", keys,
                  keys == 1 ? "" : "s");
}

static int clear_key(struct session *session)
{
    /* Middleware that is given a rule counts under a policy that is in no file. */
    STOP_UNLESS_DONE(session_name_policy(session));
    STOP_UNLESS_DONE(request_read(session, RATION_CLEAR, session->options.operand_count, false));
    STOP_UNLESS_DONE(session_open_store(session, TAKE_IT_FOR_EMPTY));
    STOP_UNLESS_DONE(request_run(session));
    if (!session->group->done)
        hint_at_key(session);
    return answer_done(session, "cleared",
                       session_option(session, OPTION_CONFIG) == NULL
                           ? "nothing to clear; for a policy's count, add --config and --policy"
                           : "nothing to clear");
}

static int clear(struct session *session)
{
    return session_option(session, OPTION_ALL) != NULL ? clear_policy(session) : clear_key(session);
}

const struct command clear_command = {
    .name = "clear",
    .operands = "KEY [RULE...]",
    .summary = "forget a key, or all of a policy's",
    .help = "The key is forgotten under every rule, whichever are named. A policy keeps its own\n"
            "count of the key, which only --policy clears, together with its block and offences.\n"
            "\n"
            "  ration clear alice\n"
            "  ration clear alice@example.com --config shop.ini --policy login\n"
            "  ration clear --client 2001:db8:9::5 --config shop.ini --policy site\n"
            "  ration clear app:42 --policy search\n"
            "  ration clear --all --config shop.ini --policy api\n",
    .options = KEY_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_ALL),
    .run = clear,
};
