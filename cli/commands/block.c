#include "answer.h"
#include "command.h"
#include "hint.h"
#include "request.h"
#include "json/json.h"

#include <stdio.h>

/* It may be two words, as an unquoted 2 hours is. */
static int read_duration(struct session *session, int64_t *duration_us)
{
    size_t key_words = key_operand_count(session);
    size_t count = session->options.operand_count;
    if (count <= key_words || count > key_words + 2)
        return report_bad_input(
            "block needs a key or --client, and a duration: ration block KEY 15m");
    char *const *words = session->options.operands + key_words;
    for (char *const *word = words; *word != NULL; word++)
        STOP_UNLESS_DONE(options_refuse_url(*word));
    char text[ESCAPED_SIZE];
    snprintf(text, sizeof text, "%s%s%s", words[0], words[1] ? " " : "", words[1] ? words[1] : "");
    return session_status(session, ration_duration_parse(text, duration_us, &session->error));
}

static int block(struct session *session)
{
    const ration_request *request = &session->request;
    int64_t duration_us;
    STOP_UNLESS_DONE(read_duration(session, &duration_us));
    session->action.operation = RATION_BLOCK;
    STOP_UNLESS_DONE(request_read_blocked(session));
    STOP_UNLESS_DONE(session_open_store(session, CREATE_IT));
    int64_t ends_in_us;
    STOP_UNLESS_DONE(session_status(
        session, ration_block(session->store, request->policy, request->key, request->key_len,
                              duration_us, &ends_in_us, &session->error)));
    hint_at_block(session);
    char text[RATION_TEXT_SIZE];
    return answer(
        session, json_of_block(ends_in_us), "blocked for %s%s", duration_in_words(ends_in_us, text),
        ends_in_us > duration_us ? ", as it was already; only unblock shortens a block" : "");
}

const struct command block_command = {
    .name = "block",
    .operands = "KEY DURATION",
    .summary = "refuse a key, an address or a network for a time",
    .help =
        "A key needs --config and --policy. An address or a network is refused whatever key its\n"
        "requests have: under every policy, unless --policy names one. A longer block stays as\n"
        "it is, and waiters wait a block out.\n"
        "\n"
        "  ration block 203.0.113.0/24 1h --config shop.ini\n"
        "  ration block mallory 1h --config shop.ini --policy login\n"
        "  ration block --client 2001:db8:9::5 1d --config shop.ini --policy site\n",
    .options = POLICY_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_CLIENT),
    .run = block,
};
