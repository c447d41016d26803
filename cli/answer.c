#include "answer.h"

#include "json/json.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

int answer(const struct session *session, json_t *json, const char *format, ...)
{
    if (session_option(session, OPTION_JSON) != NULL)
        return report_json(json);
    json_decref(json);
    if (session_option(session, OPTION_QUIET) != NULL)
        return EXIT_DONE;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    return EXIT_DONE;
}

const char *duration_in_words(int64_t duration_us, char text[RATION_TEXT_SIZE])
{
    static const struct {
        int64_t seconds;
        char letter;
    } units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};
    snprintf(text, RATION_TEXT_SIZE, "%" PRId64 "ms", ration_milliseconds(duration_us));
    int64_t seconds = ration_milliseconds(duration_us) >= 1000 ? ration_seconds(duration_us) : 0;
    for (size_t i = 0, len = 0; seconds > 0; seconds %= units[i++].seconds) {
        if (seconds >= units[i].seconds)
            len += (size_t)snprintf(text + len, RATION_TEXT_SIZE - len, "%" PRId64 "%c",
                                    seconds / units[i].seconds, units[i].letter);
    }
    return text;
}

static const char *verdict(const ration_result *result)
{
    if (result->shadow_refused)
        return "accepted (the shadow policy would refuse)";
    return result->accepted ? "accepted" : "refused";
}

/* "0 of 5 left under 5/min", or why there are no such figures. Returns `text`, or a constant. */
static const char *standing(const ration_member *member, const ration_result *result,
                            char text[ANSWER_SIZE])
{
    size_t rule_count = member->rule_count;
    if (result->blocked)
        return "blocked";
    if (rule_count == 0)
        return result->denied ? "its tier is denied" : "its tier is unlimited";
    char rule[RATION_TEXT_SIZE] = "";
    if (rule_count > 1)
        ration_rule_format(member->rules[result->binding], rule);
    snprintf(text, ANSWER_SIZE, "%" PRId64 " of %" PRId64 " left%s%s", result->remaining,
             result->limit, *rule ? " under " : "", rule);
    return text;
}

const char *answer_in_words(const ration_group *group, char text[ANSWER_SIZE])
{
    const ration_result *result = &group->result;
    char waited[RATION_TEXT_SIZE] = "";
    char until[RATION_TEXT_SIZE] = "";
    if (result->waited_us > 0)
        duration_in_words(result->waited_us, waited);
    int64_t until_us = result->accepted ? result->reset_in_us : result->retry_after_us;
    if (until_us > 0 && !result->denied)
        duration_in_words(until_us, until);
    const char *event = result->accepted ? ", resets in " : ", retry in ";
    snprintf(text, ANSWER_SIZE, "%s%s%s: %.150s%s%s", verdict(result), *waited ? " after " : "",
             waited, standing(*group->members, result, (char[ANSWER_SIZE]){0}), *until ? event : "",
             until);
    return text;
}

void answer_warn_if_degraded(const ration_group *group)
{
    if (group->result.degraded)
        report_note("degraded: %s", group->error.message);
}

int answer_done(const struct session *session, const char *if_done, const char *if_not)
{
    return answer(session, json_of_group(session->group, &session->action), "%s",
                  session->group->done ? if_done : if_not);
}

int answer_print(const struct session *session)
{
    ration_group *group = session->group;
    answer_warn_if_degraded(group);
    char text[ANSWER_SIZE];
    STOP_UNLESS_DONE(answer(session, json_of_group(group, &session->action), "%s",
                            answer_in_words(group, text)));
    const char *receipt = ration_group_receipt(group);
    if (receipt != NULL && session_option(session, OPTION_JSON) == NULL)
        printf("%s%s\n", session_option(session, OPTION_QUIET) != NULL ? "" : "receipt: ", receipt);
    return group->result.accepted ? EXIT_DONE : EXIT_REFUSED;
}

static bool print_entry(void *context, const ration_block_entry *entry)
{
    bool *any = context;
    int tier_width = entry->tier != NULL ? 13 : 0;
    if (!*any)
        printf("%-13s %-16s %-*skey\n", "ends in", "policy", tier_width, tier_width ? "tier" : "");
    *any = true;
    char text[RATION_TEXT_SIZE];
    printf("%-13s %-16s ", duration_in_words(entry->ends_in_us, text),
           entry->policy == NULL    ? "?"
           : *entry->policy == '\0' ? "-"
                                    : ESCAPED(entry->policy));
    if (entry->tier != NULL)
        printf("%-*s ", tier_width - 1, ESCAPED(entry->tier));
    puts(entry->key != NULL ? SHOWN_KEY(entry->key, entry->key_len) : "(no room for its text)");
    return !ferror(stdout);
}

int answer_list(struct session *session, bool overrides)
{
    if (session_option(session, OPTION_POLICY) != NULL)
        STOP_UNLESS_DONE(session_name_policy(session));
    STOP_UNLESS_DONE(session_open_store(session, TAKE_IT_FOR_EMPTY));
    if (session_option(session, OPTION_JSON) != NULL) {
        json_t *json;
        STOP_UNLESS_DONE(session_status(
            session, (overrides ? json_ask_overrides : json_ask_blocks)(
                         session->store, session->policy, SIZE_MAX, &json, &session->error)));
        return report_json(json);
    }
    bool any = false;
    STOP_UNLESS_DONE(session_status(
        session, (overrides ? ration_list_overrides : ration_list_blocks)(
                     session->store, session->policy, print_entry, &any, &session->error)));
    if (!any)
        puts(overrides ? "no key's tier is overridden" : "no key is blocked");
    return EXIT_DONE;
}
