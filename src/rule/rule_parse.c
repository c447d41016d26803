/* Rules and durations as text. */
#include "base/scan.h"
#include "rule/rule.h"

#include <stdio.h>
#include <stdlib.h>

static const struct unit {
    int64_t us;
    const char *written;
    const char *read;
} units[] = {
    {7 * RATION_DAY, NULL, "w wk week weeks"},
    {RATION_DAY, "d", "d day days"},
    {RATION_HOUR, "h", "h hr hrs hour hours"},
    {RATION_MINUTE, "min", "m min mins minute minutes"},
    {RATION_SECOND, "s", "s sec secs second seconds"},
    {RATION_MILLISECOND, "ms", "ms msec millisecond milliseconds"},
    {1, "us", "us usec microsecond microseconds"},
};
#define UNIT_COUNT (sizeof units / sizeof *units)

/* In the order of ration_algorithm. */
static const struct {
    const char *written;
    const char *read;
} words_[] = {
    {"", "fixed"},
    {" renew", "renew renewable"},
    {" sliding", "sliding"},
    {" bucket", "bucket"},
};
#define ALGORITHM_COUNT (sizeof words_ / sizeof *words_)

static int64_t scan_unit_us(const char **text)
{
    if (scan_peek(text) == 'M' && !is_letter((*text)[1]))
        return 0;
    for (size_t i = 0; i < UNIT_COUNT; i++)
        if (scan_word(text, units[i].read))
            return units[i].us;
    return 0;
}

/* `lead` is what stands before the duration, for the suggestion. */
static ration_status explain_unit(const char *text, const char *lead, const char *number,
                                  int number_len, ration_error *error)
{
    int64_t many = least(most(strtoll(number, NULL, 10), 1), RATION_MAX_COUNT);
    if (scan_word(&text, "mo mon month months"))
        return fail(error, RATION_INVALID, "months differ in length; write %s%" PRId64 "d", lead,
                    many * 30);
    if (scan_word(&text, "y yr year years"))
        return fail(error, RATION_INVALID, "years differ in length; write %s%" PRId64 "d", lead,
                    many * 365);
    if (*text == 'M' && !is_letter(text[1]))
        return fail(error, RATION_INVALID,
                    "M could be minutes or months; write %s%.*smin or %s%" PRId64 "d", lead,
                    number_len, number, lead, many * 30);
    if (*text == ',' && is_digit(text[1]))
        return fail(error, RATION_INVALID,
                    "a comma in a number is ambiguous; write %s1.5s or %s1500ms", lead, lead);
    if (*text == '\0')
        return fail(error, RATION_INVALID, "the unit of time is missing; write %s%.*ss", lead,
                    number_len, number);
    return fail(error, RATION_INVALID, "\"%s\" is not a unit of time; use ms, s, min, h or d",
                SHOWN(text));
}

/* A unit with an optional number before it: "min", "15m", "1.5 s". */
static ration_status scan_term(const char **text, const char *lead, wide *total_us,
                               ration_error *error)
{
    int64_t whole = scan_peek(text) == '.' ? 0 : 1;
    const char *number = *text;
    scan_number(text, &whole);
    int64_t fraction = 0;
    int64_t scale = 1;
    if (**text == '.' && is_digit((*text)[1])) {
        for (++*text; is_digit(**text) && scale < INT64_MAX / 10; ++*text) {
            fraction = fraction * 10 + (**text - '0');
            scale *= 10;
        }
    }
    int number_len = (int)least(*text - number, 20);
    int64_t unit_us = scan_unit_us(text);
    if (unit_us == 0)
        return explain_unit(*text, lead, number, number_len, error);
    if (product(fraction, unit_us) % (uint64_t)scale != 0)
        return fail(error, RATION_INVALID, "time is kept to the microsecond; use fewer decimals");
    *total_us += product(whole, unit_us) + product(fraction, unit_us) / (uint64_t)scale;
    if (*total_us > RATION_MAX_DURATION)
        return fail(error, RATION_INVALID, "the longest period or wait is 2147483647 s");
    return RATION_OK;
}

/* A number and a unit, as opposed to the number that starts another rule. */
static bool starts_term(const char *text)
{
    int64_t number;
    return scan_number(&text, &number) && scan_unit_us(&text) != 0;
}

/* One term, or several as in "1h30m". */
static ration_status scan_duration(const char **text, const char *lead, int64_t *duration_us,
                                   ration_error *error)
{
    if (scan_peek(text) == '-')
        return fail(error, RATION_INVALID, "a length of time cannot be negative");
    wide total_us = 0;
    do
        TRY(scan_term(text, lead, &total_us, error));
    while (starts_term(*text));
    *duration_us = (int64_t)total_us;
    return RATION_OK;
}

static ration_status scan_count(const char **text, const char *what, int64_t *count,
                                ration_error *error)
{
    if (!scan_number(text, count) || *count > RATION_MAX_COUNT || *count == 0)
        return fail(error, RATION_INVALID,
                    "the %s must be a whole number from 1 to 2147483647, as in %s", what,
                    *what == 'b' ? "50/s bucket burst=100" : "100/min");
    char next = scan_peek(text);
    if (next == '.' && strspn(*text + 1, "0123456789") % 3 != 0)
        return fail(error, RATION_INVALID, "the %s must be a whole number; for 1.5/s write 3/2s",
                    what);
    if (scan_word(text, "k"))
        return fail(error, RATION_INVALID, "write the %s in full: %" PRId64 "000", what, *count);
    if (is_digit(next) || (next != '\0' && strchr(",._'", next) && is_digit((*text)[1])))
        return fail(error, RATION_INVALID,
                    "the %s must be a whole number without separators; write 1000, not 1,000",
                    what);
    return RATION_OK;
}

