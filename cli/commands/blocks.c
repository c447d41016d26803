/* What an operator lays on a key or a network for a time: a block, or another tier. */
#include "answer.h"
#include "commands.h"
#include "request.h"

#include <stdlib.h>

/* Reads the key and its policy, which a network can do without. */
static const ration_request *read_blocked(void)
{
    session_load();
    request_read_key();
    const char *key = session.request.key;
    if (session.policy == NULL &&
        ration_address_parse(key, strcspn(key, "/"), &(ration_address){0}, NULL) != RATION_OK)
        reject("%s needs a policy for a key that is no address or network: add "
               "--config FILE --policy NAME",
               options.command);
    return &session.request;
}

/* It may be two words, as an unquoted 2 hours is. */
static int64_t read_duration(void)
{
    size_t key_words = key_operand_count();
    if (options.operand_count <= key_words || options.operand_count > key_words + 2)
        reject("block needs a key or --client, and a duration: ration block KEY 15m");
    char *const *words = options.operands + key_words;
    char text[ESCAPED_SIZE];
    snprintf(text, sizeof text, "%s%s%s", words[0], words[1] ? " " : "", words[1] ? words[1] : "");
    reject_url(text);
    int64_t duration_us;
    must(ration_duration_parse(text, &duration_us, &last_error));
    return duration_us;
}

int command_block(void)
{
    int64_t duration_us = read_duration();
    const ration_request *request = read_blocked();
    session.action.operation = RATION_BLOCK;
    session_open_store(CREATE_IT);
    int64_t ends_in_us;
    must(ration_block(session.store, session.policy, request->key, request->key_len, duration_us,
                      &ends_in_us, &last_error));
    if (!has_option(OPTION_CONFIG | OPTION_STORE) && getenv("RATION_STORE") == NULL)
        note("this holds only for your own user's programs; for a site, add --config FILE");
    if (session.policy != NULL && !hint_at_key() && ration_policy_describe(session.policy)->shadow)
        note("policy %s is a shadow, so it reports the block and refuses nobody",
             ration_policy_describe(session.policy)->name);
    say("blocked for %s%s\n", IN_WORDS(ends_in_us),
        ends_in_us > duration_us ? ", as it was already; only unblock shortens a block" : "");
    return answer(json_of_block(ends_in_us));
}

/* If the policy still refuses the key after an unblock, says so with the way out. */
static bool note_if_refused(const ration_policy *policy)
{
    const ration_request *given = &session.request;
    ration_request request = ration_policy_request(policy, given->key, given->key_len);
    ration_address address;
    if (ration_address_parse(given->key, given->key_len, &address, NULL) == RATION_OK)
        request = (ration_request){.policy = policy, .client = &address, .cost = 1};
    ration_group *group;
    if (ration_group_new(session.store, &request, 1, &group, NULL) != RATION_OK)
        return false;
    const ration_result *result = &group->result;
    bool is_refused =
        ration_group_run(group, &(ration_action){.operation = RATION_PEEK}) == RATION_OK &&
        !result->accepted && !result->degraded && !result->denied;
    if (is_refused)
        note("policy %s still refuses %s: %s", ration_policy_describe(policy)->name,
             ESCAPED_BYTES((*group->members)->key, (*group->members)->key_len),
             result->blocked
                 ? "another block covers it, which ration blocks shows"
                 : "its limit is used up; ration clear with that --policy forgets the count");
    ration_group_free(group);
    return is_refused;
}

int command_unblock(void)
{
    if (options.operand_count != key_operand_count())
        reject("unblock needs one key, or --client ADDRESS");
    const ration_request *request = read_blocked();
    session_open_store(TAKE_IT_FOR_EMPTY);
    json_t *json;
    must(json_ask_unblock(session.store, session.config, session.policy, request->key,
                          request->key_len, &json, &last_error));
    bool was_blocked = field_is_true(json, "unblocked");
    if (!was_blocked)
        hint_at_key();
    const ration_config_info *file =
        session.config != NULL ? ration_config_describe(session.config) : NULL;
    for (size_t i = 0; file != NULL && i < file->policy_count; i++)
        if ((session.policy == NULL || session.policy == file->policies[i]) &&
            note_if_refused(file->policies[i]))
            break;
    say(was_blocked ? "unblocked\n"
                    : "no such block; give the key and the policy as ration blocks shows them\n");
    return answer(json);
}

static bool print_entry(void *context, const ration_block_entry *entry)
{
    bool *any = context;
    if (!*any)
        printf("%-13s %-16s %skey\n", "ends in", "policy",
               entry->tier != NULL ? "tier         " : "");
    *any = true;
    const char *policy = entry->policy == NULL ? "?" : *entry->policy == '\0' ? "-" : entry->policy;
    printf("%-13s %-16s ", IN_WORDS(entry->ends_in_us), ESCAPED(policy));
    if (entry->tier != NULL)
        printf("%-12s ", ESCAPED(entry->tier));
    puts(entry->key != NULL ? SHOWN_KEY(entry->key, entry->key_len) : "(no room for its text)");
    return !ferror(stdout);
}

/* The blocks or the overrides of the session's policy, or of all. */
static int list(bool overrides)
{
    session_allow_bare_policy();
    session_open_store(TAKE_IT_FOR_EMPTY);
    if (has_option(OPTION_JSON)) {
        json_t *json;
        must((overrides ? json_ask_overrides : json_ask_blocks)(session.store, session.policy,
                                                                SIZE_MAX, &json, &last_error));
        return answer(json);
    }
    bool any = false;
    must((overrides ? ration_list_overrides : ration_list_blocks)(session.store, session.policy,
                                                                  print_entry, &any, &last_error));
    if (!any)
        puts(overrides ? "no key's tier is overridden" : "no key is blocked");
    return EXIT_DONE;
}

int command_blocks(void)
{
    return list(false);
}

int command_tier(void)
{
    if (options.operand_count == 0 && !has_option(OPTION_CLIENT | OPTION_FOR | OPTION_END))
        return list(true);
    bool ends = has_option(OPTION_END);
    if (options.operand_count != key_operand_count() + !ends || ends == has_option(OPTION_FOR))
        reject("write ration tier KEY NAME --for 1d, or ration tier KEY --end");
    session_load();
    if (session.policy == NULL)
        reject("tier needs a policy: add --config FILE --policy NAME");
    const char *name = ends ? NULL : options.operands[key_operand_count()];
    int64_t duration_us = 0;
    if (!ends) {
        must(ration_policy_tier(session.policy, name, &(const ration_policy *){NULL}, &last_error));
        option_check(OPTION_FOR,
                     ration_duration_parse(option_value(OPTION_FOR), &duration_us, &last_error));
    }
    request_read_key();
    session_open_store(ends ? TAKE_IT_FOR_EMPTY : CREATE_IT);
    bool existed;
    must(ration_override_tier(session.store, session.policy, session.request.key,
                              session.request.key_len, name, duration_us, &existed, &last_error));
    if (ends)
        say(existed ? "ended\n" : "it had no override\n");
    else
        say("in tier %s for %s\n", ESCAPED(name), IN_WORDS(duration_us));
    return answer(json_of_override(name, duration_us, existed));
}
