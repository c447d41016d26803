#include "answer.h"
#include "command.h"
#include "hint.h"
#include "request.h"
#include "json/json.h"

static int unblock(struct session *session)
{
    const ration_request *request = &session->request;
    if (session->options.operand_count != key_operand_count(session))
        return report_bad_input("unblock needs one key, or --client ADDRESS");
    STOP_UNLESS_DONE(request_read_blocked(session));
    STOP_UNLESS_DONE(session_open_store(session, TAKE_IT_FOR_EMPTY));
    json_t *json;
    STOP_UNLESS_DONE(session_status(
        session, json_ask_unblock(session->store, session->config, request->policy, request->key,
                                  request->key_len, &json, &session->error)));
    bool was_blocked = json_is_true(json_object_get(json, "unblocked"));
    if (!was_blocked)
        hint_at_key(session);
    hint_at_refusal(session);
    return answer(session, json, "%s",
                  was_blocked
                      ? "unblocked"
                      : "no such block; give the key and the policy as ration blocks shows them");
}

const struct command unblock_command = {
    .name = "unblock",
    .operands = "KEY",
    .summary = "end a key's block, and forget its offences",
    .help = "Name it as ration blocks shows it. Without --policy, an address or a network is\n"
            "unblocked under every policy. The key's counts stay: ration clear drops those too.\n"
            "\n"
            "  ration unblock 203.0.113.0/24 --config shop.ini\n"
            "  ration unblock mallory --config shop.ini --policy login\n"
            "  ration unblock --client 192.0.2.7 --config shop.ini --policy site\n",
    .options = POLICY_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_CLIENT),
    .run = unblock,
};
