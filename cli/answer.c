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
static const char *standing(const ration_request *request, const ration_result *result,
                            char text[ANSWER_SIZE])
{
    size_t rule_count = ration_request_rule_count(request);
    if (result->blocked)
        return "blocked";
    if (rule_count == 0)
        return result->denied ? "its tier is denied" : "its tier is unlimited";
    char rule[RATION_TEXT_SIZE] = "";
    if (rule_count > 1)
        ration_rule_format(ration_request_rule(request, result->binding), rule);
    snprintf(text, ANSWER_SIZE, "%" PRId64 " of %" PRId64 " left%s%s", result->remaining,
             result->limit, *rule ? " under " : "", rule);
    return text;
}

const char *answer_in_words(const ration_request *request, const ration_result *result,
                            char text[ANSWER_SIZE])
{
    char waited[RATION_TEXT_SIZE] = "";
    char until[RATION_TEXT_SIZE] = "";
    if (result->waited_us > 0)
        duration_in_words(result->waited_us, waited);
    int64_t until_us = result->accepted ? result->reset_in_us : result->retry_after_us;
    if (until_us > 0 && !result->denied)
        duration_in_words(until_us, until);
    const char *event = result->accepted ? ", resets in " : ", retry in ";
    snprintf(text, ANSWER_SIZE, "%s%s%s: %.150s%s%s", verdict(result), *waited ? " after " : "",
             waited, standing(request, result, (char[ANSWER_SIZE]){0}), *until ? event : "", until);
    return text;
}

void answer_warn_if_degraded(const struct session *session, const ration_result *result)
{
    if (result->degraded)
        report_note("degraded: %s", session->error.message);
}

int answer_print(const struct session *session, const ration_result *result)
{
    const ration_request *request = &session->request;
    answer_warn_if_degraded(session, result);
    char text[ANSWER_SIZE];
    STOP_UNLESS_DONE(answer(session, json_of_result(request, result, &session->error), "%s",
                            answer_in_words(request, result, text)));
    if (request->receipt != NULL && result->accepted &&
        session_option(session, OPTION_JSON) == NULL)
        printf("%s%s\n", session_option(session, OPTION_QUIET) != NULL ? "" : "receipt: ",
               ration_receipt_format(request->receipt, text));
    return result->accepted ? EXIT_DONE : EXIT_REFUSED;
}
