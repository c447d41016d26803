#include "answer.h"

#include <inttypes.h>
#include <stdarg.h>

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!has_option(OPTION_JSON | OPTION_QUIET))
        vprintf(format, arguments);
    va_end(arguments);
}

int answer(json_t *json)
{
    if (has_option(OPTION_JSON)) {
        /* main() reports a write that failed. */
        if (json_dumpf(allocated(json), stdout, JSON_COMPACT) != 0 && !ferror(stdout))
            die_without_memory();
        putchar('\n');
    }
    json_decref(json);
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

/* "0 of 5 left under 5/min", or why there are no such figures. Returns `text`, or a constant. */
static const char *standing(const ration_member *member, const ration_result *result,
                            char text[ANSWER_SIZE])
{
    if (result->blocked)
        return "blocked";
    if (member->rule_count == 0)
        return result->denied ? "its tier is denied" : "its tier is unlimited";
    char rule[RATION_TEXT_SIZE] = "";
    if (member->rule_count > 1)
        ration_rule_format(member->rules[result->binding], rule);
    snprintf(text, ANSWER_SIZE, "%" PRId64 " of %" PRId64 " left%s%s", result->remaining,
             result->limit, *rule ? " under " : "", rule);
    return text;
}

const char *result_in_words(char text[ANSWER_SIZE])
{
    const ration_result *result = &session.group->result;
    if (result->degraded)
        note("degraded: %s", session.group->error.message);
    char waited[RATION_TEXT_SIZE] = "";
    char until[RATION_TEXT_SIZE] = "";
    if (result->waited_us > 0)
        duration_in_words(result->waited_us, waited);
    int64_t until_us = result->accepted ? result->reset_in_us : result->retry_after_us;
    if (until_us > 0 && !result->denied)
        duration_in_words(until_us, until);
    const char *event = result->accepted ? ", resets in " : ", retry in ";
    snprintf(text, ANSWER_SIZE, "%s%s%s%s: %.150s%s%s", result->accepted ? "accepted" : "refused",
             result->shadow_refused ? " (the shadow policy would refuse)" : "",
             *waited ? " after " : "", waited,
             standing(*session.group->members, result, (char[ANSWER_SIZE]){0}), *until ? event : "",
             until);
    return text;
}

json_int_t field_integer(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

const char *field_text(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

bool field_is_true(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

json_t *with_members(json_t *object, json_t *members)
{
    if (json_object_update_new(object, members) == 0)
        return object;
    json_decref(object);
    return NULL;
}