static bool scan_algorithm(const char **text, ration_algorithm *algorithm)
{
    const char *rest = *text;
    if (scan_word(&rest, "token") && scan_word(&rest, "bucket"))
        scan_word(text, "token");
    for (size_t i = 0; i < ALGORITHM_COUNT; i++) {
        if (scan_word(text, words_[i].read)) {
            scan_word(text, "window");
            *algorithm = (ration_algorithm)i;
            return true;
        }
    }
    return false;
}

static ration_status scan_options(const char **text, ration_rule *rule, ration_error *error)
{
    bool named = false;
    while (scan_peek(text) != '\0') {
        if (scan_algorithm(text, &rule->algorithm)) {
            if (named)
                return fail(error, RATION_INVALID, "it names two algorithms; keep one");
            named = true;
        } else if (scan_word(text, "burst")) {
            if (rule->burst != 0)
                return fail(error, RATION_INVALID, "it gives two bursts; keep one");
            scan_mark(text, '=');
            TRY(scan_count(text, "burst", &rule->burst, error));
        } else {
            return fail(error, RATION_INVALID,
                        "\"%s\" is not understood; after the period come renew, sliding, bucket "
                        "or burst=N, and each rule stands by itself",
                        SHOWN(*text));
        }
    }
    return RATION_OK;
}

static ration_status scan_rule(const char *text, ration_rule *rule, ration_error *error)
{
    TRY(scan_count(&text, "limit", &rule->limit, error));
    char lead[16];
    snprintf(lead, sizeof lead, "%d/", (int)rule->limit);
    scan_word(&text, "r req reqs request requests");
    if (!scan_mark(&text, '/') && !scan_word(&text, "per"))
        return fail(error, RATION_INVALID,
                    "a period must follow the limit; write %smin or %s10s, for example", lead,
                    lead);
    TRY(scan_duration(&text, lead, &rule->period_us, error));
    TRY(scan_options(&text, rule, error));
    return rule_check(rule, error);
}

ration_status ration_rule_parse(const char *text, ration_rule *rule, ration_error *error)
{
    if (text == NULL || rule == NULL)
        return fail(error, RATION_INVALID, "the text or the rule is NULL");
    *rule = (ration_rule){0};
    ration_status status = scan_rule(text, rule, error);
    if (status != RATION_OK) {
        *rule = (ration_rule){0};
        error_prepend(error, "rule \"%s\": ", SHOWN(text));
    }
    return status;
}

static ration_status scan_whole_duration(const char *text, int64_t *duration_us,
                                         ration_error *error)
{
    const char *zero = text;
    if (scan_mark(&zero, '0') && scan_peek(&zero) == '\0')
        return RATION_OK;
    if (is_letter(scan_peek(&text)) || *text == '\0')
        return fail(error, RATION_INVALID, "write a number and a unit, as in 100ms or 1.5s");
    int64_t read_us;
    TRY(scan_duration(&text, "", &read_us, error));
    if (scan_peek(&text) != '\0')
        return fail(error, RATION_INVALID, "\"%s\" is not understood", SHOWN(text));
    *duration_us = read_us;
    return RATION_OK;
}

ration_status ration_duration_parse(const char *text, int64_t *duration_us, ration_error *error)
{
    if (text == NULL || duration_us == NULL)
        return fail(error, RATION_INVALID, "the text or the duration is NULL");
    *duration_us = 0;
    ration_status status = scan_whole_duration(text, duration_us, error);
    if (status != RATION_OK)
        error_prepend(error, "duration \"%s\": ", SHOWN(text));
    return status;
}

/* The largest unit that divides the duration. */
static const struct unit *unit_for(int64_t duration_us)
{
    const struct unit *unit = units;
    while (unit->written == NULL || duration_us % unit->us != 0)
        unit++;
    return unit;
}

char *ration_duration_format(int64_t duration_us, char text[RATION_TEXT_SIZE])
{
    const struct unit *unit = unit_for(duration_us != 0 ? duration_us : RATION_SECOND);
    snprintf(text, RATION_TEXT_SIZE, "%" PRId64 "%s", duration_us / unit->us, unit->written);
    return text;
}

char *ration_rule_format(const ration_rule *rule, char text[RATION_TEXT_SIZE])
{
    char period[RATION_TEXT_SIZE];
    ration_duration_format(rule->period_us, period);
    bool one = period[0] == '1' && !is_digit(period[1]);
    bool known = (size_t)rule->algorithm < ALGORITHM_COUNT;
    int len = snprintf(text, RATION_TEXT_SIZE, "%" PRId64 "/%.24s%s", rule->limit, period + one,
                       known ? words_[rule->algorithm].written : " ?");
    if (rule->burst != 0)
        snprintf(text + len, RATION_TEXT_SIZE - (size_t)len, " burst=%" PRId64, rule->burst);
    return text;
}
