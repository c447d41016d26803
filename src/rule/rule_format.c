#include "base/scan.h"
#include "rule/algorithms.h"
#include "rule/calendar_text.h"

#include <inttypes.h>
#include <stdio.h>

/* The rule may be invalid: messages show such rules too. */
char *ration_rule_format(const ration_rule *rule, char text[RATION_TEXT_SIZE])
{
    char duration[RATION_TEXT_SIZE];
    ration_duration_format(rule->period_us, duration);
    if (rule->algorithm == RATION_CONCURRENT) {
        snprintf(text, RATION_TEXT_SIZE, "%" PRId64 " concurrent lease=%.24s", rule->limit,
                 duration);
        return text;
    }

    const char *period = duration + (duration[0] == '1' && !is_digit(duration[1]));
    char options[RATION_TEXT_SIZE] = "";
    if (rule->algorithm == RATION_CALENDAR && calendar_period_name(rule->period_us) != NULL) {
        period = calendar_period_name(rule->period_us);
        calendar_format(rule->calendar, options);
    } else if (rule_is_counter(rule)) {
        snprintf(options, sizeof options, " counter");
    } else if (rule->burst != 0) {
        snprintf(options, sizeof options, " burst=%" PRId64, rule->burst);
    }
    const char *algorithm =
        (size_t)rule->algorithm < ALGORITHM_ROWS ? algorithms[rule->algorithm].written : "?";
    int len = snprintf(text, RATION_TEXT_SIZE, "%" PRId64 "%s%.15s/%.24s%s%.10s", rule->limit,
                       rule_has_unit(rule) ? " " : "", rule->unit, period,
                       *algorithm != '\0' ? " " : "", algorithm);
    snprintf(text + len, RATION_TEXT_SIZE - (size_t)len, "%.68s", options);
    return text;
}
