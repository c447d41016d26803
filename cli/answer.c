#include "answer.h"

#include "json.h"
#include "request.h"

#include <inttypes.h>
#include <stdio.h>

/* Rounded up, in a form that --wait reads: "250ms", "59s", "14m59s", "23h5s". */
static const char *duration_in_words(int64_t duration_us, char text[RATION_TEXT_SIZE])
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

const char *answer_in_words(const ration_request *request, const ration_result *result,
                            char text[ANSWER_SIZE])
{
    char waited[RATION_TEXT_SIZE] = "";
    char rule[RATION_TEXT_SIZE] = "";
    char until[RATION_TEXT_SIZE] = "";
    if (result->waited_us > 0)
        duration_in_words(result->waited_us, waited);
    if (request_rule_count(request) > 1)
        request_rule_text(request, result->binding, rule);
    int64_t until_us = result->accepted ? result->reset_in_us : result->retry_after_us;
    if (until_us > 0)
        duration_in_words(until_us, until);
    const char *event = result->accepted ? ", resets in " : ", retry in ";
    snprintf(text, ANSWER_SIZE, "%s%s%s: %" PRId64 " of %" PRId64 " left%s%s%s%s", verdict(result),
             *waited ? " after " : "", waited, result->remaining, result->limit,
             *rule ? " under " : "", rule, *until ? event : "", until);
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
    if (session_option(session, OPTION_JSON) != NULL) {
        STOP_UNLESS_DONE(report_json(json_of_result(request, result, &session->error)));
    } else {
        char text[ANSWER_SIZE];
        puts(answer_in_words(request, result, text));
        if (request->receipt != NULL && result->accepted)
            printf("receipt: %s\n", ration_receipt_format(request->receipt, text));
    }
    return result->accepted ? EXIT_DONE : EXIT_REFUSED;
}
