#include "answer.h"
#include "command.h"
#include "request.h"
#include "json/json.h"

static int read_override(struct session *session, const char **name, int64_t *duration_us)
{
    const struct options *options = &session->options;
    const char *duration = session_option(session, OPTION_FOR);
    bool ends = session_option(session, OPTION_END) != NULL;
    size_t key_words = key_operand_count(session);
    if (options->operand_count != key_words + !ends || ends == (duration != NULL))
        return report_bad_input("write ration tier KEY NAME --for 1d, or ration tier KEY --end");
    STOP_UNLESS_DONE(session_load_any_policy(session));
    if (session->policy == NULL)
        return report_bad_input("tier needs a policy: add --config FILE --policy NAME");
    *name = ends ? NULL : options->operands[key_words];
    const ration_policy *tier;
    if (!ends)
        STOP_UNLESS_DONE(session_status(
            session, ration_policy_tier(session->policy, *name, &tier, &session->error)));
    if (!ends && ration_duration_parse(duration, duration_us, &session->error) != RATION_OK)
        return report_bad_input("--for: %s", session->error.message);
    return request_read_key(session);
}

static int tier(struct session *session)
{
    if (session->options.operand_count == 0 && key_operand_count(session) != 0 &&
        session_option(session, OPTION_FOR) == NULL && session_option(session, OPTION_END) == NULL)
        return answer_list(session, true);
    const char *name;
    int64_t duration_us = 0;
    STOP_UNLESS_DONE(read_override(session, &name, &duration_us));
    STOP_UNLESS_DONE(session_open_store(session, name != NULL ? CREATE_IT : TAKE_IT_FOR_EMPTY));
    const ration_request *request = &session->request;
    bool existed;
    STOP_UNLESS_DONE(
        session_status(session, ration_override_tier(session->store, request->policy, request->key,
                                                     request->key_len, name, duration_us, &existed,
                                                     &session->error)));
    json_t *json = json_of_override(name, duration_us, existed);
    if (name == NULL)
        return answer(session, json, "%s", existed ? "ended" : "it had no override");
    char text[RATION_TEXT_SIZE];
    return answer(session, json, "in tier %s for %s", ESCAPED(name),
                  duration_in_words(duration_us, text));
}

const struct command tier_command = {
    .name = "tier",
    .operands = "[KEY NAME]",
    .summary = "put a key or a network in another tier for a time",
    .help =
        "It overrides the policy's tiers file, on every machine within a second. Without a key it\n"
        "lists the overrides.\n"
        "\n"
        "  ration tier 'Bearer abc123' pro --for 1d --config shop.ini --policy api\n"
        "  ration tier 'Bearer abc123' --end --config shop.ini --policy api\n"
        "  ration tier --config shop.ini\n",
    .options = POLICY_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_CLIENT) |
               OPTION_BIT(OPTION_FOR) | OPTION_BIT(OPTION_END),
    .run = tier,
};
